"""The location paper's method, reconstructed: a tree picks a landmark, and clusters pick buildings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
import polars as pl

from comparand.arrays import Flags, Floats, Ints
from comparand.errors import ComparandError
from comparand.market.stock import PLACE, Stock
from comparand.market.wishes import Wish
from comparand.messages import option
from comparand.results import figure
from comparand.stats import network
from comparand.stats.kmeans import kmeans

TOP_ATTRIBUTES = 4
CLUSTERS = 3


@dataclass(frozen=True)
class Choice:
    attributes: pl.DataFrame
    """The chosen ones, with their `rank` score and the `cut` above which they count as high."""
    truth_table: pl.DataFrame
    path: list[str]
    landmark: str
    buildings: list[str]
    centres: Floats
    """The clusters' mean log prices, in order."""


def choose(
    stock: Stock,
    matches: Flags,
    wishes: Sequence[Wish],
    method: Literal["pca", "ann"],
    used: Flags,
    seed: int,
    landmark: str | None = None,
) -> Choice:
    """Given a `landmark`, the second layer runs there whatever the tree says."""
    if not stock.numbers.width:
        raise ComparandError(
            f"{option('method', method)} needs numeric attributes. Use {option('method', 'rank')}."
        )
    homes, numbers, matches = stock.homes.filter(used), stock.numbers.filter(used), matches[used]
    attributes = _rank_attributes(homes, numbers)
    names = attributes["attribute"].to_list()
    high = np.column_stack(
        [(numbers[name] > cut).fill_null(False) for name, _, cut in attributes.rows()]
    )
    table, labels = _truth_table(high[matches], homes["landmark"].filter(matches))
    wanted = high[matches].mean(axis=0) > 0.5
    for wish in wishes:
        if wish.column in names and wish.sign[0] in "<>":
            wanted[names.index(wish.column)] = wish.sign[0] == ">"
    asked, chosen = _walk_tree(table, labels, wanted)
    path = [
        f"{names[k]} {'above' if wanted[k] else 'up to'} {figure(attributes['cut'][k])}"
        for k in asked
    ]

    inside = (homes["landmark"] == (landmark or chosen)).to_numpy()
    buildings, centres = _second_layer(
        homes.filter(inside), numbers.filter(inside), names, matches[inside], method, seed
    )
    truth = pl.DataFrame(table, names, orient="row").with_columns(
        pl.Series("best landmark", labels)
    )
    return Choice(attributes, truth, path, chosen, buildings, centres)


def _rank_attributes(homes: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """Half correlation with price and half completeness: per building, then per landmark, then overall."""
    rows = []
    for column in numbers:
        frame = homes.select(*PLACE, "today", x=column)
        strength = (
            pl.when(pl.count("x") > 2).then(pl.corr("x", "today").abs().fill_nan(0)).otherwise(0)
        )
        buildings = frame.group_by(PLACE).agg(
            rank=(strength + pl.col("x").is_not_null().mean()) / 2
        )
        rank = buildings.group_by("landmark").agg(pl.mean("rank")).select(pl.mean("rank")).item()
        below_top = column.filter(column < column.max())
        if len(below_top):
            rows.append(
                (
                    column.name,
                    round(rank, 9),
                    min(np.median(column.drop_nulls()), below_top.to_numpy().max()),
                )
            )
    if not rows:
        raise ComparandError(f"No numeric attribute varies. Use {option('method', 'rank')}.")
    table = pl.DataFrame(rows, ["attribute", "rank", "cut"], orient="row")
    return table.sort("rank", descending=True, maintain_order=True).head(TOP_ATTRIBUTES)


def _truth_table(high: Flags, landmarks: pl.Series) -> tuple[Flags, np.ndarray]:
    """Every set of preferences, labelled with the landmark whose matching homes best meet it."""
    table = np.array(list(product((False, True), repeat=high.shape[1])))
    names, codes = np.unique(landmarks.to_numpy().astype(str), return_inverse=True)
    served = [np.bincount(codes, 0.05 ** (high != row).sum(axis=1)) for row in table]
    return table, names[np.argmax(served, axis=1)]


def _entropy(labels: np.ndarray) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-shares @ np.log2(shares))


def _walk_tree(table: Flags, labels: np.ndarray, wanted: Flags) -> tuple[list[int], str]:
    """Grow the branch of the information-gain tree that the investor takes."""
    asked: list[int] = []
    while _entropy(labels) > 0:
        # The table is full, so each question halves it and the gain needs no weights.
        left = {
            k: _entropy(labels[table[:, k]]) + _entropy(labels[~table[:, k]])
            for k in range(table.shape[1])
            if k not in asked
        }
        asked.append(min(left, key=left.__getitem__))
        branch = table[:, asked[-1]] == wanted[asked[-1]]
        table, labels = table[branch], labels[branch]
    return asked, str(labels[0])


def _second_layer(
    homes: pl.DataFrame,
    numbers: pl.DataFrame,
    names: list[str],
    matches: Flags,
    method: str,
    seed: int,
) -> tuple[list[str], Floats]:
    if not matches.any():
        return [], np.empty(0)
    values = numbers.select(pl.col(names).fill_null(pl.col(names).median()).fill_null(0)).to_numpy()
    rows, prices = network.Scaler.fit(values)(values), np.log(homes["today"].to_numpy())
    if method == "pca":
        centred = rows - rows.mean(axis=0)
        scores: Floats = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    else:
        targets, everyone = (prices - prices.mean()) / (prices.std() or 1), np.arange(len(rows))
        passes = int(np.clip(50_000 // len(rows), 5, 100))
        fitted = network.train(
            network.Examples(rows, targets, np.ones(len(rows))),
            everyone,
            (8,),
            passes,
            np.random.default_rng(seed),
            decay=0,
        )
        scores = fitted.predict(rows)[:, None]
    buildings, codes = np.unique(homes["building"].to_numpy().astype(str), return_inverse=True)
    clusters = kmeans(_means(codes, scores), min(CLUSTERS, len(buildings)), seed, starts=5)
    labels = clusters.labels[codes]
    gaps = ((clusters.centres - scores[matches].mean(axis=0)) ** 2).sum(axis=1)
    offering = np.unique(labels[matches])
    nearest = offering[gaps[offering].argmin()]
    levels = _means(np.unique(labels, return_inverse=True)[1], prices[:, None])[:, 0]
    return buildings[clusters.labels == nearest].tolist(), np.sort(levels)


def _means(codes: Ints, values: Floats) -> Floats:
    return np.column_stack([np.bincount(codes, column) / np.bincount(codes) for column in values.T])
