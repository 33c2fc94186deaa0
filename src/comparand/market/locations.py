"""Where to buy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl

from comparand import progress
from comparand.arrays import Flags
from comparand.errors import ComparandError
from comparand.hedonics.variables import Variables
from comparand.market import two_layers
from comparand.market.ranking import CRITERIA, rank_places
from comparand.market.stock import PLACE, Stock
from comparand.market.wishes import BUDGET, Wish, amount, parse_wish, relaxations
from comparand.messages import option
from comparand.options import HomesReading, choose, names, weights_of
from comparand.reading import Source, read_homes, read_sales
from comparand.reading.tables import Sheet
from comparand.results import Block, Result, Table, figure, plain
from comparand.sales import Sales
from comparand.text import count, listing
from comparand.valuation.fitting import fit
from comparand.valuation.model import Model

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Method = Literal["rank", "pca", "ann"]
RESAMPLED_SHARE = 0.7


@dataclass(frozen=True, repr=False, eq=False)
class Locations(Result):
    title = "Where to buy"

    places: pl.DataFrame
    """Best first. Empty when nothing meets the wishes; `advice` then says what to relax."""
    wishes: tuple[Wish, ...]
    advice: tuple[str, ...]
    choice: two_layers.Choice | None
    stability: dict[str, float]
    bargains: pl.DataFrame | None
    stock: Stock

    def to_dict(self) -> dict[str, Any]:
        steps = ("attributes", "truth_table", "path", "landmark")
        tree = self.choice and {name: getattr(self.choice, name) for name in steps}
        found = {
            name: getattr(self, name) for name in ("places", "advice", "stability", "bargains")
        }
        return dict(
            plain(
                {
                    **found,
                    "wishes": list(map(str, self.wishes)),
                    "tree": tree,
                    "notices": self.stock.notices,
                }
            )
        )

    def summary(self) -> list[Block]:
        wanted = listing([str(wish) for wish in self.wishes], 10) or "any home"
        if self.places.is_empty():
            return [
                f"No sale meets {wanted} at today's prices. One of these would find some:",
                *self.advice,
                *self.stock.notices,
            ]
        best = self.places.row(0, named=True)
        name = ", ".join(dict.fromkeys((best["landmark"], best["building"])))
        blocks: list[Block] = [
            f"For {wanted}, look first at {name}: {best['reason']}.",
            *self.stock.notices,
        ]
        if self.choice:
            blocks.append(
                f"The tree's path: {' → '.join([*self.choice.path, self.choice.landmark])}."
            )
            blocks.append(Table("The attributes that it chose from", self.choice.attributes))
        titles = {
            "median_price": "typical price",
            "trades_per_year": "sales a year",
            "growth": "growth a year",
        }
        titles |= {"growth_error": "±", "gross_yield": "gross yield"}
        table = self.places.select(*PLACE, "score", "matches", *titles).rename(titles)
        table = table.select(column for column in table if column.count()).with_row_index("rank", 1)
        formats = {
            "score": "{:.0f}",
            "sales a year": "{:.1f}",
            "growth a year": "{:+.1f}%",
            "±": "{:.1f}",
            "gross yield": "{:.1f}%",
        }
        blocks.append(Table("The best places", table, formats))
        if "growth a year" in table:
            blocks.append("Growth is the landmark's past, not a forecast.")
        if self.stability:
            parts = [
                f"{name.replace('_', ' ')} {value:.0%}" for name, value in self.stability.items()
            ]
            blocks.append(
                f"On random {RESAMPLED_SHARE:.0%} samples of the sales: {'; '.join(parts)}."
            )
        if self.bargains is not None:
            title = (
                "Listings priced lowest against their range. Inspect them: the file may miss a flaw"
            )
            blocks.append(Table(title, self.bargains, {"row": "{}", "against_low": "{:+.1f}%"}))
        return blocks

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import maps, plots

        if self.places.is_empty():
            return {}
        top = self.places.head(12)
        scores = plots.bars(
            top["building"].to_list(), top["score"].to_list(), "Scores", "Score", ".0f"
        )
        placed = self.places.with_row_index("rank", 1).drop_nulls("latitude")
        if placed.is_empty():
            return {"scores": scores}
        return {
            "map": maps.shortlist_map(self.stock.homes.drop_nulls("latitude"), placed),
            "scores": scores,
        }


def locate(
    sales: Source | Sales | Stock,
    *,
    levels: Sequence[str] = (),
    budget: float | str | None = None,
    want: Sequence[str] = (),
    method: Method = "rank",
    top: int = 20,
    weight: Mapping[str, float] | Sequence[str] = (),
    listings: Source | None = None,
    model: Model | None = None,
    resamples: int = 5,
    seed: int = 0,
    **options: Any,
) -> Locations:
    """The budget and the wishes are hard limits. Pass a result's `stock` as `sales` to search again at once."""
    choose("method", method, Method)
    weights = weights_of(weight, CRITERIA) or {"supply": 1.0}
    limit = None if budget is None else amount(budget, option("budget"))
    if limit is not None and limit <= 0:
        raise ComparandError(f"{option('budget')} must be positive.")
    if top < 1 or not 0 <= resamples <= 100:
        raise ComparandError(
            f"{option('top')} must be positive, and {option('resamples')} from 0 to 100."
        )
    if not isinstance(sales, Stock):
        sales = read_sales(sales, **options)
        progress.report("Moving prices to today", 0.1)
        sales = Stock.of(sales, names(levels, sales.table.columns), seed)
    stock, everyone = sales, np.ones(len(sales.homes), bool)
    wishes = [
        parse_wish(text, stock.variables) for text in ([want] if isinstance(want, str) else want)
    ]
    suits = _meeting(wishes, stock.variables, stock.homes["today"])
    wishes += [Wish(BUDGET, "<=", limit)] if limit else []
    matches = _meeting(wishes, stock.variables, stock.homes["today"])

    def shortlist(used: Flags) -> tuple[pl.DataFrame, two_layers.Choice | None]:
        places = rank_places(stock, suits, limit, weights, used)
        if method == "rank" or places.is_empty():
            return places.head(top), None
        choice = two_layers.choose(stock, matches, wishes, method, used, seed)
        return places.filter(
            pl.col("building").is_in(choice.buildings), landmark=choice.landmark
        ).head(top), choice

    places, choice = shortlist(everyone)
    advice, trials = [], []
    if places.is_empty():
        advice = relaxations(wishes, _columns(wishes, stock.variables, stock.homes["today"]))
    for draw in range(resamples if len(places) else 0):
        used = np.random.default_rng([seed, draw]).random(len(everyone)) < RESAMPLED_SHARE
        other, again = shortlist(used)
        trial = {
            "shortlist_overlap": _overlap(places.select(PLACE).rows(), other.select(PLACE).rows())
        }
        if choice and again and method != "rank":
            trial["attribute_overlap"] = _overlap(
                choice.attributes["attribute"], again.attributes["attribute"]
            )
            centres = two_layers.choose(
                stock, matches, wishes, method, used, seed, choice.landmark
            ).centres
            trial |= (
                {"centre_drift": float(np.abs(centres - choice.centres).mean())}
                if len(centres) == len(choice.centres)
                else {}
            )
        trials.append(trial)
    stability = pl.DataFrame(trials).mean().row(0, named=True) if trials else {}
    bargains = (
        None if listings is None else _bargains(stock, listings, model, wishes, seed).head(top)
    )
    places = places.with_columns(
        reason=pl.Series([_reason(place) for place in places.to_dicts()], dtype=pl.String)
    )
    return Locations(
        places.select(
            *PLACE,
            "score",
            "matches",
            "median_price",
            pl.exclude(*PLACE, "score", "matches", "median_price"),
        ),
        tuple(wishes),
        tuple(advice),
        choice,
        stability,
        bargains,
        stock,
    )


def _columns(wishes: Sequence[Wish], variables: Variables, prices: pl.Series) -> list[pl.Series]:
    priced = (BUDGET, "price", variables.homes.roles.price)
    return [prices if wish.column in priced else variables.column(wish.column) for wish in wishes]


def _meeting(wishes: Sequence[Wish], variables: Variables, prices: pl.Series) -> Flags:
    met = [
        wish.met(values)
        for wish, values in zip(wishes, _columns(wishes, variables, prices), strict=True)
    ]
    return np.asarray(np.all([np.ones(len(prices), bool), *met], axis=0))


def _overlap(first: Iterable[object], second: Iterable[object]) -> float:
    ours = set(first)
    return len(ours & set(second)) / len(ours)


def _reason(place: dict[str, Any]) -> str:
    reason = f"{count(place['matches'], 'matching sale')}, typically {figure(place['median_price'])} today"
    return reason + (
        f", and about {place['supply']:.1f} more to expect a year"
        if place["trades_per_year"]
        else ""
    )


def _bargains(
    stock: Stock, listings: Source, model: Model | None, wishes: Sequence[Wish], seed: int
) -> pl.DataFrame:
    sales = stock.variables.homes
    assert isinstance(sales, Sales)
    sheet = Sheet.open(listings, HomesReading())
    if (header := sheet.find(None, "price")) is None:
        raise ComparandError(f"{sheet.source} needs a column of asking prices, named price.")
    asking = sheet.read({"asking": (header, "amount")})[0]["asking"]
    with progress.part(0.3, 1):
        model = model or fit(sales, seed=seed)
    homes = read_homes(listings, sales.layout_with(wish.column for wish in wishes), HomesReading())
    suits = _meeting(wishes, Variables(homes, stock.variables.centre, sales), asking)
    table = (
        model.value(homes, held_out=True)
        .table.drop("fsd", "confidence", "note")
        .with_columns(asking)
    )
    table = table.filter(pl.Series(suits) & (pl.col("asking") > 0)).drop_nulls("value")
    return table.with_columns(against_low=100 * (pl.col("asking") / pl.col("low") - 1)).sort(
        "against_low", "row"
    )
