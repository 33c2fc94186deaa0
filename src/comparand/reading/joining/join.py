"""The rows of one table, each with the columns that another has for its id."""

from dataclasses import replace

import polars as pl

from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.messages import option
from comparand.options import TableReading
from comparand.reading.formats import limits
from comparand.reading.formats.files import Raw, Source, read_raw
from comparand.reading.formats.grid import distinct
from comparand.reading.headers import key
from comparand.reading.inference.candidates import prior
from comparand.reading.joining.keys import Key, find_key, missing_part, stated_key
from comparand.reading.joining.parcels import Parcels
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.labels import as_text
from comparand.text import count


def joined(raw: Raw, source: Source, options: TableReading) -> tuple[Raw, Decision]:
    """One row for each row of `raw`, in order."""
    table = read_raw(source, TableReading(encoding=options.encoding))
    table = table if table.paths else replace(table, source="the joined table")
    by = stated_key(raw, table, options.join_on) if options.join_on else find_key(raw, table)
    wanted, ids = by.ids(raw.cells, table.cells)
    is_needed = ids.is_in(wanted.drop_nulls().implode()).fill_null(False)
    if not is_needed.any():
        raise _no_match(raw, table, by)
    if more := missing_part(raw, table, by, ids):
        raise ComparandError(
            f"In {table.source}, {str(by)!r} is shared by rows that {more!r} tells apart, and {raw.source} "
            f"has that too. Give both, as in {option('join_on', f'{by},{more}')}."
        )
    parcels = Parcels(Profile(table, options), table.cells, ids).only(is_needed).one_per_id()
    numbers = pl.int_range(len(parcels.ids), eager=True)
    places = wanted.replace_strict(parcels.ids, numbers, default=None, return_dtype=pl.Int64)
    limits.check_shape(raw.source, len(raw.cells), raw.cells.width + table.cells.width)
    added = parcels.cells.drop(by.right).select(pl.all().gather(places))

    lost = places.null_count()
    notice = f"Joined {table.source} by {by}." + f" It lacks {count(lost, 'row')}." * bool(lost)
    raw = replace(
        _side_by_side(raw, added, places.is_null()),
        paths=(*raw.paths, *table.paths),
        notices=(*raw.notices, *table.notices, notice, *parcels.notices),
        encoding=raw.encoding if raw.encoding == table.encoding else None,
    )
    claim, doubt = f"{table.source} is joined by {str(by)!r}", lost / len(places)
    reason = f"{1 - doubt:.0%} of the rows find their id in the other table"
    return raw, Decision("join_on", str(by), claim, reason, doubt, 1, option("join_on"))


def _no_match(raw: Raw, table: Raw, by: Key) -> ComparandError:
    own, other = (
        next(iter(cells.drop_nulls()), "")
        for cells in (raw.cells[by.left[0]], table.cells[by.right[0]])
    )
    return ComparandError(
        f"No row of {raw.source} is in {table.source} by {str(by)!r}: their ids look like "
        f"{own!r} and {other!r}. Name the columns with {option('join_on')}."
    )


def _side_by_side(raw: Raw, added: pl.DataFrame, is_lost: pl.Series) -> Raw:
    """Under a header that both have, the rows' own cells come first."""
    cells, omitted = raw.cells, raw.omitted.get_columns()
    for column in added:
        if own := next((name for name in raw.cells.columns if key(name) == key(column.name)), None):
            # A parcel table's last sale is not this row's, so a price or a date is never filled in.
            if cells[own].has_nulls() and not any(prior(role, own) for role in ("price", "date")):
                cells = cells.with_columns(as_text(cells[own]).fill_null(as_text(column)))
        else:
            name = distinct([*cells.columns, column.name])[-1]
            cells = cells.with_columns(column.alias(name))
            omitted += [is_lost.alias(name)] * is_lost.any()
    headers = (*raw.joined, *cells.columns[raw.cells.width :])
    return replace(raw, cells=cells, omitted=pl.DataFrame(omitted), joined=headers)
