"""A small neural network for regression.

Unlike a tree ensemble, it changes smoothly with its data: one changed row barely moves the others'
predictions. Its activation is smooth for the same reason.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import compiled
from comparand.schema import Stored
from comparand.stats.adam import Adam

# All by trial, on the training sales of the benchmark markets.
SOFT_LIMIT = 3.0
LEARNING_RATE = 0.008
HUBER = 0.5
ORDER, CORNER = 5.0, 0.3
"""The weight of a pair in the wrong order beside that of an error, and where its loss bends."""
EXAMPLES_PER_PAIR = 4


@dataclass(frozen=True)
class Scaler:
    """Standard scores that level off, and never leave the range seen in training."""

    low: Annotated[Floats, Stored("low", "feature")]
    high: Annotated[Floats, Stored("high", "feature")]
    mean: Annotated[Floats, Stored("mean", "feature")]
    deviation: Annotated[Floats, Stored("deviation", "feature")]

    @classmethod
    def fit(cls, rows: Floats) -> "Scaler":
        sample = rows[:: 1 + len(rows) // 20_000].astype(float)
        trimmed = np.clip(sample, *np.quantile(sample, [0.005, 0.995], axis=0))
        deviation = np.maximum(trimmed.std(axis=0), sample.std(axis=0) / 3) + 1e-6
        parts = rows.min(axis=0), rows.max(axis=0), trimmed.mean(axis=0), deviation
        return cls(*(part.astype(np.float32) for part in parts))

    def __call__(self, rows: Floats) -> Floats:
        scores = (np.clip(rows, self.low, self.high) - self.mean) / self.deviation
        return np.asarray(scores / np.sqrt(1 + (scores / SOFT_LIMIT) ** 2), np.float32)


@dataclass(frozen=True)
class Network:
    """Layer k + 1 is f(layer k @ weights[k] + biases[k]); the last has one unit and no f."""

    weights: Annotated[tuple[Floats, ...], Stored("weights")]
    biases: Annotated[tuple[Floats, ...], Stored("biases")]

    def predict(self, rows: Floats) -> Floats:
        # Not BLAS, whose rounding depends on how many rows come together.
        layer = np.ascontiguousarray(rows, np.float32)
        for weight, bias in zip(self.weights, self.biases, strict=True):
            if (layer.shape[1], len(bias)) != weight.shape:
                raise ValueError("the network's layers do not fit together")
            total = np.empty((len(rows), len(bias)), np.float32)
            _affine(layer, weight, bias, total)
            if weight is not self.weights[-1]:
                _activate(total.ravel())
            layer = total
        return layer[:, 0].astype(float)

    def gradient(self, rows: Floats, pull: Callable[[Floats], Floats], into: "Network") -> None:
        """By backpropagation. `pull` gives the loss's derivative in each row's output."""
        layers, slopes = [rows], []
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            total = layers[-1] @ weight + bias
            _activate(total.ravel())
            layers.append(total)
            # With g = 2 f + 1, the slope of f is g² / (g² + 1).
            square = np.square(2 * total + 1)
            slopes.append(square / (square + 1))
        by_output = pull((layers[-1] @ self.weights[-1] + self.biases[-1])[:, 0])[:, None]
        for depth in reversed(range(len(self.weights))):
            np.matmul(layers[depth].T, by_output, out=into.weights[depth])
            by_output.sum(axis=0, out=into.biases[depth])
            if depth:
                by_output = np.dot(by_output, self.weights[depth].T) * slopes[depth - 1]


@dataclass(frozen=True)
class Examples:
    """Each target is to be met by gain * output."""

    rows: Floats
    """(example, feature)."""
    targets: Floats
    gains: Floats

    def __getitem__(self, chosen: Ints) -> "Examples":
        return Examples(self.rows[chosen], self.targets[chosen], self.gains[chosen])

    def pull(self, outputs: Floats) -> Floats:
        """Of the mean of gain * huber(output - target / gain), which is absolute error but near zero."""
        return (
            np.clip((outputs - self.targets / self.gains) / HUBER, -1, 1)
            * self.gains
            / len(outputs)
        )


@dataclass(frozen=True)
class Pairs:
    """Of each pair, lead + gain * output for the first must not fall below that for the second."""

    rows: Floats
    """(pair, 2, feature)."""
    leads: Floats
    """The first's head start."""
    gains: Floats
    """(pair, 2)."""

    def __getitem__(self, chosen: Ints) -> "Pairs":
        return Pairs(self.rows[chosen], self.leads[chosen], self.gains[chosen])

    def pull(self, outputs: Floats) -> Floats:
        """Of ORDER times the mean shortfall, with the same rounded corner. `outputs` run pair by pair."""
        signed = self.gains * np.array([1, -1], np.float32)
        shortfalls = -self.leads - (signed * outputs.reshape(-1, 2)).sum(axis=1)
        slopes = np.clip(shortfalls / CORNER, 0, 1)[:, None]
        return np.asarray(-ORDER / len(signed) * slopes * signed).ravel()


@compiled
def _affine(rows: Floats, weight: Floats, bias: Floats, out: Floats) -> None:
    whole = len(weight) - len(weight) % 4
    for row in range(len(rows)):
        x, total = rows[row], out[row]
        for j in range(len(bias)):
            total[j] = bias[j]
        for k in range(0, whole, 4):
            a, b, c, d = x[k], x[k + 1], x[k + 2], x[k + 3]
            for j in range(len(bias)):
                total[j] += (
                    a * weight[k, j]
                    + b * weight[k + 1, j]
                    + c * weight[k + 2, j]
                    + d * weight[k + 3, j]
                )
        for k in range(whole, len(weight)):
            for j in range(len(bias)):
                total[j] += x[k] * weight[k, j]


@compiled
def _activate(totals: Floats) -> None:
    """In place, f(x) = (x + sqrt(x² + 1) - 1) / 2: a ramp with a rounded corner, through the origin."""
    one, half = np.float32(1), np.float32(0.5)
    for k in range(len(totals)):
        totals[k] = (totals[k] + np.sqrt(totals[k] * totals[k] + one) - one) * half


def _views(flat: Floats, sizes: list[int]) -> Network:
    counts = [count for ins, outs in pairwise(sizes) for count in (ins * outs, outs)]
    parts = np.split(flat, np.cumsum(counts)[:-1])
    weights = tuple(
        part.reshape(-1, outs) for part, outs in zip(parts[::2], sizes[1:], strict=True)
    )
    return Network(weights, tuple(parts[1::2]))


def train(
    examples: Examples,
    chosen: Ints,
    hidden: tuple[int, ...],
    epochs: int,
    random: np.random.Generator,
    decay: float,
    pairs: Pairs | None = None,
) -> Network:
    """AdamW on the `chosen` examples. Rows are scaled, and targets have a spread of about one.

    The weights' decay over the whole run is `decay`, times the mean step, over the number of examples.
    """
    sizes = [examples.rows.shape[1], *hidden, 1]
    count = sum((ins + 1) * outs for ins, outs in pairwise(sizes))
    values, gradient = np.zeros((2, count), np.float32)
    adam = Adam(values, (0.9, 0.99), 1e-6)
    network, slopes = _views(values, sizes), _views(gradient, sizes)
    for weight in network.weights[:-1]:
        weight[:] = random.normal(size=weight.shape) / np.sqrt(len(weight))
    batch = int(np.clip(len(chosen) / 40, min(32, len(chosen)), 256))
    per_epoch = len(chosen) // batch
    steps, step = epochs * per_epoch, 0
    for _ in range(epochs):
        for part in random.permutation(chosen)[: per_epoch * batch].reshape(per_epoch, batch):
            step += 1
            some = (
                pairs
                and pairs[random.integers(len(pairs.leads), size=1 + batch // EXAMPLES_PER_PAIR)]
            )
            network.gradient(*_loss(examples[part], some), slopes)
            rate = LEARNING_RATE * min(20 * step / steps, 1 - (step - 1) / steps)
            values *= float(np.exp(-rate * decay / len(chosen) / steps))
            adam.step(gradient, rate)
    return network


def _loss(examples: Examples, pairs: Pairs | None) -> tuple[Floats, Callable[[Floats], Floats]]:
    """The rows of one step, and the derivative of their loss."""
    if pairs is None:
        return examples.rows, lambda outputs: examples.pull(outputs).astype(np.float32)
    count = len(examples.rows)

    def pull(outputs: Floats) -> Floats:
        parts = examples.pull(outputs[:count]), pairs.pull(outputs[count:])
        return np.concatenate(parts, dtype=np.float32)

    return np.vstack([examples.rows, pairs.rows.reshape(-1, examples.rows.shape[1])]), pull
