"""A design matrix that is never built whole.

A category, or a smooth of a binned variable, is a small table and an index into its rows. So the
cross-products cost one pass of counting, however many columns there are.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from comparand.arrays import Floats, Ints
from comparand.stats.least_squares import CrossProducts


@dataclass(frozen=True)
class Block:
    """The columns `table[index] * scale`. With no index it is the one column `scale`."""

    scale: Floats | None = None
    index: Ints | None = None
    table: Floats | None = None

    @property
    def width(self) -> int:
        return 1 if self.table is None else self.table.shape[1]

    def rows(self, rows: slice | Ints) -> Floats:
        scale = 1.0 if self.scale is None else self.scale[rows, None]
        if self.table is None or self.index is None:
            return np.asarray(scale)
        columns = self.table.take(self.index[rows], axis=0)
        return columns if self.scale is None else np.asarray(columns * scale)

    def times(self, coefficients: Floats) -> Floats:
        scale = 1.0 if self.scale is None else self.scale
        if self.table is None:
            return np.asarray(scale * coefficients[0])
        return np.asarray((self.table @ coefficients)[self.index] * scale)


@dataclass(frozen=True)
class Groups:
    """The weighted totals of a category that has too many levels for dummies."""

    weights: Floats
    x: Floats
    y: Floats

    def between(self, penalty: float) -> CrossProducts:
        """What their effects take out of the cross-products: fixed ones if the penalty is zero."""
        return CrossProducts.of(self.x, self.y, 1 / (self.weights + penalty))

    def effects(self, coefficients: Floats, penalty: float) -> Floats:
        return np.asarray((self.y - self.x @ coefficients) / (self.weights + penalty))


@dataclass(frozen=True)
class Design:
    blocks: tuple[Block, ...]
    response: Floats
    weights: Floats | None = None
    groups: Ints | None = None
    """Each row's level of the absorbed category."""

    @cached_property
    def spans(self) -> list[slice]:
        edges = np.cumsum([0, *(block.width for block in self.blocks)]).tolist()
        return list(map(slice, edges, edges[1:]))

    @property
    def width(self) -> int:
        return sum(block.width for block in self.blocks)

    def rows(self, rows: slice | Ints) -> Floats:
        matrix = np.empty((len(self.response[rows]), self.width))
        for block, span in zip(self.blocks, self.spans, strict=True):
            matrix[:, span] = block.rows(rows)
        return matrix

    def times(self, coefficients: Floats) -> Floats:
        total = np.zeros(len(self.response))
        for block, span in zip(self.blocks, self.spans, strict=True):
            total += block.times(coefficients[span])
        return total

    @cached_property
    def _plain(self) -> tuple[Ints, Floats]:
        """The plain columns' places and values, the response last."""
        plain = [
            (s.start, b.scale)
            for b, s in zip(self.blocks, self.spans, strict=True)
            if b.table is None
        ]
        places, columns = zip(*plain, (self.width, self.response), strict=True)
        return np.array(places), np.array(columns)

    @cached_property
    def _tabled(self) -> list[tuple[Block, slice]]:
        return [(b, s) for b, s in zip(self.blocks, self.spans, strict=True) if b.table is not None]

    @cached_property
    def products(self) -> CrossProducts:
        places, plain = self._plain
        total = np.empty((self.width + 1, self.width + 1))
        total[np.ix_(places, places)] = (
            plain if self.weights is None else plain * self.weights
        ) @ plain.T
        for block, span in self._tabled:
            assert block.table is not None
            mixed = block.table.T @ self._plain_totals(block, len(block.table))
            total[span, places], total[places, span] = mixed, mixed.T
        for (first, rows), (second, columns) in combinations_with_replacement(self._tabled, 2):
            assert first.table is not None
            mixed = first.table.T @ self._table_totals(first, len(first.table), second)
            total[rows, columns], total[columns, rows] = mixed, mixed.T
        return CrossProducts(total[:-1, :-1], total[:-1, -1], float(total[-1, -1]))

    @cached_property
    def group_totals(self) -> Groups | None:
        if self.groups is None:
            return None
        weights = np.bincount(self.groups, self.weights).astype(float)
        totals, by = np.empty((len(weights), self.width + 1)), Block(index=self.groups)
        totals[:, self._plain[0]] = self._plain_totals(by, len(weights))
        for block, span in self._tabled:
            totals[:, span] = self._table_totals(by, len(weights), block)
        return Groups(weights, totals[:, :-1], totals[:, -1])

    def _plain_totals(self, by: Block, levels: int) -> Floats:
        assert by.index is not None
        weights = _product(self.weights, by.scale)
        columns = (_product(column, weights) for column in self._plain[1])
        return np.column_stack([np.bincount(by.index, column, levels) for column in columns])

    def _table_totals(self, by: Block, levels: int, block: Block) -> Floats:
        """The block's columns, summed within each level of `by`."""
        assert by.index is not None and block.index is not None and block.table is not None
        weights, others = _product(self.weights, by.scale, block.scale), len(block.table)
        if by.index is block.index:
            return np.asarray(np.bincount(by.index, weights, levels)[:, None] * block.table)
        if levels * others <= 2 * len(by.index):
            counts = np.bincount(by.index * others + block.index, weights, levels * others)
            return np.asarray(counts.reshape(levels, others) @ block.table)
        entries = np.ones(len(by.index)) if weights is None else weights
        return np.asarray(
            sparse.coo_array((entries, (by.index, block.index)), (levels, others)) @ block.table
        )


def _product(*factors: Floats | None) -> Floats | None:
    total = None
    for factor in factors:
        if factor is not None:
            total = factor if total is None else total * factor
    return total
