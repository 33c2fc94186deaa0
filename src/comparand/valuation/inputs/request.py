"""A request for values: the homes, each one's date, and what the user should be told."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import polars as pl

from comparand.arrays import Floats
from comparand.layout import Layout
from comparand.messages import Message, option
from comparand.options import HomesReading, Terms, only, split
from comparand.reading import Source, as_homes
from comparand.reading.homes_file import AS_OF
from comparand.reading.index_file import read_index
from comparand.reading.parsing import dates
from comparand.sales import Homes, Sales
from comparand.text import count, listing
from comparand.valuation.inputs.indexing import Indexed, check_needed, check_reach, follow


@dataclass(frozen=True)
class Request:
    homes: Homes
    terms: Terms
    dates: pl.Series
    """Each home's date of value; null for the latest sale's."""
    as_of: str
    as_is: bool
    notices: tuple[str, ...]
    indexed: Indexed | None
    """The price level past the last sale, where an index gives it."""

    @property
    def paths(self) -> tuple[Path, ...]:
        return (*self.homes.paths, *(self.indexed.index.paths if self.indexed else ()))

    def notices_on_sold(self, matched: int, seen: int) -> Iterator[str]:
        """So many homes were `matched` to a sale, and so many values have `seen` their own price."""
        homes, terms = self.homes, self.terms
        if 2 * seen > len(homes):
            yield Message(
                f"The model has seen the price of {count(seen, 'home')} here, so these values "
                f"are no test of accuracy. For a test, use {option('held_out', True)}."
            )
        needs_match = (
            terms.held_out or terms.own_sales or (terms.own_dates and not homes.has("price"))
        )
        if needs_match and 2 * matched < len(homes):
            yield (
                f"Matched {matched:,} of {count(len(homes), 'home')} to a sale, and valued the rest as "
                "unsold. If more are among the sales, give their parcel ids, or their prices and dates."
            )


def make_request(
    homes: Source | Homes,
    options: dict[str, Any],
    layout: Layout,
    last: datetime.date | None,
    weighty: dict[str, bool],
    levels: tuple[Floats, Floats],
    implied: str | None,
) -> Request:
    """`last` is the date of the latest sale, and `weighty` says which attributes the model leans on.

    `levels` are the months up to then, and the log price level in each. An address
    stands in for the column `implied`.
    """
    terms, reading = split(Terms, options)
    date = None if terms.as_of is None else dates.stated(terms.as_of, option("as_of"))
    indexed = None
    if terms.index is not None:
        index = read_index(terms.index, terms.index_series)
        check_reach(index, last)
        indexed, date = follow(index, *levels), date or index.dates[-1]
    homes = as_homes(homes, layout, only(HomesReading, reading), terms.as_of_column, terms.carry)

    when, as_of = pl.repeat(date, len(homes), dtype=pl.Date, eager=True), str(date or last)
    if terms.as_of_column:
        when, as_of = homes.facts[AS_OF], f"each row's {terms.as_of_column}"
    elif terms.own_dates:
        when, as_of = homes.facts["date"], "each one's date of sale"
    elif indexed and terms.as_of is None:
        as_of += ", the middle of the index's latest period"
    if homes.has("address"):
        weighty = {name: is_weighty for name, is_weighty in weighty.items() if name != implied}
    notices = [*(() if isinstance(homes, Sales) else homes.notices), *_absences(homes, weighty)]
    if last is None:
        as_of = "the time of the sales"
        if date or terms.as_of_column:
            notices.append("The sales have no dates, so values cannot be moved to another date.")
    else:
        if (when < last).any():
            notices.append(
                Message(
                    f"Values before {last} are retrospective: they use later sales too. "
                    f"For what was knowable then, fit with {option('until')}."
                )
            )
        if indexed:
            latest = check_needed(last, cast(datetime.date | None, when.max()))
            notices += indexed.notices(last, latest)
        elif (when > last).any():
            notices.append(
                Message(
                    f"The price level is projected past the last sale, on {last}. "
                    f"To follow a published index instead, give {option('index', 'FILE')}."
                )
            )
    return Request(homes, terms, when, as_of, bool(reading.get("as_is")), tuple(notices), indexed)


def _absences(homes: Homes, weighty: dict[str, bool]) -> list[str]:
    weighty = weighty | dict.fromkeys(
        filter(None, (homes.roles.latitude, homes.roles.longitude)), True
    )
    notices = []
    if missed := [name for name in homes.absent if weighty.get(name)]:
        notices.append(
            f"Not given in {homes.source}: {listing(missed)}, which the model leans on. "
            "Each value is that of a typical home with the facts given, and its range is wider."
        )
        if homes.spare:
            notices.append(
                f"Not used: {listing(homes.spare)}. If one is a column of the sales, give it that header."
            )
    if minor := [name for name in homes.absent if not weighty.get(name, True)]:
        notices.append(f"Not given, and of little weight in the model: {listing(minor)}.")
    return notices
