"""Choosing each home's neighbours among the sales."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.schema import Stored
from comparand.stats.neighbours import NeighbourTree, split_order
from comparand.valuation.comparables.features import PARCEL, POSITION_ERROR, TIME
from comparand.valuation.comparables.kriging import NEIGHBOURS

NEAREST = 27
"""Neighbours chosen by place alone; the rest are chosen by date and attributes too. By trial."""
MOST_OWN_SALES = 3


@dataclass(frozen=True)
class Space:
    """Some of the features, scaled so that plain distance ranks the sales."""

    columns: Annotated[Ints, Stored("columns", "axis")]
    scales: Annotated[Floats, Stored("scales", "axis")]

    def points(self, features: Floats) -> Floats:
        points = features[:, self.columns]
        # Every future date is as near as can be to the latest sales.
        points[:, self.columns == TIME] = np.minimum(features[:, [TIME]], 0)
        return np.asarray(points * self.scales, np.float32)


@dataclass(frozen=True)
class Search:
    sales: Annotated[Floats, Stored("sales", "sale, feature")]
    near: Annotated[Space, Stored("near")]
    alike: Annotated[Space, Stored("alike")]
    near_order: Annotated[Ints, Stored("near_order", "sale")]
    alike_order: Annotated[Ints, Stored("alike_order", "sale")]

    @classmethod
    def build(cls, features: Floats, near: Space, alike: Space) -> "Search":
        orders = (split_order(space.points(features))[0] for space in (near, alike))
        return cls(features, near, alike, *orders)

    @cached_property
    def parcels(self) -> Ints:
        return self.sales[:, PARCEL].astype(np.int32)

    @cached_property
    def _near_tree(self) -> NeighbourTree:
        return NeighbourTree(self.near.points(self.sales), self.near_order)

    @cached_property
    def _alike_tree(self) -> NeighbourTree:
        return NeighbourTree(self.alike.points(self.sales), self.alike_order)

    @cached_property
    def _anywhere(self) -> tuple[Space, NeighbourTree]:
        off_map = self.alike.columns >= TIME
        space = Space(self.alike.columns[off_map], self.alike.scales[off_map])
        return space, NeighbourTree.build(space.points(self.sales))

    @cached_property
    def _by_parcel(self) -> tuple[Ints, Ints]:
        order = np.lexsort((self.sales[:, TIME], self.parcels))
        return order, self.parcels[order]

    def find(self, homes: Floats, usable: Flags | None = None) -> Ints:
        """Each home's neighbours among the usable sales, none from its own parcel."""
        groups = self.parcels if usable is None else np.where(usable, self.parcels, -1)
        own = homes[:, PARCEL].astype(np.int32)
        none = np.empty((len(homes), 0), np.int32)
        found = np.empty((len(homes), NEIGHBOURS), np.int32)
        lost = homes[:, POSITION_ERROR] < 0
        if lost.any():
            space, tree = self._anywhere
            queries = space.points(homes[lost])
            found[lost] = tree.extend(none[lost], queries, NEIGHBOURS, groups, own[lost])
            homes, own, none = homes[~lost], own[~lost], none[~lost]
        near = self._near_tree.extend(none, self.near.points(homes), NEAREST, groups, own)
        queries = self.alike.points(homes)
        found[~lost] = self._alike_tree.extend(near, queries, NEIGHBOURS - NEAREST, groups, own)
        return found

    def own_sales(self, parcels: Ints) -> Ints:
        """Each parcel's latest sales, the very latest first, padded with -1."""
        order, ordered = self._by_parcel
        places = np.searchsorted(ordered, parcels, "right")[:, None] - 1 - np.arange(MOST_OWN_SALES)
        is_own = (places >= 0) & (ordered[np.maximum(places, 0)] == parcels[:, None])
        return np.where(is_own, order[np.maximum(places, 0)], -1)
