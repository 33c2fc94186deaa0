"""Choosing each home's neighbours among the sales."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comparand.arrays import Flags, Floats, Ints
from comparand.stats.neighbours import NeighbourTree, split_order
from comparand.valuation.kriging import NEIGHBOURS
from comparand.valuation.likeness import DOUBT, PARCEL, TIME

NEAREST = 27
"""Neighbours chosen by place alone; the rest are chosen by date and attributes too."""
MOST_OWN_SALES = 3


@dataclass(frozen=True)
class Space:
    """Some of the channels, scaled so that plain distance ranks the sales."""

    columns: Ints
    scales: Floats

    def points(self, channels: Floats) -> Floats:
        points = channels[:, self.columns]
        # Every future date is as near as can be to the latest sales.
        points[:, self.columns == TIME] = np.minimum(channels[:, [TIME]], 0)
        return np.asarray(points * self.scales, np.float32)


@dataclass(frozen=True)
class Search:
    channels: Floats
    near: Space
    alike: Space
    near_order: Ints
    alike_order: Ints

    @classmethod
    def build(cls, channels: Floats, near: Space, alike: Space) -> "Search":
        orders = (split_order(space.points(channels))[0] for space in (near, alike))
        return cls(channels, near, alike, *orders)

    @cached_property
    def parcels(self) -> Ints:
        return self.channels[:, PARCEL].astype(np.int32)

    @cached_property
    def _near_tree(self) -> NeighbourTree:
        return NeighbourTree(self.near.points(self.channels), self.near_order)

    @cached_property
    def _alike_tree(self) -> NeighbourTree:
        return NeighbourTree(self.alike.points(self.channels), self.alike_order)

    @cached_property
    def _anywhere(self) -> tuple[Space, NeighbourTree]:
        off_map = self.alike.columns >= TIME
        space = Space(self.alike.columns[off_map], self.alike.scales[off_map])
        return space, NeighbourTree.build(space.points(self.channels))

    @cached_property
    def _by_parcel(self) -> tuple[Ints, Ints]:
        order = np.lexsort((self.channels[:, TIME], self.parcels))
        return order, self.parcels[order]

    def find(self, homes: Floats, usable: Flags | None = None) -> Ints:
        """Each home's neighbours among the usable sales, none from its own parcel."""
        groups = self.parcels if usable is None else np.where(usable, self.parcels, -1)
        own = homes[:, PARCEL].astype(np.int32)
        none = np.empty((len(homes), 0), np.int32)
        found = np.empty((len(homes), NEIGHBOURS), np.int32)
        lost = homes[:, DOUBT] < 0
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
