"""Reading a homes file as the sales were read, so that one row reads as a million do."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import polars as pl

from comparand.errors import ComparandError
from comparand.layout import TEXTS, Column, Layout
from comparand.messages import option
from comparand.options import HomesReading, names
from comparand.reading import scores, texts, vocabulary
from comparand.reading.formats.files import Source
from comparand.reading.headers import lookup, require
from comparand.reading.inference.coordinates import AXES, are_degrees, as_coordinate
from comparand.reading.inference.roles import best_header
from comparand.reading.inference.texts import find_address, find_homes_description
from comparand.reading.opening import Opened, open_table, with_combined
from comparand.reading.parsing import projection, units
from comparand.reading.parsing.columns import Profile
from comparand.reading.recipe import ROLES, combinable
from comparand.reading.screening.homes import screened
from comparand.reading.screening.typed import Typed
from comparand.sales import Homes
from comparand.text import listing

AS_OF = "as of"
SWAPPED = "swapped"
LABEL = "the id"


def as_homes(
    source: Source | Homes,
    layout: Layout,
    reading: HomesReading,
    as_of_column: str | None = None,
    carry: Sequence[str] = (),
) -> Homes:
    """Homes from any source, even ones already read on other terms, as `layout` reads them."""
    if not isinstance(source, Homes):
        return read_homes(source, layout, reading, as_of_column, carry)
    if replace(reading, as_is=False) != HomesReading():
        raise ComparandError("These homes are already read, so no option for reading can apply.")
    if carry and not source.carried.width:
        source = replace(source, carried=_carried(source.table, carry, source.source))
    fits = source.layout == layout or all(c in source.all_columns for c in layout.columns)
    if fits and (not as_of_column or AS_OF in source.facts):
        return _with_texts_absent(replace(source, layout=layout), source)
    # A table of homes does not hold their texts, which may be all that they have.
    written = {
        name: source.facts[role]
        for role in TEXTS
        if (name := getattr(layout.roles, role)) and name not in source.table and source.has(role)
    }
    fresh = read_homes(source.table.with_columns(**written), layout, HomesReading(), as_of_column)
    facts = fresh.facts.with_columns(source.facts.select("row", "price", "refusal", *TEXTS))
    typed = replace(source, layout=layout) if fits else fresh
    kept = {name: getattr(source, name) for name in ("source", "paths", "repairs", "carried")}
    return _with_texts_absent(replace(typed, facts=facts, **kept), source)


def _with_texts_absent(homes: Homes, source: Homes) -> Homes:
    """With those of the layout's texts as `absent` that `source` was read without."""
    lacking = (
        name
        for role in TEXTS
        if (name := getattr(homes.roles, role))
        and getattr(source.roles, role) in (None, *source.absent)
    )
    return replace(homes, absent=tuple(dict.fromkeys((*homes.absent, *lacking))))


def read_homes(
    source: Source,
    layout: Layout,
    reading: HomesReading,
    as_of_column: str | None = None,
    carry: Sequence[str] = (),
) -> Homes:
    """With `as_of_column`, the facts gain an `as of` column of dates.

    Where coordinates were swapped back, they gain `swapped` too.
    """
    check_options(reading, layout)
    homes = homes_from(open_table(source, reading), layout, reading, as_of_column, carry)
    if not len(homes):
        raise ComparandError(f"No row of {homes.source} meets {option('where')}.")
    return homes


def check_options(reading: HomesReading, layout: Layout) -> None:
    for role in ROLES:
        if role != "id" and getattr(reading, role, None) and not getattr(layout.roles, role):
            raise ComparandError(
                f"{option(role)} would have no effect, as the sales had no {role.replace('_', ' ')} column."
            )


def homes_from(
    opened: Opened,
    layout: Layout,
    reading: HomesReading,
    as_of_column: str | None,
    carry: Sequence[str] = (),
) -> Homes:
    raw, recipe = opened.profile.raw, opened.recipe
    # A text's parts are put together in a way of its own.
    only_texts = {getattr(layout.roles, r) for r in TEXTS} - {c.header for c in layout.columns}
    combined = {name: parts for name, parts in layout.combined.items() if name not in only_texts}
    raw = with_combined(raw, combinable(combined, raw.cells.columns))
    profile, headers = Profile(raw, recipe), raw.cells.columns
    ignored = {require(name, headers, raw.source) for name in names(reading.ignore, headers)}
    headers = [header for header in headers if header not in ignored]
    # A recipe written for the sales names columns that homes need not have. An option does not.
    stated = {
        role: header
        for role, name in recipe.roles.items()
        if name and (header := lookup(name, headers))
    }
    stated |= {
        role: require(name, headers, raw.source)
        for role in ROLES
        if role not in TEXTS and (name := getattr(reading, role, None))
    }
    playing = {name: role for role, name in _typed_roles(layout).items()}
    found, label = _headers(profile, layout, headers, stated)
    used = [c for c in layout.columns if playing.get(c.name) in (None, "area", *AXES)]
    written = _texts(profile, opened, layout, reading, headers, found)
    if used and not any(found[column.name] for column in used) and not any(written.values()):
        raise ComparandError(
            f"{raw.source} has none of the columns that the model uses, such as "
            f"{listing([repr(column.header) for column in used], 4)}."
        )
    columns, factors = _columns(profile, layout, found, playing)
    roles = layout.roles
    if label and label != found.get(roles.id or ""):
        roles = replace(roles, id=LABEL)
        columns.append(Column(LABEL, "id", label))
    if as_of_column:
        columns.append(_as_of(profile, layout, as_of_column))

    typed = Typed.of(raw, columns)
    typed.convert(factors)
    crs = recipe.crs or layout.crs
    if crs and not reading.crs and _are_in_degrees(typed.table, layout, crs):
        crs = None
    swapped = None
    if not reading.as_is:
        if layout.bounds:
            swapped = typed.swap_back(roles, layout.bounds, crs)
        typed.repair(roles, projected=bool(crs))
    table, facts = (
        typed.table,
        typed.facts(roles, crs).with_columns(refusal=pl.lit(None, pl.String)),
    )
    facts = facts.with_columns(texts.as_facts(raw.cells, written))
    spare = [header for header in headers if header not in typed.headers.values()]
    if not reading.as_is:
        table, facts = screened(typed, facts, profile, layout, spare)
    if swapped is not None and swapped.any():
        facts = facts.with_columns(swapped.alias(SWAPPED))
    if as_of_column:
        facts = facts.with_columns(table[AS_OF])
    # Repairs go by the sales' names, whatever this file's headers are.
    renamed = {c.header: c.name for c in columns if c.header and c.header != c.name and not c.part}
    repairs = typed.repairs()
    if renamed and len(repairs):
        repairs = repairs.with_columns(pl.col("column").replace(renamed))
    absent = [column.name for column in used if not found[column.name]]
    omitted = {c.name: raw.omitted[c.header] for c in columns if c.header in raw.omitted}
    for role, parts in written.items():
        name = getattr(layout.roles, role)
        spare = [header for header in spare if header not in parts]
        if not parts:
            absent.append(name)
        elif all(header in raw.omitted for header in parts):
            omitted.setdefault(name, pl.DataFrame([raw.omitted[h] for h in parts]).min_horizontal())
    homes = Homes(
        raw.source,
        raw.paths,
        layout,
        facts,
        scores.derive(table, facts, columns, layout.distance_bands),
        repairs,
        tuple(dict.fromkeys(absent)),
        omitted=pl.DataFrame(omitted),
        spare=tuple(header for header in spare if not lookup(header, names(carry, headers))),
        carried=_carried(raw.cells, carry, raw.source),
        notices=raw.notices,
    )
    return homes.take(opened.wanted().to_numpy()) if recipe.where else homes


def _typed_roles(layout: Layout) -> dict[str, str]:
    return {role: name for role, name in asdict(layout.roles).items() if name and role not in TEXTS}


def _texts(
    profile: Profile,
    opened: Opened,
    layout: Layout,
    reading: HomesReading,
    headers: list[str],
    found: dict[str, str | None],
) -> texts.Texts:
    """The headers of each text that the sales had; none where this file lacks it."""
    recipe, made = opened.recipe, {*profile.raw.cells.columns} - {*opened.profile.raw.cells.columns}
    headers = [header for header in headers if header not in made]
    taken = {header for name, header in found.items() if name != layout.roles.id}
    written: texts.Texts = {}
    for role in TEXTS:
        if not (name := getattr(layout.roles, role)):
            continue
        if (given := getattr(reading, role)) is not None:
            written[role] = texts.stated(role, given, profile.raw, recipe.combined) if given else []
            continue
        parts, in_recipe = layout.headers_of(role), recipe.texts.get(role, "")
        stated = recipe.combined.get(in_recipe) or texts.listed(in_recipe, headers)
        ways = (way for way in (stated, parts, [name]) if not any(map(vocabulary.is_someones, way)))
        whole = (texts.among(way, headers) for way in ways if all(lookup(h, headers) for h in way))
        if same := next(filter(None, whole), None):
            written[role] = same
            continue
        own = texts.among(parts, headers)
        free = [header for header in headers if header in own or header not in taken]
        other = _by_other_names(profile, role, free)
        is_enough = texts.can_stand(role, own) and set(other) <= set(own)
        written[role] = own if is_enough else other
    return written


def _by_other_names(profile: Profile, role: str, headers: list[str]) -> list[str]:
    if role == "description":
        return find_homes_description(profile, headers)
    return find_address(profile, headers, filter(vocabulary.says_nothing, headers), of_sales=False)


def _carried(cells: pl.DataFrame, carry: Sequence[str], source: str) -> pl.DataFrame:
    wanted = (require(name, cells.columns, source) for name in names(carry, cells.columns))
    return pl.DataFrame([cells[header] for header in dict.fromkeys(wanted)])


def _headers(
    profile: Profile, layout: Layout, headers: list[str], stated: dict[str, str]
) -> tuple[dict[str, str | None], str | None]:
    """The header of each of the layout's columns, and that of the ids."""
    found = {column.name: lookup(column.header, headers) for column in layout.columns}
    # A table that was already read holds the parts of a compound field, not the field.
    found |= {
        c.name: c.name for c in layout.columns if c.part and not found[c.name] and c.name in headers
    }
    label = _label(profile, layout, headers, found, stated)
    for role, name in _typed_roles(layout).items():
        if role == "id":
            # Only a column that names parcels is matched against the sales.
            is_parcel = label and not vocabulary.NOT_A_PARCEL_ID.matches(label)
            found[name] = found[name] or (label if is_parcel else None)
        elif role in stated and stated[role] != name:
            found[name] = stated[role]
        elif role in ("area", *AXES) and not found[name]:
            free = [header for header in headers if header not in found.values()]
            found[name] = best_header(profile, role, free)
    _find_in_other_units(found, layout, headers)
    _find_by_other_names(found, layout, headers)
    return found, label


def _columns(
    profile: Profile, layout: Layout, found: dict[str, str | None], playing: dict[str, str]
) -> tuple[list[Column], dict[str, float]]:
    """How to read each of the layout's columns here, and the factors that give it the sales' unit."""
    columns = []
    factors: dict[str, float] = {}
    for column in layout.columns:
        header, unit = found[column.name], layout.units.get(column.name)
        if header and column.part and not lookup(column.header, [header]):
            column = replace(column, part=None)
        if header and unit:
            # A cell's own unit is converted to its header's, and that to the sales'.
            written = (header != column.header and vocabulary.unit_in(header)) or unit
            factor = units.factor(written, unit)
            column = replace(column, unit=written if factor else unit)
            factors |= {column.name: factor} if factor and factor != 1 else {}
        columns.append(_reread(column, header, playing.get(column.name), profile))
    return columns, factors


def _as_of(profile: Profile, layout: Layout, name: str) -> Column:
    raw = profile.raw
    order = next((c.day_first for c in layout.columns if c.name == layout.roles.date), None)
    column = profile.date(require(name, raw.cells.columns, raw.source), order)
    if not profile.holds_dates(column.header) and len(profile.sample(column.header)):
        raise ComparandError(f"In {raw.source}, {option('as_of_column', name)} holds no dates.")
    return replace(column, name=AS_OF)


def _are_in_degrees(table: pl.DataFrame, layout: Layout, crs: str) -> bool:
    """Homes may have degrees, though the sales had a projected system."""
    axes = (getattr(layout.roles, axis) for axis in AXES)
    return all(name and are_degrees(table[name]) for name in axes) and projection.is_projected(crs)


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
    if role in AXES:
        return as_coordinate(profile, replace(column, header=header))
    if column.kind in ("date", "year"):
        order = profile.date(header, column.day_first, needed=False).day_first
        return replace(column, header=header, day_first=order)
    if column.kind == "number" and column.part is None:
        return profile.number(header, column)
    return replace(column, header=header)
