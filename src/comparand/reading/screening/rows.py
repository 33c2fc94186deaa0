"""Which rows are not market sales of one home."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from comparand.errors import ComparandError
from comparand.options import Reading, names
from comparand.reading import vocabulary
from comparand.reading.parsing.labels import as_text
from comparand.reading.screening.assembly import NOT_A_HOME, is_mangled

NOMINAL_SHARE = 0.006
"""Of the 80th percentile of prices, which stays a real price even where most transfers are gifts."""
NO_PRICE = "no price"
NOMINAL = "a nominal price"
REJECTED = "marked as not a valid sale"
DUPLICATE = "a duplicate of an earlier row"
SEVERAL_LOTS = "one price for several lots of a deed"
TOTAL = "the total of the rows above"
DROPPED = "dropped with --drop-rows"


def screen(
    table: pl.DataFrame,
    facts: pl.DataFrame,
    counters: set[str],
    id_header: str | None,
    options: Reading,
    rows_read: int,
) -> pl.Series:
    """Each row's reason for exclusion, or null."""
    price = pl.col("price")
    rules: list[tuple[pl.Expr, pl.Expr | str]] = [
        (_named_rows(options.drop_rows, rows_read, "--drop-rows"), DROPPED),
        (price.is_null(), NO_PRICE),
        (price <= 0, NOMINAL),
    ]
    if not options.as_is:
        sample = price.gather_every(1 + len(facts) // 50_000)
        usual = sample.filter(sample > 0).quantile(0.8)
        is_last = pl.col("row") == rows_read
        duplicates = _duplicates(table, facts, counters, id_header)
        screens: list[tuple[pl.Expr, pl.Expr | str]] = [
            (price <= NOMINAL_SHARE * usual, NOMINAL),
            (pl.col("refusal").is_not_null(), pl.col("refusal")),
            (_rejected(table), REJECTED),
            (duplicates, DUPLICATE),
            (_shared_price(table, facts, duplicates), SEVERAL_LOTS),
            (is_last & (len(facts) > 5) & ((2 * price / price.sum() - 1).abs() < 1e-6), TOTAL),
        ]
        spared = _named_rows(options.keep_rows, rows_read, "--keep-rows")
        rules += [(~spared & applies, reason) for applies, reason in screens]
    reasons = (
        pl.when(applies).then(pl.lit(reason) if isinstance(reason, str) else reason)
        for applies, reason in rules
    )
    return facts.select(pl.coalesce(reasons).alias("reason")).to_series()


def _named_rows(rows: Sequence[int | str], count: int, flag: str) -> pl.Expr:
    named = np.zeros(count, bool)
    for entry in names(rows):
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", entry)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= count:
            raise ComparandError(f"{flag} names {entry!r}, but the rows run from 1 to {count:,}.")
        named[int(span[1]) - 1 : int(span[2] or span[1])] = True
    return pl.col("row").is_in(pl.Series(1 + np.flatnonzero(named)).implode())


def _rejected(table: pl.DataFrame) -> pl.Expr:
    verdicts = (
        as_text(table[name]).str.to_lowercase().str.contains(vocabulary.REJECTED_SALE)
        for name in filter(vocabulary.VALIDITY.matches, table.columns)
    )
    return pl.any_horizontal(pl.lit(False), *verdicts)


def _duplicates(
    table: pl.DataFrame, facts: pl.DataFrame, counters: set[str], id_header: str | None
) -> pl.Expr:
    """Identical rows are one sale only if something names it: two flats can match in all else."""
    kinds = (vocabulary.ADDRESS, vocabulary.TITLE, vocabulary.DEED)
    naming = [
        table[name].is_not_null()
        for name in table.columns
        if any(kind.matches(name) for kind in kinds)
        and table[name].head(2000).n_unique() > min(len(table), 2000) / 4
    ]
    if id_header and id_header not in counters:
        naming.append(facts["id"].is_not_null() & ~is_mangled(facts["id"]))
    if not naming:
        return pl.lit(False)
    # Only rows that share a price, an id and a date are compared in full.
    rough = pl.DataFrame([facts["price"], facts["id"], facts["date"]]).hash_rows().to_numpy()
    ordered = np.sort(rough)
    shared = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]])
    rows = pl.Series(rough).is_in(shared.implode()).arg_true()
    repeats = rows.filter(~table[rows].drop(counters).hash_rows().is_first_distinct())
    is_repeat = pl.repeat(False, len(table), eager=True).scatter(repeats, True)
    return pl.lit(is_repeat) & pl.any_horizontal(naming)


def _shared_price(table: pl.DataFrame, facts: pl.DataFrame, duplicates: pl.Expr) -> pl.Expr:
    """Rows that repeat a deed's price. A deed for one home and its cellar or garden keeps the home."""
    is_other = (pl.col("refusal") == NOT_A_HOME).fill_null(False)
    if header := vocabulary.DEED.first(table.columns):
        deeds = facts.with_columns(deed=table[header])
        if deeds["deed"].n_unique() < len(deeds) / 50:
            return pl.lit(False)
    elif facts["refusal"].null_count() < len(facts):
        # With no deed number, only a file that plainly lists lot after lot is taken to do so.
        deeds = facts.with_columns(
            deed=pl.when(pl.col("date").is_not_null()).then(pl.struct("date", "price").rle_id())
        )
        follows = (pl.col("deed") == pl.col("deed").shift()).fill_null(False)
        runs = deeds.filter(pl.col("price") > 0).select(
            follows.mean(), other=is_other.filter(follows).mean()
        )
        if not runs.select((pl.col("deed") > 0.25) & (pl.col("other") > 0.25)).item():
            return pl.lit(False)
    else:
        return pl.lit(False)
    deed = ["deed", "price"]
    deeds = deeds.with_columns(is_home=~is_other & ~duplicates)
    sizes = pl.col("area").drop_nulls().n_unique().over(deed)
    homes = pl.col("is_home").sum().over(deed)
    is_one = (sizes <= 1) & (homes == 1)
    repeated = pl.col("deed").is_not_null() & (pl.len().over(deed) > 1)
    return pl.lit(deeds.select(repeated & ~is_one).to_series())
