"""Which rows are one deed. They share a reference, a date and a price, but not a home."""

import polars as pl

from comparand.decisions import Decision
from comparand.layout import Column
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.inference.evidence import Evidence
from comparand.reading.recipe import ADJACENT

HEAD_ROWS = 5000
"""A deed's rows lie together, so they are looked for in a run of rows and not in a sample."""
FEWEST_DEEDS = 3


def find_deed(evidence: Evidence, is_home: pl.Series) -> Decision | None:
    facts, scores = evidence.facts.head(HEAD_ROWS), {}
    for column in evidence.spare:
        prior = vocabulary.DEED.prior(column.header)
        may_be = prior or (
            column.kind == "text" and vocabulary.concepts(column.header) <= {"id", "code"}
        )
        if may_be and not column.part and evidence.levels(column) > len(evidence.sample) / 5:
            repeated, agreeing = _agreement(facts, evidence.table[column.name].head(HEAD_ROWS))
            if (prior and agreeing >= 0.5) or (repeated >= FEWEST_DEEDS and agreeing > 0.9):
                scores[column.name] = prior + agreeing + (repeated > 0)
    if scores:
        name = max(scores, key=scores.__getitem__)
        doubt = 0 if vocabulary.DEED.matches(name) else 0.3
        reason = (
            "the rows that share one have the same date and price"
            if doubt
            else "its header says so"
        )
        return Decision(
            "deed", name, f"{name!r} names the deed", reason, doubt, 0.3, option("deed")
        )
    if _lists_lot_after_lot(facts.with_columns(is_other=~is_home.head(HEAD_ROWS))):
        claim = "Adjacent rows with one date and price are one deed"
        return Decision(
            "deed", ADJACENT, claim, "the file lists lot after lot", 0.2, 0.5, option("deed")
        )
    return None


def _agreement(facts: pl.DataFrame, references: pl.Series) -> tuple[int, float]:
    """How many references repeat, and the share of those whose rows have one date and price."""
    rows = facts.select("date", "price", reference=references).drop_nulls("reference")
    rows = rows.filter(pl.col("reference").is_duplicated())
    sales = rows.group_by("reference").agg(sales=pl.struct("date", "price").n_unique())["sales"]
    return len(sales), int((sales == 1).sum()) / len(sales) if len(sales) else 1.0


def _lists_lot_after_lot(facts: pl.DataFrame) -> bool:
    date, price = pl.col("date"), pl.col("price")
    follows = ((date == date.shift()) & (price == price.shift())).fill_null(False)
    shares = facts.filter(price > 0).select(
        follows.mean(), pl.col("is_other").filter(follows).mean()
    )
    return all((share or 0) > 0.25 for share in shares.row(0))


def find_block(evidence: Evidence) -> Column | None:
    """The finest column of blocks or buildings."""
    blocks = [
        c for c in evidence.spare if vocabulary.BLOCK.matches(c.header) and evidence.levels(c) > 5
    ]
    return max(blocks, key=evidence.levels, default=None)


def find_lots(evidence: Evidence) -> list[str]:
    """A home that stands on several lots is listed once for each, with that lot's size."""
    sizes = (column.name for column in evidence.spare if column.kind == "number")
    return list(filter(None, [vocabulary.LOT.first(sizes)]))
