"""The comparables grid: how one home's value follows from the sales."""

import datetime
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.results import Block, Result, Table, figure, plain

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

SHOWN_COMPARABLES = 8
SHOWN_STEPS = 7
SHOWN_WORDS = 5
ROUNDING = 1e-5
"""Above the most that rounding to six digits moves a log value."""
DATE = "date"
CORRECTION = "boosted correction"
EQUITY = "spread for equity"


@dataclass(frozen=True, repr=False, eq=False)
class Grid(Result):
    """`base` is the comparables' weighted geometric mean price; times every factor it is `value`."""

    title = "Comparable sales"

    home: dict[str, Any]
    """The home's row of the values table, with its position and attributes."""
    level: float
    as_of: datetime.date | None
    base: float
    steps: pl.DataFrame
    """`name` and `factor`."""
    comparables: pl.DataFrame
    """By falling weight. `adjustments` holds a factor for the date and for each attribute."""
    words: pl.DataFrame
    """Each `word` of the home's description that the sales know, and its `factor`."""
    notices: tuple[str, ...]

    @classmethod
    def build(
        cls,
        home: dict[str, Any],
        level: float,
        as_of: datetime.date | None,
        sales: pl.DataFrame,
        adjustments: dict[str, Floats],
        last_steps: dict[str, float],
        words: pl.DataFrame,
        notices: tuple[str, ...],
    ) -> "Grid":
        """`adjustments` are log differences from each of the `sales` to the home; `last_steps` are logs too."""
        prices, weights = sales["price"].to_numpy(), sales["weight"].to_numpy()
        base = float(np.exp(weights @ np.log(prices)))
        logs = {name: float(weights @ change) for name, change in adjustments.items()}
        logs = dict(sorted(logs.items(), key=lambda step: (step[0] != DATE, -abs(step[1]))))
        logs |= last_steps
        # The correction takes the value's rounding, but no more, so that a wrong line would show.
        rounding = np.log(home["value"] / base) - sum(logs.values())
        logs[CORRECTION] += float(np.clip(rounding, -ROUNDING, ROUNDING))
        factors = pl.DataFrame({name: np.exp(change) for name, change in adjustments.items()})
        comparables = sales.with_columns(
            adjustments=factors.to_struct(),
            adjusted_price=prices * np.exp(sum(adjustments.values())),
        )
        steps = pl.DataFrame({"name": list(logs), "factor": np.exp(list(logs.values()))})
        ordered = comparables.sort("weight", descending=True, maintain_order=True)
        return cls(home, level, as_of, base, steps, ordered, words, notices)

    @property
    def value(self) -> float:
        return float(self.home["value"])

    @property
    def low(self) -> float:
        return float(self.home["low"])

    @property
    def high(self) -> float:
        return float(self.home["high"])

    def to_dict(self) -> dict[str, Any]:
        parts = ("level", "as_of", "base", "steps", "comparables", "words", "notices")
        return dict(plain(self.home | {part: getattr(self, part) for part in parts}))

    def headline(self) -> str:
        name = (
            f"Home {self.home['id']}"
            if self.home.get("id")
            else f"The home at {self.home['address']}"
            if self.home["address"]
            else f"The home in row {self.home['row']}"
        )
        when = f" as of {self.as_of}" if self.as_of else ""
        return (
            f"{name} is worth {figure(self.value)}{when}. Its {100 * self.level:g}% range is "
            f"{figure(self.low)} to {figure(self.high)}, and the chance that the price falls "
            f"within 10% of the value is {self.home['confidence']:.0f}%."
        )

    def summary(self) -> list[Block]:
        given = self.home["attributes"]
        main = [(name, given[name]) for name in self.steps["name"] if given.get(name) is not None][
            :SHOWN_STEPS
        ]
        facts = "; ".join(f"{name} {x if isinstance(x, str) else f'{x:g}'}" for name, x in main)
        note = [f"Its main attributes: {facts}."] if main else []
        note += self.on_words()
        note += [f"Note: {self.home['note']}."] if self.home["note"] else []
        return [self.headline(), *note, *self.notices, self.comparables_table(), self.steps_table()]

    def on_words(self) -> list[str]:
        sides = {"raise": pl.col("factor") > 1.0005, "lower": pl.col("factor") < 0.9995}
        shown = {verb: self.words.filter(side).head(SHOWN_WORDS) for verb, side in sides.items()}
        return [
            f"The words that {verb} its value most: "
            + ", ".join(f"{word} {factor - 1:+.1%}" for word, factor in words.rows())
            + "."
            for verb, words in shown.items()
            if len(words)
        ]

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import maps

        placed = self.comparables.head(SHOWN_COMPARABLES).drop_nulls("distance_km")
        if placed.is_empty():
            return {}
        return {
            "map": maps.comparables_map((self.home["latitude"], self.home["longitude"]), placed)
        }

    def comparables_table(self) -> Table:
        """The weightiest comparables, and one line that stands for all the others."""
        date = pl.col("adjustments").struct.field(DATE)
        total = pl.col("adjusted_price") / pl.col("price")
        label = pl.col("row").cast(pl.String) + pl.when("own").then(pl.lit(" (own)")).otherwise(
            pl.lit("")
        )
        columns = {
            "sale row": label,
            "address": pl.col("address"),
            "sold": pl.col("date"),
            "km": pl.col("distance_km"),
            "area": pl.col("area"),
            "price": pl.col("price"),
            "for date": date - 1,
            "for home": total / date - 1,
            "adjusted": pl.col("adjusted_price"),
            "weight": pl.col("weight"),
        }
        shown = pl.col("own") | (pl.int_range(pl.len()) < SHOWN_COMPARABLES)
        table, rest = (
            self.comparables.filter(shown).select(**columns),
            self.comparables.filter(~shown),
        )
        if self.as_of is None:
            table = table.drop("for date")
        lines = [pl.DataFrame({"sale row": "this home", "area": self.home["area"]}), table]
        if len(rest):
            lines.append(
                pl.DataFrame({"sale row": f"{len(rest)} others", "weight": rest["weight"].sum()})
            )
        kept = [column.name for column in table if column.count()]
        formats = {"km": "{:.2f}", "for date": "{:+.1%}", "for home": "{:+.1%}", "weight": "{:.0%}"}
        return Table(
            "The comparables that count most",
            pl.concat(lines, how="diagonal_relaxed").select(kept),
            formats,
        )

    def steps_table(self) -> Table:
        is_last = pl.col("name").is_in([CORRECTION, EQUITY])
        steps = self.steps.filter(~is_last & (pl.col("factor") != 1)).rows()
        rows = [(f"Adjusted for {name}", factor) for name, factor in steps[:SHOWN_STEPS]]
        if others := [factor for _, factor in steps[SHOWN_STEPS:]]:
            rows.append((f"Adjusted for {len(others)} more", float(np.prod(others))))
        rows += [(name.capitalize(), factor) for name, factor in self.steps.filter(is_last).rows()]
        names, factors = zip(*rows, strict=True)
        table = {
            "step": ["Weighted price of the comparables", *names],
            "change": [None, *(factor - 1 for factor in factors)],
            "value": self.base * np.cumprod([1, *factors]),
        }
        return Table(
            "From the comparables to the value", pl.DataFrame(table), {"change": "{:+.1%}"}
        )
