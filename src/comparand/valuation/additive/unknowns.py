"""What the attributes that are not known are likely to add, given those that are.

A home's terms t are its attributes' effects, then its numbers' standard scores. Between neighbours
they have covariance S. With U the unknown effects and K the known terms, linear regression gives

    expected sum of t[U] = sum of mean[U] + slopes . (t[K] - mean[K]),   slopes = S[K, K]⁻¹ S[K, U] 1

The means move with the date, since the mix of homes that sell does. Sales with blank coordinates
are often a mix of their own, so they have their own means.

A sale's own t[U] is known, so its surprise, the sum less that expectation, is too. The surprises
are kriged with the residuals, which is how a street of large garages tells of this home's garage.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.compute import blocks, compiled
from comparand.schema import Stored
from comparand.stats.linear_spline import locate
from comparand.valuation.additive.effects import Additive
from comparand.valuation.inputs.encoding import Encoded, by_pattern

CHUNK = 4096


@dataclass(frozen=True)
class Regression:
    contrasts: Floats
    """(home, term): one for an unknown effect, and less the slope for a known term."""
    expected: Floats
    """The unknown effects' sum."""
    ignorance: Floats
    """The log of the factor by which that sum's variance raises the usual error's."""


@dataclass(frozen=True)
class Unknowns:
    knots: Annotated[Floats, Stored("knots", "knot")]
    means: Annotated[Floats, Stored("means", "group, knot, term")]
    covariance: Annotated[Floats, Stored("covariance", "term, term")]
    ridge: Annotated[Floats, Stored("ridge", "term")]
    """Added to the known terms' variances, since an effect and its score are nearly one term."""
    usual_variance: Annotated[float, Stored("usual_variance")]
    """The median kriging variance of a complete home."""

    def means_of(self, homes: Encoded) -> Floats:
        """(home, term)."""
        (left, share), group = locate(self.knots, homes.years), groups_of(homes)
        before, after = self.means[group, left], self.means[group, left + 1]
        return np.asarray(before + share[:, None] * (after - before))

    def regress(self, additive: Additive, homes: Encoded) -> Regression:
        attributes, numbers = homes.unknown.shape[1], homes.numbers.shape[1]
        contrasts = np.zeros((len(homes), len(self.ridge)))
        expected, variances = np.zeros((2, len(homes)))
        means = self.means_of(homes)
        centred = terms(additive, homes) - means
        for alike in by_pattern(homes.unknown):
            pattern: Flags = homes.unknown[alike[0]]
            lost, known = (
                np.flatnonzero(pattern),
                np.flatnonzero(~np.r_[pattern, pattern[:numbers]]),
            )
            shared = self.covariance[lost].sum(axis=0)
            among = self.covariance[known][:, known] + np.diag(self.ridge[known])
            slopes = np.linalg.solve(among, shared[known])
            contrast = np.zeros(attributes + numbers)
            contrast[lost], contrast[known] = 1, -slopes
            contrasts[alike], variances[alike] = contrast, contrast @ self.covariance @ contrast
            explained = np.einsum("ij,j->i", np.ascontiguousarray(centred[alike][:, known]), slopes)
            expected[alike] = np.ascontiguousarray(means[alike][:, lost]).sum(axis=1) + explained
        return Regression(contrasts, expected, np.log1p(variances / self.usual_variance))

    def surprises(
        self, additive: Additive, sales: Encoded, neighbours: Ints, folds: Ints, contrasts: Floats
    ) -> Floats:
        """(home, neighbour), by each home's own fold and contrast."""
        pairs = folds[:, None].astype(np.int64) * len(sales) + np.maximum(neighbours, 0)
        distinct, slots = np.unique(pairs, return_inverse=True)
        fold, sale = np.divmod(distinct, len(sales))
        centred, found = np.empty((len(distinct), len(self.ridge))), np.empty(neighbours.shape)
        for part in blocks(len(distinct), CHUNK):
            sold = sales[sale[part]].in_fold(fold[part])
            centred[part] = terms(additive, sold) - self.means_of(sold)
        _project(centred, slots.reshape(neighbours.shape), contrasts, found)
        return found


def groups_of(homes: Encoded) -> Ints:
    """One for a home whose coordinates are blank, else zero."""
    return ((homes.position_error > 0) & ~homes.place_unknown).astype(np.intp)


def terms(additive: Additive, homes: Encoded) -> Floats:
    """(home, term)."""
    return np.hstack([additive.effects(homes), homes.numbers], dtype=float)


@compiled
def _project(rows: Floats, slots: Ints, contrasts: Floats, out: Floats) -> None:
    for home in range(len(slots)):
        for slot in range(slots.shape[1]):
            row, total = rows[slots[home, slot]], 0.0
            for term in range(len(row)):
                total += row[term] * contrasts[home, term]
            out[home, slot] = total
