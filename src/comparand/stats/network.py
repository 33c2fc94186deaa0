"""A small neural network for regression.

Unlike a tree ensemble, it changes smoothly with its data: one changed row barely moves the others'
predictions. Its activation is smooth for the same reason.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import compiled
from comparand.schema import Stored

# All four by trial, on the training sales of the benchmark markets.
SOFT_LIMIT = 3.0
LEARNING_RATE = 0.008
HUBER = 0.5
DECAY = 2.5e6
"""Weight decay over a whole run is this, times the mean step, over the number of rows."""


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
            layer = (
                total
                if weight is self.weights[-1]
                else _activate(total, np.sqrt(total * total + 1))
            )
        return layer[:, 0].astype(float)

    def gradient(self, rows: Floats, targets: Floats, gains: Floats, into: "Network") -> None:
        """Of the mean Huber loss of `targets - gains * output`, each row's bend scaled by its gain."""
        layers, slopes = [rows], []
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            total = layers[-1] @ weight + bias
            root = np.sqrt(total * total + 1)
            layers.append(_activate(total, root))
            slopes.append((1 + total / root) / 2)
        output = layers[-1] @ self.weights[-1] + self.biases[-1]
        residuals = output - (targets / gains)[:, None]
        pull = np.clip(residuals / HUBER, -1, 1) * (gains / len(rows))[:, None]
        for depth in reversed(range(len(self.weights))):
            np.matmul(layers[depth].T, pull, out=into.weights[depth])
            pull.sum(axis=0, out=into.biases[depth])
            if depth:
                pull = np.dot(pull, self.weights[depth].T) * slopes[depth - 1]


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


def _activate(total: Floats, root: Floats) -> Floats:
    """f(x) = (x + sqrt(x² + 1) - 1) / 2: a ramp with a rounded corner, through the origin."""
    return (total + root - 1) / 2


def _views(flat: Floats, sizes: list[int]) -> Network:
    counts = [count for ins, outs in pairwise(sizes) for count in (ins * outs, outs)]
    parts = np.split(flat, np.cumsum(counts)[:-1])
    weights = tuple(
        part.reshape(-1, outs) for part, outs in zip(parts[::2], sizes[1:], strict=True)
    )
    return Network(weights, tuple(parts[1::2]))


def train(
    rows: Floats,
    targets: Floats,
    gains: Floats,
    chosen: Ints,
    hidden: tuple[int, ...],
    epochs: int,
    random: np.random.Generator,
    decay: float = DECAY,
) -> Network:
    """AdamW on the `chosen` rows. Rows are scaled, and targets have a spread of about one."""
    targets, gains = targets.astype(np.float32), gains.astype(np.float32)
    sizes = [rows.shape[1], *hidden, 1]
    count = sum((ins + 1) * outs for ins, outs in pairwise(sizes))
    values, gradient, mean, square = np.zeros((4, count), np.float32)
    network, slopes = _views(values, sizes), _views(gradient, sizes)
    for weight in network.weights[:-1]:
        weight[:] = random.normal(size=weight.shape) / np.sqrt(len(weight))
    batch = int(np.clip(len(chosen) / 40, min(32, len(chosen)), 256))
    per_epoch = len(chosen) // batch
    steps, step = epochs * per_epoch, 0
    for _ in range(epochs):
        for part in random.permutation(chosen)[: per_epoch * batch].reshape(per_epoch, batch):
            step += 1
            network.gradient(rows[part], targets[part], gains[part], slopes)
            rate = LEARNING_RATE * min(20 * step / steps, 1 - (step - 1) / steps)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            values *= float(np.exp(-rate * decay / len(chosen) / steps))
            unbiased = rate * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            values -= unbiased * mean / (np.sqrt(square) + 1e-6)
    return network
