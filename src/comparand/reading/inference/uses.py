"""Which columns are kept out of every model, and why."""

from collections.abc import Callable

import numpy as np
import polars as pl

from comparand.layout import Column, Roles
from comparand.reading import vocabulary
from comparand.reading.inference.leaks import (
    computed_from_price,
    correlation,
    follows_the_price,
    may_be_money,
)
from comparand.reading.inference.pilot import Pilot
from comparand.reading.reasons import LeftOut
from comparand.reading.vocabulary import Meaning
from comparand.sales import DAYS_PER_YEAR

SAMPLE_SIZE = 2000
LOT_NUMBERS = 150
"""Under the header 'lot', whole numbers mostly below this number the lots, and do not measure them."""
_PROTECTED = Meaning("protected, finances, person age")
_MONEY = Meaning(
    "price, unit_price, estimate, loan, amount", "rent fee place type code use date year"
)
_OF_THE_SALE = Meaning(
    "about_sale, sale_kind, sale type, deed type, deed code, cancelled, listing year, sale year, sale month"
)
_REFERENCE = Meaning("deed, sale id, parcel, case, counter, card, lot id", "area place attribute")
_ID = Meaning("id", "rooms bedrooms bathrooms dwellings floor")
_OTHER_EVENT = Meaning("listing, record, estimate, loan, sale")


def about_people(column: Column, values: pl.Series) -> LeftOut | None:
    """Such a column never sets a value, whatever else may be said of it."""
    if _PROTECTED.matches(column.header):
        return LeftOut.PROTECTED
    levels = values.drop_nulls().unique()
    if values.dtype == pl.String and len(levels) <= 20:
        people = [label for label in levels if "people" in vocabulary.label_concepts(label)]
        if len(people) > 1 and values.is_in(people).sum() > values.count() / 4:
            return LeftOut.PROTECTED
    # 'Owner' may only say whether one lives there.
    if vocabulary.PERSON.matches(column.header) and (len(levels) > 3 or values.dtype == pl.String):
        return LeftOut.PERSON
    return None


def by_name(column: Column, values: pl.Series) -> LeftOut | None:
    """`values` are a sample, which overrules a header that it does not fit."""
    header = column.header
    if reason := about_people(column, values):
        return reason
    levels = values.drop_nulls().n_unique()
    if vocabulary.ROLES["unit_price"].matches(header):
        return LeftOut.FROM_PRICE
    if vocabulary.VALIDITY.matches(header) or vocabulary.INVALIDITY.matches(header):
        return LeftOut.VALIDITY
    # A yes or a no is no sum of money, whatever it is about.
    is_switch = values.dtype.is_numeric() and levels <= 2 and values.is_in([0.0, 1.0]).all()
    is_rare = (
        vocabulary.concepts(header) == {"amount"}
        and values.dtype.is_numeric()
        and not values.median()
    )
    if _MONEY.matches(header) and not (is_switch or is_rare or column.part):
        return LeftOut.OTHER_PRICE
    if _OF_THE_SALE.matches(header) or (
        vocabulary.STATUS.matches(header) and _says_if_sold(values)
    ):
        return LeftOut.OF_THE_SALE
    if _REFERENCE.matches(header) or (_ID.matches(header) and levels > 0.8 * values.count() > 0):
        return LeftOut.REFERENCE
    is_lot = vocabulary.concepts(header) == {"lot"} and values.dtype.is_numeric()
    if (
        is_lot
        and (values % 1 == 0).all()
        and (values < LOT_NUMBERS).sum() > values.count() / 2
        and levels > 10
    ):
        return LeftOut.REFERENCE if values.min() else None
    # 'Street' may only say whether it is paved.
    if vocabulary.ADDRESS.matches(header) and levels > 3:
        return LeftOut.ADDRESS
    return None


def _says_if_sold(values: pl.Series) -> bool:
    """A status may as well be the home's state of repair."""
    labels = values.drop_nulls().unique().sort().head(20).cast(pl.String)
    return any(
        len(label) < 3 or vocabulary.label_concepts(label) & {"sale", "unsold"} for label in labels
    )


def reasons_to_leave_out(
    table: pl.DataFrame,
    facts: pl.DataFrame,
    columns: list[Column],
    roles: Roles,
    known: dict[str, LeftOut],
    pilot: Callable[[], Pilot],
    pilots_table: pl.DataFrame,
) -> dict[str, LeftOut]:
    """Of `columns`, which play no role. `table` and `facts` hold the kept sales.

    `known` are the reasons found so far, and `pilots_table` has the rows that the pilot counts in.
    """
    step = 1 + len(table) // SAMPLE_SIZE
    sample, facts = table.gather_every(step), facts.select("price", "date").gather_every(step)
    reasons = {
        column.name: reason
        for column in columns
        if (reason := known.get(column.name))
        or (reason := _by_values(column, table[column.name], sample[column.name], facts["date"]))
    }
    # What its name already rules out is tested too, for the truer reason, but is no divisor.
    named = [name for name, reason in reasons.items() if reason is LeftOut.OTHER_PRICE]
    others = [column.name for column in columns if column.name not in reasons]
    area = [roles.area] if roles.area else []
    prices = facts["price"]
    estimates = sample.select(name for name in named if _is_near(sample[name], prices))
    for group, beside in ((others, estimates), (named, estimates.select())):
        if group:
            leaks = computed_from_price(sample.select(*area, *group), facts, roles.area, beside)
            reasons |= dict.fromkeys(leaks, LeftOut.FROM_PRICE)
    for name in (n for n in others if n not in reasons and may_be_money(sample[n], prices)):
        if follows_the_price(pilots_table[name], sample[name], prices, pilot):
            reasons[name] = LeftOut.MONEY
    return {column.name: reasons[column.name] for column in columns if column.name in reasons}


def _is_near(sums: pl.Series, prices: pl.Series) -> bool:
    return sums.dtype.is_numeric() and (sums / prices).is_between(0.2, 5).sum() > sums.count() / 2


def is_row_number(column: pl.Series) -> bool:
    """Whether a column counts the rows, perhaps with a few deleted or in another order."""
    head = column.head(20).cast(pl.Float64, strict=False)
    if len(column) < 3 or head.null_count() or head.n_unique() < len(head) or (head % 1 != 0).any():
        return False
    if column.head(2000).n_unique() < min(len(column), 2000):
        return False
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    span = numbers.max() - numbers.min() + 1
    rising = bool((numbers[1:] > numbers[:-1]).all())
    if rising and span <= 3 * len(column) and (numbers[0] < 20 or span == len(column) > 50):
        return True
    return bool(span == len(column) and numbers.min() <= 1 and column.n_unique() == len(column))


def _by_values(
    column: Column, whole: pl.Series, sample: pl.Series, dates: pl.Series
) -> LeftOut | None:
    known = sample.drop_nulls()
    if whole.null_count() == len(whole):
        return LeftOut.EMPTY
    levels = known.n_unique()
    # One value beside many blanks, such as 'Pool', still tells homes apart.
    is_filled = whole.null_count() < len(whole) / 4
    if is_filled and levels <= 1 and whole.drop_nulls().n_unique() == 1:
        return LeftOut.CONSTANT
    if sample.dtype == pl.String:
        if known.head(100).str.contains(r"^(https?://|www\.)").sum() > min(len(known), 100) / 2:
            return LeftOut.WEB_ADDRESS
        is_long = (known.str.len_chars() > 80).sum() > len(known) / 2
        # A larger sample would repeat more labels than this one does.
        is_varied = levels > max(0.8 * len(known), 10) and _is_varied(whole)
        return LeftOut.FREE_TEXT if is_long or is_varied else None
    if sample.dtype == pl.Date and _OTHER_EVENT.matches(column.header):
        return (
            LeftOut.SALE_DATE
            if "sale" in vocabulary.concepts(column.header)
            else LeftOut.OF_THE_SALE
        )
    if levels > max(0.95 * len(known), 20) and _are_serial_numbers(column, known):
        return LeftOut.REFERENCE
    return LeftOut.SALE_DATE if _repeats_the_date(sample, dates) else None


def _is_varied(whole: pl.Series) -> bool:
    known = whole.gather_every(1 + len(whole) // 20_000).drop_nulls()
    return known.n_unique() > 0.8 * len(known)


def _are_serial_numbers(column: Column, known: pl.Series) -> bool:
    if known.dtype == pl.Date or vocabulary.is_understood(column.header):
        return False
    values = known.to_numpy()
    is_round = (values % 100 == 0).mean() > 0.5
    return bool(
        values.min() >= 1e5
        and values.max() < 10 * values.min()
        and not (values % 1).any()
        and not is_round
    )


def _repeats_the_date(sample: pl.Series, dates: pl.Series) -> bool:
    x, days = sample.to_physical().to_numpy(), dates.to_physical().to_numpy()
    known = np.isfinite(x) & np.isfinite(days)
    x, days = x[known], days[known]
    if not len(days) or days.min() == days.max():
        return False
    if sample.dtype == pl.Date:
        # What happens within a year of each sale is part of it.
        return bool(np.mean(np.abs(x - days) < DAYS_PER_YEAR) > 0.8)
    months = days.astype(int).astype("M8[D]").astype("M8[M]").astype(int)
    parts = (1970 + months // 12, 1 + months % 12, 1 + months % 12 // 3)
    return any(np.mean(x == part) > 0.98 for part in parts) or abs(correlation(x, days)) > 0.99
