"""Which columns are kept out of every model, and why."""

from dataclasses import asdict

import polars as pl

from comparand.layout import Column, Roles
from comparand.reading import vocabulary
from comparand.reading.inference.leaks import computed_from_price

FROM_PRICE = "computed from the price"
ROW_NUMBER = "a row number"
PROTECTED = next(iter(vocabulary.LEFT_OUT))
SAMPLE_SIZE = 20_000


def reasons_to_leave_out(
    table: pl.DataFrame,
    facts: pl.DataFrame,
    columns: list[Column],
    roles: Roles,
    counters: set[str],
) -> dict[str, str]:
    """`table` and `facts` hold the kept sales; `counters` are the columns that number the rows."""
    step = 1 + len(table) // SAMPLE_SIZE
    sample, facts = table.gather_every(step), facts.select("price", "date").gather_every(step)
    playing = set(asdict(roles).values())
    candidates = [column for column in columns if column.name not in playing]
    reasons = {
        column.name: reason
        for column in candidates
        if (reason := _by_name(column.header, sample[column.name]))
        or (reason := ROW_NUMBER if column.name in counters else None)
        or (reason := _by_values(table[column.name], sample[column.name], facts["date"]))
    }
    # What its name already rules out is tested too, for the truer reason, but is no divisor.
    named = [name for name, reason in reasons.items() if reason.startswith("another price")]
    others = [c.name for c in candidates if c.name not in reasons]
    area = [roles.area] if roles.area else []
    for group in (others, named):
        if group:
            leaks = computed_from_price(sample.select(*area, *group), facts, roles.area)
            reasons |= dict.fromkeys(leaks, FROM_PRICE)
    return {column.name: reasons[column.name] for column in candidates if column.name in reasons}


def is_row_number(column: pl.Series) -> bool:
    """Whether a column counts the rows, perhaps with a few deleted or in another order."""
    head = column.head(20).cast(pl.Float64, strict=False)
    if len(column) < 3 or head.null_count() or head.n_unique() < len(head) or (head % 1 != 0).any():
        return False
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    span = numbers.max() - numbers.min() + 1
    rising = bool((numbers[1:] > numbers[:-1]).all())
    if rising and span <= 3 * len(column) and (numbers[0] < 20 or span == len(column) > 50):
        return True
    return bool(span == len(column) and numbers.min() <= 1 and column.n_unique() == len(column))


def _by_name(header: str, values: pl.Series) -> str | None:
    if vocabulary.ROLES["unit_price"].matches(header):
        return FROM_PRICE
    if vocabulary.VALIDITY.matches(header):
        return "says whether the sale is valid"
    if vocabulary.DEED.matches(header):
        return "a reference number"
    for reason, synonyms in vocabulary.LEFT_OUT.items():
        if synonyms.matches(header):
            return reason
    # 'Street' may only say whether it is paved, and 'Owner' whether one lives there.
    varied = values.drop_nulls().n_unique() > 3
    if vocabulary.ADDRESS.matches(header) and varied:
        return "an address"
    if vocabulary.PERSON.matches(header) and (varied or values.dtype == pl.String):
        return "a person's name or contact"
    return None


def _by_values(whole: pl.Series, sample: pl.Series, dates: pl.Series) -> str | None:
    known = sample.drop_nulls()
    if whole.null_count() == len(whole):
        return "empty"
    # One value beside many blanks, such as 'X' for a pool, still tells homes apart.
    is_filled = whole.null_count() < len(whole) / 4
    if is_filled and known.n_unique() <= 1 and whole.drop_nulls().n_unique() == 1:
        return "the same in every row"
    if sample.dtype == pl.String:
        if known.str.contains(r"^(https?://|www\.)").sum() > len(known) / 2:
            return "a web address"
        is_long = (known.str.len_chars() > 80).sum() > len(known) / 2
        if is_long or known.n_unique() > max(0.8 * len(known), 10):
            return "free text, or a different label in nearly every row"
        return None
    if vocabulary.ROLES["id"].matches(sample.name) and known.n_unique() > 0.8 * len(known):
        return "a reference number"
    pairs = pl.DataFrame({"x": sample.to_physical(), "date": dates}).drop_nulls()
    x, date = pl.col("x"), pl.col("date")
    if pairs["date"].n_unique() > 1:
        is_part = [
            (x == part).mean() > 0.98
            for part in (date.dt.year(), date.dt.month(), date.dt.quarter())
        ]
        follows = pl.corr(x, date.to_physical()).abs().fill_nan(0) > (
            0.8 if sample.dtype == pl.Date else 0.99
        )
        if pairs.select(pl.any_horizontal(*is_part, follows)).item():
            return "repeats the date of the sale"
    return None
