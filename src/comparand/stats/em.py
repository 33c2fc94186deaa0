"""Maximum likelihood for a regression whose covariates have gaps, by accelerated EM.

A row is (z, dummies of c, x, y): z is complete, the categories c and the numbers x are not. The
model is a chain. Each c is a multinomial logit on what precedes it; each x, and then y, is a normal
regression on what precedes it. A row with unknown categories is listed once per possibility.
Rows with the same numbers missing share their moments, so without such categories an iteration
never touches the rows.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from comparand.arrays import Flags, Floats, Ints
from comparand.stats.least_squares import independent_columns

MOST_STEPS = 3000
TOLERANCE = 1e-9
LOGIT_RIDGE = 1e-2
"""Keeps the category model finite where a level never occurs beside another."""
LEAST_VARIANCE = 1e-9


class NotConvergedError(ArithmeticError):
    pass


@dataclass(frozen=True)
class Incomplete:
    """Rows sorted by their pattern of gaps, which hold zero. Columns should be on a scale of one."""

    rows: Floats
    owners: Ints
    """The sale that each row is a possibility for."""
    patterns: Flags
    """Which of the x and y each pattern lacks."""
    edges: Ints
    categories: tuple[slice, ...]

    @classmethod
    def of(cls, rows: Floats, numbers: int, categories: tuple[slice, ...]) -> "Incomplete":
        """`rows` has NaN in the gaps, and ends with `numbers` columns of x and y."""
        owners = np.arange(len(rows))
        for span in categories:
            options = np.eye(span.stop - span.start + 1)[:, 1:]
            unknown = np.isnan(rows[:, span.start])
            copies = np.repeat(rows[unknown], len(options), axis=0)
            copies[:, span] = np.tile(options, (int(unknown.sum()), 1))
            rows = np.vstack([rows[~unknown], copies])
            owners = np.r_[owners[~unknown], np.repeat(owners[unknown], len(options))]
        gaps = np.isnan(rows[:, -numbers:])
        order = np.lexsort(np.packbits(gaps, axis=1).T)
        rows, gaps = rows.take(order, axis=0), gaps[order]
        rows[:, -numbers:][gaps] = 0
        edges = np.r_[0, 1 + np.flatnonzero((gaps[1:] != gaps[:-1]).any(axis=1)), len(rows)]
        return cls(rows, owners[order], gaps[edges[:-1]], edges, categories)

    @property
    def parts(self) -> list[slice]:
        return list(map(slice, self.edges[:-1], self.edges[1:]))

    @property
    def first_number(self) -> int:
        return int(self.rows.shape[1] - self.patterns.shape[1])

    def moments(self, weights: Floats | None) -> Floats:
        rows = self.rows if weights is None else self.rows * np.sqrt(weights)[:, None]
        return np.array([rows[part].T @ rows[part] for part in self.parts])

    @cached_property
    def plain_moments(self) -> Floats:
        return self.moments(1 / np.bincount(self.owners)[self.owners] if self.categories else None)


@dataclass(frozen=True)
class Chain:
    equations: Floats
    """Row j, times a full row of data, is the residual of number j."""
    variances: Floats
    logits: tuple[Floats, ...]

    def flat(self) -> Floats:
        parts = [self.equations, np.log(self.variances), *self.logits]
        return np.concatenate([part.ravel() for part in parts])

    def like(self, flat: Floats) -> "Chain":
        shapes = [self.equations, self.variances, *self.logits]
        pieces = np.split(flat, np.cumsum([shape.size for shape in shapes])[:-1])
        equations, logs, *logits = (p.reshape(s.shape) for p, s in zip(pieces, shapes, strict=True))
        return Chain(equations, np.exp(np.clip(logs, np.log(LEAST_VARIANCE), 30)), tuple(logits))


@dataclass(frozen=True)
class Posterior:
    """What the observed cells say about the gaps."""

    likelihood: float
    weights: Floats | None
    fills: Floats
    """Per pattern, the matrix that takes a row to the expected values of its gaps."""
    spreads: Floats
    """Per pattern, the covariance of its gaps."""
    means: Floats
    """Per pattern, the sum of the outer products of the completed rows."""
    counts: Floats

    def moments(self) -> Floats:
        total, numbers = self.means.sum(axis=0), self.spreads.shape[1]
        total[-numbers:, -numbers:] += np.tensordot(self.counts, self.spreads, 1)
        return np.asarray(total)

    def completed(self, data: Incomplete) -> Floats:
        rows = data.rows.copy()
        for part, fill in zip(data.parts, self.fills, strict=True):
            rows[part, data.first_number :] += rows[part] @ fill.T
        return rows


def logit_chances(rows: Floats, span: slice, logit: Floats) -> Floats:
    """The log chances of the baseline, then of each dummy."""
    scores = np.column_stack([np.zeros(len(rows)), rows[:, : span.start] @ logit])
    return np.asarray(scores - special.logsumexp(scores, axis=1, keepdims=True))


def _logit_likelihood(rows: Floats, span: slice, logit: Floats) -> Floats:
    logs = logit_chances(rows, span, logit)
    return np.asarray(logs[:, 0] + np.einsum("ij,ij->i", rows[:, span], logs[:, 1:] - logs[:, :1]))


def expect(data: Incomplete, chain: Chain) -> Posterior:
    first, gaps = data.first_number, data.patterns
    precision = chain.equations.T @ (chain.equations / chain.variances[:, None])
    both = gaps[:, :, None] & gaps[:, None, :]
    padded = np.where(both, precision[first:, first:], np.eye(gaps.shape[1]))
    spreads = np.linalg.inv(padded) * both
    fills = -spreads @ precision[first:]
    volumes = np.linalg.slogdet(padded)[1] + np.log(chain.variances).sum()
    volumes += (~gaps).sum(axis=1) * np.log(2 * np.pi)
    weights, moments, likelihood = None, data.plain_moments, 0.0
    counts = np.diff(data.edges).astype(float)
    if data.categories:
        logs = np.zeros(len(data.rows))
        for span, logit in zip(data.categories, chain.logits, strict=True):
            logs += _logit_likelihood(data.rows, span, logit)
            likelihood -= LOGIT_RIDGE * float((logit**2).sum()) / 2
        for part, fill, volume in zip(data.parts, fills, volumes, strict=True):
            misses = data.rows[part] @ (chain.equations + chain.equations[:, first:] @ fill).T
            logs[part] -= (misses**2 @ (1 / chain.variances) + volume) / 2
        peaks = np.full(data.owners.max() + 1, -np.inf)
        np.maximum.at(peaks, data.owners, logs)
        weights = np.exp(logs - peaks[data.owners])
        totals = np.bincount(data.owners, weights)
        weights /= totals[data.owners]
        likelihood += float((peaks + np.log(totals)).sum())
        moments, counts = data.moments(weights), np.add.reduceat(weights, data.edges[:-1])
    means = moments.copy()
    means[:, first:] += fills @ moments
    means[:, :, first:] += means @ fills.transpose(0, 2, 1)
    if not data.categories:
        likelihood = -float(np.sum(means.sum(axis=0) * precision) + counts @ volumes) / 2
    return Posterior(likelihood, weights, fills, spreads, means, counts)


def regressors(data: Incomplete) -> list[Ints]:
    """Each equation's columns. It omits what is never seen, or never varies, beside its number."""
    first, seen, chosen = data.first_number, ~data.patterns, []
    for number in range(seen.shape[1] - 1):
        moments = data.plain_moments[seen[:, number], :first, :first].sum(axis=0)
        together = (seen[:, :number] & seen[:, [number]]).any(axis=0)
        chosen.append(np.flatnonzero(np.r_[independent_columns(moments), together]))
    return [*chosen, np.arange(data.rows.shape[1] - 1)]


def logit_information(rows: Floats, weights: Floats, span: slice, logit: Floats) -> Floats:
    chances, known = np.exp(logit_chances(rows, span, logit))[:, 1:], rows[:, : span.start]
    spread = (known[:, :, None] * chances[:, None, :]).reshape(len(rows), -1)
    information = -(spread.T * weights) @ spread + LOGIT_RIDGE * np.eye(logit.size)
    for level, chance in enumerate(chances.T):
        own = slice(level, None, chances.shape[1])
        information[own, own] += (known.T * (weights * chance)) @ known
    return np.asarray(information)


def _improve_logit(rows: Floats, weights: Floats, span: slice, logit: Floats) -> Floats:
    def objective(trial: Floats) -> float:
        return float(
            weights @ _logit_likelihood(rows, span, trial) - LOGIT_RIDGE * (trial**2).sum() / 2
        )

    misses = rows[:, span] - np.exp(logit_chances(rows, span, logit))[:, 1:]
    slope = (rows[:, : span.start].T * weights) @ misses - LOGIT_RIDGE * logit
    step = np.linalg.solve(logit_information(rows, weights, span, logit), slope.ravel())
    start = objective(logit)
    trials = (logit + step.reshape(logit.shape) / 2**halving for halving in range(12))
    return next(
        (trial for trial in trials if objective(trial) >= start - 1e-12 * abs(start)), logit
    )


def maximise(
    data: Incomplete,
    posterior: Posterior,
    chain: Chain,
    columns: list[Ints],
    variance: float | None,
) -> Chain:
    moments, equations = posterior.moments(), np.zeros_like(chain.equations)
    for number, (equation, used) in enumerate(zip(equations, columns, strict=True)):
        target = data.first_number + number
        equation[used] = -np.linalg.solve(moments[np.ix_(used, used)], moments[used, target])
        equation[target] = 1
    variances = np.sum(equations @ moments * equations, axis=1) / posterior.counts.sum()
    variances[-1] = variance or variances[-1]
    weights = np.ones(0) if posterior.weights is None else posterior.weights
    logits = (
        _improve_logit(data.rows, weights, *pair)
        for pair in zip(data.categories, chain.logits, strict=True)
    )
    return Chain(equations, np.maximum(variances, LEAST_VARIANCE), tuple(logits))


def fit_chain(
    data: Incomplete, variance: float | None = None
) -> tuple[Chain, Posterior, list[float]]:
    """EM with SQUAREM. Also returns the log-likelihood after each cycle. `variance` is y's, if known."""
    columns, numbers = regressors(data), data.patterns.shape[1]
    logits = tuple(np.zeros((span.start, span.stop - span.start)) for span in data.categories)
    chain = Chain(np.eye(data.rows.shape[1])[-numbers:], np.ones(numbers), logits)
    chain = maximise(data, expect(data, chain), chain, columns, variance)
    posterior = expect(data, chain)
    path, reach = [posterior.likelihood], 2.0

    def step(chain: Chain, posterior: Posterior) -> tuple[Chain, Posterior]:
        better = maximise(data, posterior, chain, columns, variance)
        return better, expect(data, better)

    for _ in range(MOST_STEPS // 3):
        once = step(chain, posterior)
        twice = step(*once)
        start = chain.flat()
        change = once[0].flat() - start
        # The logits of levels that never meet drift on without changing anything else.
        if np.abs(change[: chain.equations.size + numbers]).max() < TOLERANCE:
            if (twice[0].variances <= 100 * LEAST_VARIANCE).any():
                raise NotConvergedError("the attributes fit one another, or the price, exactly")
            return *twice, [*path, twice[1].likelihood]
        bend = twice[0].flat() - start - 2 * change
        length = float(np.clip(np.linalg.norm(change) / (np.linalg.norm(bend) + 1e-300), 1, reach))
        leap = chain.like(start + 2 * length * change + length**2 * bend)
        chain, posterior = step(leap, expect(data, leap))
        if posterior.likelihood >= twice[1].likelihood - 1e-13 * abs(path[-1]):
            reach *= 4 if length == reach else 1
        else:
            (chain, posterior), reach = twice, max(reach / 4, 2)
        path.append(posterior.likelihood)
    raise NotConvergedError(f"the estimates were still moving after {MOST_STEPS:,} steps")
