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

    def nearest(self, position: Floats, count: int = 5) -> Ints:
        """The sales nearest to some places, all in one list."""
        homes = np.zeros((len(position), self.sales.shape[1]), np.float32)
        homes[:, :POSITION_ERROR] = position
        none, nobody = np.empty((len(homes), 0), np.int32), np.full(len(homes), -1)
        return self._near_tree.extend(
            none, self.near.points(homes), count, self.parcels, nobody
        ).ravel()

    def find(self, homes: Floats, usable: Flags | None = None, trust: Floats | None = None) -> Ints:
        """(home, neighbour): positions among the usable sales, none from the home's barred parcel.

        `homes` and `trust` are (home, kernel feature). `trust` is how much each counts, up to 1.
        """
        groups = self.parcels if usable is None else np.where(usable, self.parcels, -1)
        found = np.empty((len(homes), NEIGHBOURS), np.int32)

        def extend(rows: Flags, held: int, count: int, space: Space, tree: NeighbourTree) -> None:
            found[rows, :count] = tree.extend(
                found[rows, :held],
                space.points(homes[rows]),
                count - held,
                groups,
                homes[rows, PARCEL].astype(np.int32),
                None if trust is None else trust[rows][:, space.columns],
            )

        lost = homes[:, POSITION_ERROR] < 0
        if lost.any():
            extend(lost, 0, NEIGHBOURS, *self._anywhere)
        extend(~lost, 0, NEAREST, self.near, self._near_tree)
        extend(~lost, NEAREST, NEIGHBOURS, self.alike, self._alike_tree)
        return found
