"""What a blank means, going by the kinds of home that have it: a flat has no lot, but a house has."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Ints
from comparand.schema import Stored

# All by judgement.
RARELY = 0.02
"""A model learns to handle a kind of gap only if at least this share of the sales had it."""
MOST_KINDS = 30
TELLING = 10
"""A kind's want of blanks is no accident if it would have had this many at the market's rate."""
MOSTLY = 0.8


@dataclass(frozen=True)
class Blanks:
    is_common: Annotated[Flags, Stored("is_common", "attribute")]
    is_inapplicable: Annotated[Flags, Stored("is_inapplicable", "attribute")]
    """Whether the blanks are those of kinds of home that have no such thing, so none is estimated."""
    exceptions: Annotated[Ints, Stored("exceptions", "exception, part")]
    """An attribute that is commonly blank, then a category and one of its levels in which it is not."""

    @classmethod
    def fit(cls, blank: Flags, codes: Ints) -> "Blanks":
        """`blank` is (sale, attribute), and `codes` (sale, category) are of the last attributes."""
        shares, first = blank.mean(axis=0), blank.shape[1] - codes.shape[1]
        is_inapplicable, exceptions = np.zeros(len(shares), bool), []
        for category in np.flatnonzero(codes.max(axis=0) < MOST_KINDS):
            sizes = np.bincount(codes[:, category])
            for attribute in np.flatnonzero(shares >= RARELY):
                if attribute == first + category:
                    continue
                blanks = np.bincount(codes[:, category], blank[:, attribute])
                expected = shares[attribute] * sizes
                seldom = (expected >= TELLING) & (
                    blanks <= np.minimum(expected / 10, 2 * RARELY * sizes)
                )
                exceptions += [(attribute, category, level) for level in np.flatnonzero(seldom)]
                explained = blanks[blanks >= MOSTLY * sizes].sum() >= MOSTLY * blanks.sum()
                is_inapplicable[attribute] |= explained and seldom.any()
        return cls(shares >= RARELY, is_inapplicable, np.array(exceptions, np.int32).reshape(-1, 3))

    def are_levels(self, blank: Flags, codes: Ints) -> Flags:
        """(home, attribute): the blanks that sales like the home have too."""
        levels = blank & self.is_common
        rows = np.flatnonzero(levels.any(axis=1))
        attribute, category, level = self.exceptions.T
        homes, found = np.nonzero(codes[rows][:, category] == level)
        levels[rows[homes], attribute[found]] = False
        return levels
