"""A stand-in for the map: the sales strung along a line, by district, then street or block.

Blocks and postcodes that are numbered alike usually lie close, so order stands for nearness. The
comparables learn how far that holds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.reading.parsing.labels import label_key
from comparand.schema import Stored

# Both by trial.
FEWEST_LEVELS = 4
NESTED = 0.9
"""One category lies within another if this share of the sales agrees with the rest of their level."""


@dataclass(frozen=True)
class PseudoCoordinates:
    names: Annotated[tuple[str, ...], Stored("names")]
    """Categories, each lying within the one before."""
    order: Annotated[str | None, Stored("order")]
    """A column that sorts the homes within the last of those, by address or by parcel number."""
    stops: Annotated[pl.DataFrame, Stored("stops")]
    """Each `key` in order, and its `place` along the line."""

    @classmethod
    def fit(cls, table: pl.DataFrame, names: list[str], order: str | None) -> "PseudoCoordinates":
        stops = _keys(table, names, order)[1].drop_nulls().value_counts().sort("key")
        # Any length would do; at this one, the decays that suit kilometres are a fair start.
        count = pl.col("count")
        place = (count.cum_sum() - (count + count.sum()) / 2) / np.sqrt(75 * len(table))
        return cls(tuple(names), order, stops.select("key", place=place))

    def positions(self, table: pl.DataFrame) -> Floats:
        """As if east and north, or NaN. A new number or street stands between its neighbours in order."""
        (heads, keys), known = _keys(table, self.names, self.order), self.stops["key"]
        after = known.search_sorted(keys.fill_null("")).cast(pl.Int64)
        key, head, stem = map(pl.lit, (keys, heads, heads.str.replace(r"\d[^\t]*$", "")))
        same, inside, beside = [], [], []
        for step in (-1, 0):
            stop = self.stops[(after + step).clip(0, len(known) - 1)]
            label, place = pl.lit(stop["key"]), pl.lit(stop["place"])
            same.append(pl.when(label == key).then(place))
            inside.append(pl.when(label.str.starts_with(head + "\t")).then(place))
            beside.append(pl.when((stem != head) & label.str.starts_with(stem)).then(place))
        nearest = pl.coalesce(*same, pl.mean_horizontal(inside), pl.mean_horizontal(beside))
        places = pl.select(pl.when(key.is_not_null()).then(nearest)).to_series()
        return np.outer(places.to_numpy(), [1, 0])


def nested_places(categories: list[pl.Series]) -> list[str]:
    """Of those that most sales have, the category with the most levels, after those that hold it."""
    chain: list[pl.Series] = []
    filled = (column for column in categories if column.null_count() < len(column) / 2)
    for column in sorted(filled, key=lambda column: -column.n_unique()):
        is_varied = column.drop_nulls().n_unique() >= FEWEST_LEVELS
        if is_varied and (not chain or _is_within(chain[0], column)):
            chain.insert(0, column)
    return [column.name for column in chain]


def _is_within(inner: pl.Series, outer: pl.Series) -> bool:
    pairs = pl.DataFrame({"inner": inner, "outer": outer}).group_by("inner", "outer").len()
    levels = pairs.group_by("inner").agg(agree=pl.max("len") - 1, rest=pl.sum("len") - 1)
    by_chance = outer.unique_counts().to_numpy().max() / len(outer)
    share = int(levels["agree"].sum()) / max(int(levels["rest"].sum()), 1)
    return bool(share - by_chance > NESTED * (1 - by_chance))


def _keys(
    table: pl.DataFrame, names: Sequence[str], order: str | None
) -> tuple[pl.Series, pl.Series]:
    """Text that sorts as people would, without `order` and with it. Null where the last part is blank."""
    parts = []
    for name in names:
        labels = table[name].fill_null("")
        seen = labels.unique()
        keys = pl.Series([label_key(label) or "" for label in seen], dtype=pl.String)
        parts.append(pl.lit(labels.replace_strict(seen, _padded(keys))))
    heads = pl.select(key=pl.when(parts[-1] != "").then(pl.concat_str(parts, separator="\t")))[
        "key"
    ]
    return heads, heads + "\t" + _padded(table[order]) if order else heads


def _padded(labels: pl.Series) -> pl.Series:
    """So that 9 sorts before 10."""
    return labels.str.replace_all(r"\d+", "00000${0}").str.replace_all(r"0*(\d{6,})", "$1")
