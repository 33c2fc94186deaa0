"""Reading a homes file as the sales were read, so that one row reads as a million do."""

from dataclasses import asdict, replace

import polars as pl

from comparand.errors import ComparandError
from comparand.layout import Column, Layout
from comparand.options import Reading, names
from comparand.reading import scores, vocabulary
from comparand.reading.formats.files import Raw, Source, read_raw
from comparand.reading.headers import lookup, require
from comparand.reading.inference.roles import best_header, read_as, stated_roles
from comparand.reading.parsing import numbers
from comparand.reading.parsing.columns import Profile
from comparand.reading.screening.assembly import LAND, Typed
from comparand.sales import Homes
from comparand.text import listing

AS_OF = "as of"
SWAPPED = "swapped"
LABEL = "the id"


def as_homes(
    source: Source | Homes, layout: Layout, reading: Reading, as_of_column: str | None = None
) -> Homes:
    """Homes from any source, even ones already read on other terms, as `layout` reads them."""
    if not isinstance(source, Homes):
        return read_homes(source, layout, reading, as_of_column)
    fits = source.layout == layout or all(c in source.all_columns for c in layout.columns)
    if fits and (not as_of_column or AS_OF in source.facts):
        return replace(source, layout=layout)
    fresh = read_homes(source.table, layout, Reading(), as_of_column)
    facts = fresh.facts.with_columns(source.facts.select("row", "price", "refusal"))
    typed = replace(source, layout=layout) if fits else fresh
    return replace(
        typed, source=source.source, paths=source.paths, facts=facts, repairs=source.repairs
    )


def read_homes(
    source: Source, layout: Layout, reading: Reading, as_of_column: str | None = None
) -> Homes:
    """With `as_of_column`, the facts gain an `as of` column of dates.

    Where coordinates were swapped back, they gain `swapped` too.
    """
    return homes_from(read_raw(source, reading), layout, reading, as_of_column)


def homes_from(
    raw: Raw,
    layout: Layout,
    reading: Reading,
    as_of_column: str | None,
) -> Homes:
    profile = Profile(raw, reading)
    headers = raw.cells.columns
    ignored = {require(name, headers, raw.source) for name in names(reading.ignore, headers)}
    headers = [header for header in headers if header not in ignored]
    playing = {name: role for role, name in asdict(layout.roles).items() if name}
    stated = stated_roles(profile)
    found = {column.name: lookup(column.header, headers) for column in layout.columns}
    # A table that was already read holds the parts of a compound field, not the field.
    split = {c.name for c in layout.columns if c.part and not found[c.name] and c.name in headers}
    found |= {name: name for name in split}
    stored = [replace(c, part=None) if c.name in split else c for c in layout.columns]
    label = _label(profile, layout, headers, found, stated)
    for name, role in playing.items():
        if role == "id":
            # Only a column that names parcels is matched against the sales.
            is_parcel = label and not vocabulary.NOT_A_PARCEL_ID.matches(label)
            found[name] = found[name] or (label if is_parcel else None)
        elif role in stated:
            found[name] = stated[role]
        elif role in ("area", "latitude", "longitude") and not found[name]:
            free = [header for header in headers if header not in found.values()]
            found[name] = best_header(profile, role, free)

    _find_in_other_units(found, layout, headers)
    _find_by_other_names(found, layout, headers)
    columns: list[Column] = []
    factors: dict[str, float] = {}
    for column in stored:
        header, unit = found[column.name], layout.units.get(column.name)
        if header and unit:
            # A cell's own unit is converted to its header's, and that to the sales'.
            written = (header != column.header and vocabulary.unit_in(header)) or unit
            factor = numbers.factor(written, unit)
            column = replace(column, unit=written if factor else unit)
            factors |= {column.name: factor} if factor and factor != 1 else {}
        columns.append(_reread(column, header, playing.get(column.name), profile))
    located = [name for name, role in playing.items() if role in ("latitude", "longitude")]
    used = [
        c
        for c in layout.columns
        if c.name in located or c.name not in playing or playing[c.name] == "area"
    ]
    if used and not any(found[column.name] for column in used):
        raise ComparandError(
            f"{raw.source} has none of the columns that the model uses, such as "
            f"{listing([repr(column.header) for column in used], 4)}."
        )
    roles = layout.roles
    if label and label != found.get(roles.id or ""):
        roles = replace(roles, id=LABEL)
        columns.append(Column(LABEL, "id", label))
    if as_of_column:
        order = next((c.day_first for c in layout.columns if c.name == roles.date), None)
        column = profile.date(require(as_of_column, raw.cells.columns, raw.source), order)
        if not profile.holds_dates(column.header) and len(profile.sample(column.header)):
            raise ComparandError(
                f"In {raw.source}, --as-of-column {as_of_column!r} holds no dates."
            )
        columns.append(replace(column, name=AS_OF))

    crs = reading.crs or layout.crs
    typed = Typed.of(raw, columns)
    typed.convert(factors)
    swapped = None
    if not reading.as_is:
        if layout.bounds:
            swapped = typed.swap_back(roles, layout.bounds, crs)
        typed.repair(roles, projected=bool(crs))
    facts = typed.facts(roles, crs, filter(None, (lookup(use, headers) for use in layout.uses)))
    spare = [header for header in headers if header not in typed.headers.values()]
    facts = _refuse_land(facts, [raw.cells[header] for header in spare])
    if swapped is not None and swapped.any():
        facts = facts.with_columns(swapped.alias(SWAPPED))
    if reading.as_is:
        facts = facts.with_columns(refusal=pl.lit(None, pl.String))
    if as_of_column:
        facts = facts.with_columns(typed.table[AS_OF])
    table = scores.derive(typed.table, facts, columns, layout.distance_bands)
    absent = tuple(column.name for column in used if not found[column.name])
    omitted = pl.DataFrame(
        {c.name: raw.omitted[c.header] for c in columns if c.header in raw.omitted}
    )
    # Repairs go by the sales' names, whatever this file's headers are.
    renamed = {c.header: c.name for c in columns if c.header and c.header != c.name and not c.part}
    repairs = typed.repairs()
    if renamed and len(repairs):
        repairs = repairs.with_columns(pl.col("column").replace(renamed))
    return Homes(
        raw.source,
        raw.paths,
        layout,
        facts,
        table,
        repairs,
        absent,
        omitted=omitted,
        spare=tuple(spare),
    )


def _refuse_land(facts: pl.DataFrame, spare: list[pl.Series]) -> pl.DataFrame:
    """A column that the sales lack may still say that a row is vacant land."""
    for cells in spare:
        if cells.dtype == pl.String and not vocabulary.NOT_ITS_USE.matches(cells.name):
            is_land = cells.str.contains(vocabulary.VACANT_LAND)
            if is_land.any():
                refusal = pl.coalesce("refusal", pl.when(is_land).then(pl.lit(LAND)))
                facts = facts.with_columns(refusal)
    return facts


def _label(
    profile: Profile,
    layout: Layout,
    headers: list[str],
    found: dict[str, str | None],
    stated: dict[str, str],
) -> str | None:
    """The header of the ids that the values will carry."""
    free = [header for header in headers if header not in found.values()]
    return stated.get("id") or found.get(layout.roles.id or "") or best_header(profile, "id", free)


def _find_in_other_units(found: dict[str, str | None], layout: Layout, headers: list[str]) -> None:
    """Fill in `found` where a header differs from the sales' only in naming a unit."""
    for column in layout.columns:
        if column.name in layout.units and not found[column.name]:
            free = (h for h in headers if h not in found.values() and vocabulary.unit_in(h))
            name = vocabulary.without_unit(column.header)
            alike = [header for header in free if vocabulary.without_unit(header) == name]
            found[column.name] = alike[0] if len(alike) == 1 else None


def _find_by_other_names(found: dict[str, str | None], layout: Layout, headers: list[str]) -> None:
    """Fill in `found` where each file has just one column of a well-known kind, such as bedrooms."""
    free = [header for header in headers if header not in found.values()]
    lost = [column for column in layout.columns if not found[column.name] and not column.part]
    for kind in vocabulary.SAME_ATTRIBUTE if free and lost else ():
        sold = [column for column in layout.columns if kind.matches(column.header)]
        given = list(filter(kind.matches, free))
        if len(sold) == len(given) == 1 and sold[0] in lost:
            found[sold[0].name] = given[0]


def _reread(column: Column, header: str | None, role: str | None, profile: Profile) -> Column:
    """The stored type, in this file's spelling where its cells prove one."""
    if header is None:
        return replace(column, header="")
    if role in ("latitude", "longitude"):
        return replace(read_as(profile, role, header), name=column.name)
    if column.kind == "date":
        return replace(profile.date(header, column.day_first, needed=False), name=column.name)
    if column.kind == "number" and column.part is None:
        return profile.number(header, column)
    return replace(column, header=header)
