"""Boosted trees as plain arrays, scored by one compiled loop."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from comparand.arrays import Floats, Ints
from comparand.compute import compiled
from comparand.schema import Stored

BLOCK = 128


@dataclass(frozen=True)
class Trees:
    """Complete binary trees in heap order: node i has children 2i and 2i + 1, and the root is 1."""

    features: Annotated[Ints, Stored("features", "tree, node")]
    thresholds: Annotated[Floats, Stored("thresholds", "tree, node")]
    leaves: Annotated[Floats, Stored("leaves", "tree, node")]

    def __post_init__(self) -> None:
        if self.leaves.shape[1].bit_count() != 1 or self.features.dtype != np.uint16:
            raise ValueError("the trees' arrays do not fit together")

    @classmethod
    def from_lightgbm(cls, text: str, depth: int) -> "Trees":
        """From the text of a model with numeric splits, no missing values and at most this depth."""
        blocks = text.split("end of trees")[0].split("\nTree=")[1:]
        keys = ("split_feature", "threshold", "left_child", "right_child", "leaf_value")
        tables = np.zeros((len(keys), len(blocks), 1 << depth))
        nodes = np.zeros((len(blocks), 1), np.intp)
        for tree, block in enumerate(blocks):
            lines = dict(line.split("=") for line in block.splitlines() if "=" in line)
            for table, key in zip(tables, keys, strict=True):
                entries = lines[key].split()
                table[tree, : len(entries)] = entries
            nodes[tree] = -(lines["num_leaves"] == "1")

        def at(table: Floats, nodes: Ints) -> Floats:
            return np.take_along_axis(table, np.maximum(nodes, 0), axis=1)

        # LightGBM numbers leaf k as ~k. A leaf that comes early is copied to all below it.
        features, thresholds = np.zeros((2, len(blocks), 1 << depth))
        for level in range(depth):
            row = slice(1 << level, 2 << level)
            features[:, row], thresholds[:, row] = at(tables[0], nodes), at(tables[1], nodes)
            children = [np.where(nodes < 0, nodes, at(table, nodes)) for table in tables[2:4]]
            nodes = np.stack(children, axis=2).reshape(len(blocks), -1).astype(np.intp)
        single = thresholds.astype(np.float32)
        single = np.where(single > thresholds, np.nextafter(single, np.float32(-np.inf)), single)
        return cls(features.astype(np.uint16), single, at(tables[4], ~nodes).astype(np.float32))

    def predict(self, rows: Floats) -> Floats:
        if rows.shape[1] <= self.features.max():
            raise ValueError("the trees need more columns than the rows have")
        totals = np.zeros(len(rows))
        flat = np.ascontiguousarray(rows, np.float32).ravel()
        _score(self.features, self.thresholds, self.leaves, flat, rows.shape[1], totals)
        return totals


@compiled
def _score(
    features: Ints, thresholds: Floats, leaves: Floats, rows: Floats, width: int, totals: Floats
) -> None:
    # A block of rows goes down each tree level by level, with no branch to mispredict.
    nodes = np.empty(BLOCK, np.uint32)
    size = np.uint32(leaves.shape[1])
    for start in range(0, len(totals), BLOCK):
        count = min(BLOCK, len(totals) - start)
        block, sums = rows[start * width :], totals[start:]
        for tree in range(len(leaves)):
            feature, threshold, leaf = features[tree], thresholds[tree], leaves[tree]
            for row in range(count):
                nodes[row] = 2 + (block[np.uint64(row * width + feature[1])] > threshold[1])
            reached = 2
            while reached < size:
                for row in range(count):
                    node = nodes[row]
                    value = block[np.uint64(row * width + feature[node])]
                    nodes[row] = np.uint32(node + node) + np.uint32(value > threshold[node])
                reached *= 2
            for row in range(count):
                sums[row] += leaf[np.uint64(nodes[row] - size)]
