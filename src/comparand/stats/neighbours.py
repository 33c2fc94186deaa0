"""Exact nearest neighbours by a balanced k-d tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import compiled

LEAF_SIZE = 32
FAR = np.float32(1e30)


def split_order(points: Floats, leaf_size: int = LEAF_SIZE) -> tuple[Ints, Ints]:
    """Order the points so that each run between two returned edges is a compact cell."""
    edges = _leaf_edges(len(points), leaf_size)
    order = np.arange(len(points), dtype=np.int32)
    columns = np.ascontiguousarray(points.T)
    span = len(edges) - 1
    while span > 1:
        starts = edges[:-1:span]
        highs = np.maximum.reduceat(columns, starts, axis=1)
        widest = (highs - np.minimum.reduceat(columns, starts, axis=1)).argmax(axis=0)
        moves = np.empty(len(points), np.intp)
        halves, stops = edges[span // 2 :: span], edges[span::span]
        for axis, start, half, stop in zip(widest, starts, halves, stops, strict=True):
            moves[start:stop] = start + columns[axis, start:stop].argpartition(half - start)
        order, columns = order[moves], columns.take(moves, axis=1)
        span //= 2
    return order, edges


def _leaf_edges(count: int, leaf_size: int) -> Ints:
    leaves = 1 << ((max(count, 1) - 1) // leaf_size).bit_length()
    return np.arange(leaves + 1) * count // leaves


@dataclass(frozen=True)
class NeighbourTree:
    points: Floats
    order: Ints

    @classmethod
    def build(cls, points: Floats) -> "NeighbourTree":
        return cls(points, split_order(points)[0])

    @cached_property
    def _layout(self) -> tuple[Floats, Ints, Floats]:
        """Each leaf's points by axis, their numbers, and each node's box, in heap order."""
        edges = _leaf_edges(len(self.order), LEAF_SIZE)
        slots = edges[:-1, None] + np.arange(LEAF_SIZE)
        members = self.order[np.minimum(slots, edges[1:, None] - 1)].astype(np.int32)
        leaves = np.ascontiguousarray(self.points[members].transpose(0, 2, 1), np.float32)
        members[slots >= edges[1:, None]] = -1
        count = len(leaves)
        boxes = np.zeros((2 * count, 2, self.points.shape[1]), np.float32)
        boxes[count:, 0], boxes[count:, 1] = leaves.min(axis=2), leaves.max(axis=2)
        while count > 1:
            left, right = boxes[count : 2 * count : 2], boxes[count + 1 : 2 * count : 2]
            boxes[count // 2 : count, 0] = np.minimum(left[:, 0], right[:, 0])
            boxes[count // 2 : count, 1] = np.maximum(left[:, 1], right[:, 1])
            count //= 2
        return leaves, members, boxes

    def extend(
        self,
        found: Ints,
        queries: Floats,
        count: int,
        groups: Ints,
        barred: Ints,
        weights: Floats | None = None,
    ) -> Ints:
        """Append to each row of `found` the `count` nearest points that it does not yet hold.

        A point is passed over when its entry in `groups` is negative or equals the query's entry
        in `barred`. Rows are padded with -1 when too few points remain. `weights`, (query, axis),
        multiply each query's differences.
        """
        result = np.full((len(queries), found.shape[1] + count), -1, np.int32)
        result[:, : found.shape[1]] = found
        _search(
            *self._layout,
            np.ascontiguousarray(queries, np.float32),
            np.ones(queries.shape, np.float32)
            if weights is None
            else np.ascontiguousarray(weights, np.float32),
            np.ascontiguousarray(groups, np.int32),
            np.ascontiguousarray(barred, np.int32),
            found.shape[1],
            result,
        )
        return result


@compiled
def _search(
    leaves: Floats,
    members: Ints,
    boxes: Floats,
    queries: Floats,
    weights: Floats,
    groups: Ints,
    barred: Ints,
    held: int,
    result: Ints,
) -> None:
    first_leaf, axes, size = leaves.shape
    last = result.shape[1] - 1
    best = np.empty(last + 1, np.float32)
    squares = np.empty(size, np.float32)
    nodes, bounds = np.empty(64, np.int64), np.empty(64, np.float32)
    zero = np.float32(0)
    for query in range(len(queries)):
        for slot in range(last + 1):
            best[slot] = FAR
        filled = held
        nodes[0], bounds[0], pending = 1, zero, 1
        while pending:
            pending -= 1
            node = nodes[pending]
            if bounds[pending] >= best[last]:
                continue
            if node < first_leaf:
                left = right = zero
                for axis in range(axes):
                    x, weight = queries[query, axis], weights[query, axis]
                    gap = max(boxes[2 * node, 0, axis] - x, x - boxes[2 * node, 1, axis], zero)
                    left += (weight * gap) ** 2
                    gap = max(
                        boxes[2 * node + 1, 0, axis] - x, x - boxes[2 * node + 1, 1, axis], zero
                    )
                    right += (weight * gap) ** 2
                nearer = 2 * node + (right < left)
                nodes[pending], bounds[pending] = nearer ^ 1, max(left, right)
                nodes[pending + 1], bounds[pending + 1] = nearer, min(left, right)
                pending += 2
                continue
            leaf = node - first_leaf
            for member in range(size):
                squares[member] = zero
            for axis in range(axes):
                x, weight = queries[query, axis], weights[query, axis]
                for member in range(size):
                    gap = weight * (leaves[leaf, axis, member] - x)
                    squares[member] += gap * gap
            for member in range(size):
                square = squares[member]
                if square >= best[last]:
                    continue
                point = members[leaf, member]
                if point < 0 or groups[point] < 0 or groups[point] == barred[query]:
                    continue
                repeats = 0
                for slot in range(held):
                    repeats += result[query, slot] == point
                if repeats:
                    continue
                slot = min(filled, last)
                filled += 1
                while slot > held and best[slot - 1] > square:
                    best[slot], result[query, slot] = best[slot - 1], result[query, slot - 1]
                    slot -= 1
                best[slot], result[query, slot] = square, point
