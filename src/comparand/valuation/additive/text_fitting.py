"""Fitting the tokens' effects as random effects, beside those of the map's cells.

    residual = X b + noise,   b[t] ~ Normal(0, noise² / penalty[family of t])

The cells keep a word from taking the credit for a location, which the comparables find anyway. The
penalties maximise the marginal likelihood by MacKay's (1992) fixed point,

    penalty[f] = noise² * dof[f] / |b[f]|²

with each family's degrees of freedom by Hutchinson's (1989) estimate of a trace. So a family that
says nothing of the price in this market shrinks to nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from comparand.arrays import Floats, Ints
from comparand.compute import in_parallel
from comparand.stats.least_squares import robust_weights
from comparand.valuation.additive.fitting import cells_of, first_effects
from comparand.valuation.additive.texts import Text, Vocabulary
from comparand.valuation.folds import FOLDS
from comparand.valuation.inputs.encoding import Encoded
from comparand.valuation.inputs.tokens import FAMILIES, FAMILY_BITS, WORDS, Tokens

# All by trial.
FEWEST_TEXTS = 50
CELL_SIZES = (5, 20, 160)
ROUNDS, PROBES = 6, 2
MOST_SALES = 20_000
"""For the penalties. The effects are fitted on all."""
FIRST_PENALTY = 3.0
LEAST_GAIN = 0.015
"""The share of the held-out error that a text must remove to be kept."""


@dataclass(frozen=True)
class _Ridge:
    matrix: Any
    """Sparse, (sale, column)."""
    families: Ints
    """Per column."""

    def solve(
        self, sums: Floats, weights: Floats, penalties: Floats, start: Floats | None
    ) -> Floats:
        """(X' W X + penalties) b = sums, by conjugate gradients."""
        matrix, turned, ridge = self.matrix, self.matrix.T, penalties[self.families]
        normal = LinearOperator(
            (len(ridge),) * 2, lambda b: turned @ (weights * (matrix @ b)) + ridge * b, dtype=float
        )
        diagonal = sparse.diags_array(1 / (self.squares.T @ weights + ridge))
        return np.asarray(cg(normal, sums, start, rtol=1e-3, maxiter=100, M=diagonal)[0])

    @cached_property
    def squares(self) -> Any:
        return self.matrix.power(2)

    def fit(
        self, targets: Floats, weights: Floats, penalties: Floats, start: Floats | None
    ) -> Floats:
        return self.solve(self.matrix.T @ (weights * targets), weights, penalties, start)

    def penalties(self, targets: Floats) -> tuple[Floats, float]:
        """Per family; and the noise's variance."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (PROBES, len(targets)))
        penalties: Floats = np.full(self.families.max() + 1, FIRST_PENALTY)
        weights: Floats = np.ones(len(targets))
        found: list[Any] = [None] * (1 + PROBES)
        for _ in range(ROUNDS):
            sides = [self.matrix.T @ (np.sqrt(weights) * probe) for probe in signs]
            sides.append(self.matrix.T @ (weights * targets))
            found = [
                self.solve(s, weights, penalties, b) for s, b in zip(sides, found, strict=True)
            ]
            traces = np.mean(np.multiply(sides[:-1], found[:-1]), axis=0)
            dof = np.maximum(np.bincount(self.families, traces), 0.3)
            left = targets - self.matrix @ found[-1]
            noise = weights @ left**2 / max(len(targets) - dof.sum(), 0.05 * len(targets))
            sizes = np.bincount(self.families, found[-1] ** 2) + 1e-12
            penalties = np.clip(noise * dof / sizes, 0.05, 1e4)
            weights = robust_weights(left)[0]
        return penalties, float(noise)


def fit_texts(sales: Encoded, tokens: dict[str, Tokens], log_prices: Floats) -> tuple[Text, ...]:
    """Those that earn their place."""
    vocabularies = {
        name: _vocabulary(found, name == WORDS)
        for name, found in tokens.items()
        if len(np.unique(found.homes)) >= FEWEST_TEXTS
    }
    if not vocabularies:
        return ()
    blocks = [_block(vocabulary, tokens[name]) for name, vocabulary in vocabularies.items()]
    residuals, effects = first_effects(sales, log_prices)
    ridge = _joined([*blocks, *_controls(sales, effects, blocks)])
    cells = cells_of(sales, 8 * CELL_SIZES[-1])
    sample = np.flatnonzero(cells % (1 + len(sales) // MOST_SALES) == 0)
    penalties, noise = replace(ridge, matrix=ridge.matrix[sample]).penalties(residuals[sample])

    def without(fold: int) -> Floats:
        kept = sales.folds != fold
        weights, found = kept.astype(float), None
        for _ in range(3):
            found = ridge.fit(residuals, weights, penalties, found)
            weights[kept] = robust_weights((residuals - ridge.matrix @ found)[kept])[0]
        return np.asarray(found)

    # No sale is of the last fold, so that fit sees them all, and does not depend on the seed.
    coefficients = np.array(in_parallel(without, range(FOLDS + 1)))
    left = residuals - _held_out(ridge, coefficients, sales.folds)
    parts = np.split(coefficients, np.cumsum([len(block.families) for block in blocks]), axis=1)
    variances = np.split(noise / penalties, np.cumsum([b.families.max() + 1 for b in blocks]))
    texts = []
    for (name, vocabulary), block, part, of_families in zip(
        vocabularies.items(), blocks, parts, variances, strict=False
    ):
        centres, variance, gain = _judge(block, part, sales, left)
        if gain > LEAST_GAIN:
            fitted = part.astype(np.float32), centres, variance, np.resize(of_families, FAMILIES)
            texts.append(Text(name, vocabulary, *fitted))
    return tuple(texts)


def _judge(
    block: _Ridge, coefficients: Floats, sales: Encoded, left: Floats
) -> tuple[Floats, float, float]:
    """A text's mean effect by fold, its variance within cells, and the share of the error that it removes.

    `left` is what all the blocks leave of each price, held out.
    """
    has_text = np.diff(block.matrix.indptr) > 0
    centres = coefficients @ block.matrix[has_text].mean(axis=0)
    effects = (_held_out(block, coefficients, sales.folds) - centres[sales.folds])[has_text]
    cells = cells_of(sales)[has_text]
    within = effects - (np.bincount(cells, effects) / np.maximum(np.bincount(cells), 1))[cells]
    gain = 1 - np.abs(left[has_text]).mean() / np.abs(left[has_text] + within).mean()
    return centres, float(within.var()), float(gain)


def _vocabulary(tokens: Tokens, are_words: bool) -> Vocabulary:
    codes, columns, counts = np.unique(tokens.codes, return_inverse=True, return_counts=True)
    if not are_words:
        return Vocabulary(codes, np.ones(len(codes), np.float32), None)
    # The inverse document frequency: a rare word says more, and one that all have says nothing.
    weights = np.log((len(np.unique(tokens.homes)) + 1e-3) / counts)
    sizes = np.bincount(tokens.homes, weights[columns] ** 2)
    usual, least = np.quantile(sizes[sizes > 0], [0.5, 0.03])
    lengths = np.bincount(tokens.homes)
    shortest = float(np.quantile(lengths[lengths > 0], 0.03))
    return Vocabulary(codes, weights.astype(np.float32), float(usual), float(least), shortest)


def _block(vocabulary: Vocabulary, tokens: Tokens) -> _Ridge:
    _, columns, x = vocabulary.entries(tokens)
    matrix = sparse.csr_array(
        (x, (tokens.homes.astype(np.int32), columns.astype(np.int32))),
        (tokens.count, len(vocabulary.codes)),
    )
    return _Ridge(matrix, (vocabulary.codes >> FAMILY_BITS).astype(np.intp))


def _controls(sales: Encoded, effects: Floats, texts: list[_Ridge]) -> list[_Ridge]:
    """Cells of several sizes; then a constant, who has each text, and the weightiest effects."""
    rows, ones = np.arange(len(sales), dtype=np.int32), np.ones(len(sales))
    matrices = [
        sparse.csr_array((ones, (rows, cells_of(sales, size).astype(np.int32))))
        for size in CELL_SIZES
    ]
    has_texts = [np.diff(text.matrix.indptr) > 0 for text in texts]
    weighty = effects[:, np.argsort(-effects.std(axis=0), kind="stable")[:12]]
    scores = (weighty - weighty.mean(axis=0)) / (weighty.std(axis=0) + 1e-9)
    matrices.append(sparse.csr_array(np.column_stack([ones, *has_texts, scores])))
    return [_Ridge(matrix, np.zeros(matrix.shape[1], np.intp)) for matrix in matrices]


def _joined(blocks: list[_Ridge]) -> _Ridge:
    firsts = np.cumsum([0, *(block.families.max() + 1 for block in blocks)])
    families = [block.families + first for block, first in zip(blocks, firsts, strict=False)]
    matrix = sparse.hstack([block.matrix for block in blocks], format="csr")
    return _Ridge(matrix, np.concatenate(families))


def _held_out(ridge: _Ridge, coefficients: Floats, folds: Ints) -> Floats:
    return np.asarray((ridge.matrix @ coefficients.T)[np.arange(len(folds)), folds])
