"""Each parcel's sales in order of date."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.sales import DAYS_PER_YEAR

NO_SALE = -1
DAYS = 10**7
"""More days than dates can span, so that a parcel and a day make one key."""


@dataclass(frozen=True)
class History:
    """Every array has an entry per sale."""

    parcels: Ints
    years: Floats
    is_undated: Flags

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints]:
        keys = _keys(self.parcels, self.years)
        order = np.argsort(keys, kind="stable")
        return order, keys[order]

    def around(self, parcels: Ints, years: Floats) -> tuple[Ints, Ints, Ints]:
        """Each parcel's last sale before a day, its sale on that day, and its first after."""
        if parcels.max() < 0:
            return (np.full(len(parcels), NO_SALE),) * 3
        (order, keys), wanted = self._sorted, _keys(parcels, years)
        start, stop = (np.searchsorted(keys, wanted, side) for side in ("left", "right"))

        def sale_at(places: Ints) -> Ints:
            sales = order[np.clip(places, 0, len(order) - 1)]
            is_own = (places >= 0) & (places < len(order)) & (self.parcels[sales] == parcels)
            return np.where(is_own, sales, NO_SALE)

        return sale_at(start - 1), np.where(stop > start, sale_at(start), NO_SALE), sale_at(stop)


def _keys(parcels: Ints, years: Floats) -> Ints:
    return parcels.astype(np.int64) * DAYS + np.round(years * DAYS_PER_YEAR).astype(np.int64)
