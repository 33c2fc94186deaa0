"""Grading developers' ability to pay their debts."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.errors import ComparandError
from comparand.finance import fuzzy, ratios
from comparand.finance.fuzzy import GRADES
from comparand.finance.statements import read_statements
from comparand.finance.weighting import Anchors, anchors_of, weights_for
from comparand.messages import option
from comparand.options import TableReading, only
from comparand.reading import Source
from comparand.reading.tables import Sheet
from comparand.results import Block, Result, Table, figure, plain
from comparand.stats.kmeans import kmeans
from comparand.text import count

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_CURES = {
    "adjusted_liabilities": "new equity of {} brings liabilities to 70% of assets",
    "net_gearing": "new equity of {} brings net gearing to 100%",
    "cash_to_short_debt": "moving {} of debt from short to long lets cash cover the rest",
}


@dataclass(frozen=True, repr=False, eq=False)
class Solvency(Result):
    title = "Developers' solvency"

    companies: pl.DataFrame
    """One row per company and period."""
    weights: dict[str, float]
    anchors: dict[str, tuple[float, ...]]
    notices: tuple[str, ...]
    inputs: tuple[Path, ...]

    @property
    def latest(self) -> pl.DataFrame:
        """Each company's last period, the soundest first."""
        last = self.companies.unique("company", keep="last", maintain_order=True)
        return last.sort("score", descending=True, nulls_last=True, maintain_order=True)

    def to_dict(self) -> dict[str, Any]:
        return dict(
            plain(
                {
                    name: getattr(self, name)
                    for name in ("companies", "weights", "anchors", "notices")
                }
            )
        )

    def summary(self) -> list[Block]:
        latest, lines = self.latest, pl.col("red_lines").struct
        unknown = lines.field("unknown").list.len()
        tier = lines.field("tier") + pl.when(unknown > 0).then(
            pl.format(" ({} unknown)", unknown)
        ).otherwise(pl.lit(""))
        table = latest.select(
            "company",
            "period",
            "score",
            "change",
            "grade",
            pl.col("peer_group").alias("peer group"),
            tier.alias("red lines"),
            "note",
        )
        weights = pl.DataFrame({"ratio": list(self.weights), "weight": list(self.weights.values())})
        weights = weights.with_columns(
            computed=pl.Series(
                [self.companies["ratios"].struct.field(n).count() for n in self.weights]
            )
        )
        blocks: list[Block] = [
            f"Graded {count(len(self.companies), 'statement')} of {count(len(latest), 'company', 'companies')}. "
            "A grade describes a balance sheet; it is not a forecast of default.",
            *self.notices,
            Table(
                "The latest period",
                table.select(c for c in table if c.count()),
                {"score": "{:.0f}", "change": "{:+.0f}"},
            ),
            Table(
                "Weights. Where a ratio is missing, the others share its weight",
                weights,
                {"weight": "{:.0%}"},
            ),
        ]
        cures = [
            (row["company"], _CURES[line].format(figure(needed)))
            for row in latest.to_dicts()
            for line, needed in row["red_lines"]["cures"].items()
            if needed is not None
        ]
        if cures:
            blocks.append(
                Table(
                    "What would clear each breach",
                    pl.DataFrame(cures, ["company", "remedy"], orient="row"),
                )
            )
        if "what_if" in latest:
            cases = latest["what_if"].struct.unnest()
            outcomes = (
                pl.format(
                    "{}, {}",
                    pl.col(n).struct.field("score").round().cast(pl.Int32),
                    pl.col(n).struct.field("tier").fill_null("?"),
                ).alias(n)
                for n in cases.columns
            )
            blocks.append(Table("Score and tier if", cases.select(latest["company"], *outcomes)))
        return blocks

    def figures(self) -> dict[str, "Figure"]:
        from comparand.charts import plots

        latest = self.latest.drop_nulls("score").head(60)
        if latest.is_empty():
            return {}
        scored = latest.select(
            "company",
            "score",
            pl.format("peer group {}", "peer_group"),
            earlier=pl.col("score") - pl.col("change"),
        )
        return {
            "peers": plots.dots(
                scored, "Each company against its peers", "Score (higher is sounder)"
            )
        }


def solvency(
    source: Source,
    *,
    weights: str | Mapping[str, float] | None = None,
    ahp: Source | None = None,
    anchor: Anchors = (),
    groups: int = 3,
    price_fall: float = 0.2,
    rent_yield: float = 0.03,
    seed: int = 0,
    **options: Any,
) -> Solvency:
    """From statements or ready-made ratios. `weights` is 'entropy', 'equal' or a weight per ratio."""
    if not (0 <= price_fall < 1 and 0 <= rent_yield < 1 and 1 <= groups <= 20):
        raise ComparandError(
            f"{option('price_fall')} and {option('rent_yield')} are shares, such as 0.2, "
            f"and {option('groups')} is from 1 to 20."
        )
    sheet, anchors = Sheet.open(source, only(TableReading, options)), anchors_of(anchor)
    statements, notices = read_statements(sheet)
    statements = ratios.reported(statements)

    def points_of(found: pl.DataFrame) -> Floats:
        return np.column_stack(
            [fuzzy.points_of(found[name].to_numpy(), ends) for name, ends in anchors.items()]
        )

    found = ratios.ratios(statements)
    points = points_of(found)
    shares, origin = weights_for(points, statements["company"].n_unique(), weights, ahp)

    def judge(table: pl.DataFrame) -> pl.DataFrame:
        own = ratios.ratios(table)
        membership = fuzzy.memberships(points_of(own), shares)
        scores = pl.DataFrame({"score": membership @ fuzzy.POINTS}, nan_to_null=True)
        # Not the grade of most membership, which for mixed ratios can be the worst beside a good score.
        step = (pl.col("score") / fuzzy.POINTS[1]).round() * (
            own["net_gearing"].ne_missing(ratios.INFINITE)
        )
        grade = pl.lit(pl.Series(GRADES)).gather(step.cast(pl.Int64))
        grades = pl.DataFrame(membership, list(GRADES), orient="row", nan_to_null=True).to_struct()
        return scores.with_columns(
            grade=grade, membership=grades, red_lines=_red_lines(ratios.red_lines(table, own))
        )

    companies = statements.select("company", "period", ratios=found.to_struct()).hstack(
        judge(statements)
    )
    companies = companies.with_columns(
        change=pl.col("score").diff().over("company"),
        peer_group=_peer_groups(
            points, shares, companies["score"], min(groups, statements["company"].n_unique()), seed
        ),
        note=ratios.remarks(statements),
    )
    if statements["total_assets"].count():
        outcome = pl.struct("score", "grade", pl.col("red_lines").struct.field("tier"))
        cases = {
            name: judge(table).select(outcome).to_series()
            for name, table in ratios.scenarios(statements, price_fall, rent_yield).items()
        }
        companies = companies.with_columns(what_if=pl.DataFrame(cases).to_struct())
    return Solvency(
        companies,
        dict(zip(anchors, shares.tolist(), strict=True)),
        anchors,
        (origin, *notices),
        sheet.paths,
    )


def _red_lines(lines: pl.DataFrame) -> pl.Series:
    """The tier counts the breaches that are known."""
    rows = []
    for breaches, cures in lines.rows():
        breached = [name for name, state in breaches.items() if state]
        unknown = [name for name, state in breaches.items() if state is None]
        is_known = len(unknown) < len(breaches)
        rows.append(
            {
                "breached": len(breached),
                "lines": breached,
                "unknown": unknown,
                "tier": ratios.TIERS[len(breached)] if is_known else None,
                "debt_growth_cap": ratios.DEBT_GROWTH_CAPS[len(breached)] if is_known else None,
                "cures": {name: cures[name] if name in breached else None for name in cures},
            }
        )
    names = pl.List(pl.String)
    fields = {
        "breached": pl.Int64(),
        "lines": names,
        "unknown": names,
        "tier": pl.String(),
        "debt_growth_cap": pl.Int64(),
    }
    return pl.Series(rows, dtype=pl.Struct({**fields, "cures": lines["cures"].dtype}))


def _peer_groups(
    points: Floats, weights: Floats, scores: pl.Series, groups: int, seed: int
) -> pl.Series:
    """Numbered from the soundest. A missing ratio is taken to be like the statement's others."""
    filled = np.where(np.isnan(points), scores.fill_null(50).to_numpy()[:, None], points)
    labels = kmeans(filled * np.sqrt(weights), groups, seed).labels
    frame = pl.DataFrame({"label": labels, "score": scores})
    rank = pl.col("score").mean().over("label").rank("dense", descending=True)
    return frame.select(pl.when(pl.col("score").is_not_null()).then(rank)).to_series()
