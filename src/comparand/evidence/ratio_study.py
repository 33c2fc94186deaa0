"""A ratio study of anyone's values."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy import special

from comparand.errors import ComparandError
from comparand.evidence.groups import labels_of
from comparand.evidence.levels import level_against_values
from comparand.evidence.noise import USUAL_NOISE, noise_baseline, noise_in_resales
from comparand.messages import option
from comparand.options import Date, PricesReading, RatioRules, only, split
from comparand.reading import Source, vocabulary
from comparand.reading.parsing import dates
from comparand.reading.tables import Sheet
from comparand.results import Block, Result, Table, plain
from comparand.sales import DAYS_PER_YEAR, Sales
from comparand.stats import ratios
from comparand.stats.ratios import Statistic, points
from comparand.text import count, listing

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

NAMES = {
    "median": "Level (median ratio)",
    "cod": "Uniformity (COD)",
    "prd": "Price-related differential (PRD)",
    "prb": "Price-related bias (PRB)",
    "vei": "Vertical equity (VEI)",
    "mki": "Modified Kakwani index (MKI)",
}
COD_RANGES = {"residential": (5, 15), "uniform": (4, 10), "rural": (10, 20)}
TOO_FEW = "too few sales"


def acceptable(rules: RatioRules) -> dict[str, tuple[float, float]]:
    level = (0.9 * rules.target, 1.1 * rules.target)
    ranges = {"prd": (0.98, 1.03), "prb": (-0.05, 0.05), "vei": (-10, 10), "mki": (0.95, 1.05)}
    return {"median": level, "cod": COD_RANGES[rules.kind], **ranges}


def verdicts(found: dict[str, Statistic], rules: RatioRules) -> dict[str, str]:
    def verdict(statistic: Statistic, low: float, high: float) -> str:
        if low <= statistic.low and statistic.high <= high:
            return "pass"
        return "fail" if statistic.high < low or statistic.low > high else "inconclusive"

    return {
        n: verdict(found[n], *ends) if n in found else TOO_FEW
        for n, ends in acceptable(rules).items()
    }


@dataclass(frozen=True, repr=False, eq=False)
class RatioStudy(Result):
    title = "Ratio study"

    sales: pl.DataFrame
    """`value` and `price` of those that were studied."""
    statistics: dict[str, Statistic]
    untrimmed: dict[str, float | None]
    baseline: dict[float, dict[str, float | None]]
    """Per level of noise in prices, what perfect values would score."""
    groups: pl.DataFrame | None
    level_test: float | None
    """The p-value that every group is valued at one level (Kruskal and Wallis)."""
    rules: RatioRules
    notices: tuple[str, ...]
    inputs: tuple[Path, ...] = ()

    @property
    def verdicts(self) -> dict[str, str]:
        return verdicts(self.statistics, self.rules)

    @property
    def chasing(self) -> dict[str, Any]:
        share, expected, chance = ratios.chasing(
            (self.sales["value"] / self.sales["price"]).to_numpy()
        )
        suspected = chance < 0.01 and share > expected + 0.05
        return {
            "within_2_percent": share,
            "expected": expected,
            "p_value": chance,
            "suspected": suspected,
        }

    def to_dict(self) -> dict[str, Any]:
        ends = {name: [s.low, s.high] for name, s in self.statistics.items()}
        found = {
            "n": len(self.sales),
            **points(self.statistics),
            "intervals": {name: ends.get(name) for name in NAMES},
            "verdicts": self.verdicts,
            "trimmed": int(self.untrimmed["n"] or 0) - len(self.sales),
            "untrimmed": self.untrimmed,
            "noise_baseline": [
                {"noise": noise, **scores} for noise, scores in self.baseline.items()
            ],
            **{
                name: getattr(self, name) for name in ("chasing", "groups", "level_test", "notices")
            },
        }
        return dict(plain(found))

    def headline(self) -> str:
        by_verdict = {
            verb: [
                name.upper().replace("MEDIAN", "the level")
                for name, v in self.verdicts.items()
                if v == verdict
            ]
            for verdict, verb in (
                ("pass", "passes"),
                ("fail", "fails"),
                ("inconclusive", "is inconclusive"),
            )
        }
        parts = [f"{verb} on {listing(names)}" for verb, names in by_verdict.items() if names]
        line = f"The ratio study of {count(len(self.sales), 'sale')} {'; '.join(parts)}."
        if self.statistics["cod"].high < COD_RANGES[self.rules.kind][0]:
            line += " The COD is below its range, as with very uniform homes or with sales chasing."
        return line

    def summary(self) -> list[Block]:
        rows, was_trimmed = [], self.untrimmed["n"] != len(self.sales)
        for name, (low, high) in acceptable(self.rules).items():
            digits = 1 if name in ("cod", "vei") else 3

            def text(*values: float | None, digits: int = digits) -> str:
                return " to ".join(
                    f"{v:.{digits}f}" for v in sorted(x for x in values if x is not None)
                )

            found = self.statistics.get(name)
            row = {"statistic": NAMES[name], "value": text(found.value if found else None)}
            row["90% interval"] = text(found.low, found.high) if found else ""
            row |= {"acceptable": f"{low:g} to {high:g}", "verdict": self.verdicts[name]}
            row |= {"untrimmed": text(self.untrimmed[name])} if was_trimmed else {}
            rows.append(
                row
                | {
                    "noise alone": text(*(s[name] for s in self.baseline.values()))
                    * (name != "median")
                }
            )
        noise = " to ".join(f"{level:.0%}" for level in self.baseline)
        blocks: list[Block] = [self.headline(), *self.notices, Table("", pl.DataFrame(rows))]
        blocks.append(
            f"'Noise alone' is what perfect values would score against prices with {noise} noise."
        )
        chasing = self.chasing
        blocks.append(
            f"{'Sales chasing is suspected' if chasing['suspected'] else 'There is no sign of sales chasing'}: "
            f"{chasing['within_2_percent']:.0%} of ratios are within 2% of the median, "
            f"and {chasing['expected']:.0%} are expected."
        )
        if self.groups is not None:
            formats = dict.fromkeys(("median", "prd", "prb", "mki"), "{:.3f}") | {
                "cod": "{:.1f}",
                "vei": "{:.1f}",
            }
            blocks.append(Table("By group", self.groups, formats))
        if self.level_test is not None:
            verdict = (
                "are valued at different levels"
                if self.level_test < 0.05
                else "show no difference in level"
            )
            blocks.append(f"The groups {verdict} (p = {self.level_test:.2g}).")
        return blocks

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import plots

        values, prices = (self.sales[name].to_numpy() for name in ("value", "price"))
        ratio, proxy = values / prices, (prices + values / self.statistics["median"].value) / 2
        parts = np.array_split(np.argsort(proxy), int(np.clip(len(ratio) // 10, 2, 10)))
        x = np.array([np.median(proxy[part]) for part in parts])
        low, middle, high = np.array(
            [np.quantile(ratio[part], [0.25, 0.5, 0.75]) for part in parts]
        ).T
        title = "Median ratio and quartiles, from cheap homes to dear"
        equity = plots.band(
            x, middle, low, high, title, "Mean of price and value", "Value over price"
        )
        equity.add_trace(plots.guide(x[[0, -1]], [self.rules.target] * 2))
        return {
            "equity": equity,
            "ratios": plots.histogram(ratio, "The ratios", "Value over price"),
        }


def ratio_study(
    source: Source | Sales,
    value: str | None = None,
    price: str | None = None,
    *,
    by: str | None = None,
    as_of: Date | None = None,
    **options: Any,
) -> RatioStudy:
    """With `as_of`, the values' date, prices are first moved to it. `options` are `RatioRules` and `PricesReading`."""
    rules, options = split(RatioRules, options)
    reading = only(PricesReading, options)
    sheet = Sheet.open(source.table if isinstance(source, Sales) else source, reading)
    headers = {"value": sheet.find(value, vocabulary.VALUE), "price": sheet.find(price, "price")}
    for role, header in headers.items():
        if header is None:
            raise ComparandError(
                f"Name the {role} column of {sheet.source} with {option(role)}. It has {listing(sheet.headers, 12)}."
            )
    date = sheet.find(reading.date, "date") or sheet.find(None, "year")
    if as_of is not None and date is None:
        raise ComparandError(
            f"{option('as_of')} needs the dates of the sales in {sheet.source}. Name them with {option('date')}."
        )
    table, _ = sheet.read(
        {
            **{role: (header, "amount") for role, header in headers.items()},
            "date": (date, "date"),
            "id": (sheet.find(reading.id, "id"), "id"),
            "group": (by and sheet.find(by, ""), "any"),
        }
    )
    usable = table.filter(
        (pl.col("value") > 0)
        & (pl.col("price") > 0)
        & (pl.col("date").is_not_null() | (as_of is None))
    )
    notices = []
    if left := len(table) - len(usable):
        notices.append(
            f"Left out {count(left, 'row')} with no positive value or price{' or no date' * (as_of is not None)}."
        )
    if as_of is not None and len(usable) >= ratios.FEWEST:
        day = dates.stated(as_of, option("as_of"))
        years = usable["date"].to_physical().to_numpy() / DAYS_PER_YEAR
        level = level_against_values(years, usable["value"].to_numpy(), usable["price"].to_numpy())
        times, places = np.unique(years, return_inverse=True)
        start = max(pl.Series([day]).to_physical()[0] / DAYS_PER_YEAR, level.times[0])
        rules = replace(rules, noise=rules.noise or noise_in_resales(usable))
        usable = usable.with_columns(pl.col("price") / np.exp(level.since(start, times)[0])[places])
        notices.append(f"Prices were moved to {day} by an index of price over value.")
    found = study(usable if by else usable.drop("group"), rules, *notices)
    return replace(found, inputs=sheet.paths)


def study(sales: pl.DataFrame, rules: RatioRules, *notes: str) -> RatioStudy:
    """`sales` has a positive `value` and `price`, an `id`, a `date`, and perhaps a `group`."""
    if len(sales) < ratios.FEWEST:
        raise ComparandError(
            f"A ratio study needs {ratios.FEWEST} sales with a value and a price, and there are {len(sales)}."
        )
    noise, everything = rules.noise or noise_in_resales(sales), _statistics(sales)
    whole, notices = {"n": len(sales), **points(everything)}, list(notes)
    if rules.trim == "iqr":
        kept = sales.filter(ratios.untrimmed((sales["value"] / sales["price"]).to_numpy()))
        if ratios.FEWEST <= len(kept) < len(sales):
            notices.append(
                f"Trimmed {count(len(sales) - len(kept), 'outlying ratio')}, at three interquartile ranges."
            )
            sales, everything = kept, _statistics(kept)
    baseline = {
        level: noise_baseline(sales["value"].to_numpy(), level)
        for level in ([noise] if noise else USUAL_NOISE)
    }
    groups, chance = _by_group(sales, rules) if "group" in sales else (None, None)
    return RatioStudy(
        sales.select("value", "price"),
        everything,
        whole,
        baseline,
        groups,
        chance,
        rules,
        tuple(notices),
    )


def _statistics(sales: pl.DataFrame) -> dict[str, Statistic]:
    return ratios.statistics(sales["value"].to_numpy(), sales["price"].to_numpy())


def _by_group(sales: pl.DataFrame, rules: RatioRules) -> tuple[pl.DataFrame, float | None]:
    sales = sales.with_columns(
        group=labels_of(sales["group"]), rank=(pl.col("value") / pl.col("price")).rank()
    )
    rows = []
    for (name,), part in sorted(sales.partition_by("group", as_dict=True).items()):
        found = _statistics(part)
        fails = [n for n, verdict in verdicts(found, rules).items() if verdict == "fail"]
        passes = {"pass", TOO_FEW}.issuperset(verdicts(found, rules).values())
        verdict = (
            TOO_FEW
            if not found
            else f"fails {listing(fails)}"
            if fails
            else "pass"
            if passes
            else "inconclusive"
        )
        rows.append({"group": name, "n": len(part), **points(found), "verdict": verdict})
    spread = (pl.col("rank").mean().over("group").var() / pl.col("rank").var()).fill_nan(0)
    statistic = (len(sales) - 1) * sales.select(spread).item()
    chance = float(special.chdtrc(len(rows) - 1, statistic)) if len(rows) > 1 else None
    return pl.DataFrame(rows, infer_schema_length=None), chance
