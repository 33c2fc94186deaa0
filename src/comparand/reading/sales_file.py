"""Reading a sales file: find the roles, type the columns, repair, screen, and choose the features."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from comparand import progress
from comparand.arrays import Ints
from comparand.errors import ComparandError
from comparand.layout import Column, Layout, Roles
from comparand.options import Reading, names
from comparand.reading import scores, vocabulary
from comparand.reading.formats.files import Raw, Source, read_raw
from comparand.reading.headers import require
from comparand.reading.inference import features
from comparand.reading.inference.expectations import with_expectations
from comparand.reading.inference.roles import find_roles, read_as
from comparand.reading.parsing.columns import Profile
from comparand.reading.screening.assembly import Typed, is_mangled
from comparand.reading.screening.rows import screen
from comparand.sales import Homes, Sales
from comparand.text import count

UNIT_PRICE_ELASTICITY = 0.2


def read_sales(source: Source | Sales, **options: Any) -> Sales:
    """Read, type and screen sales from files or a data frame. `options` are those of `Reading`."""
    reading = Reading(**options)
    if isinstance(source, Sales):
        if reading != Reading():
            raise ComparandError("These sales are already read. Give the options to read_sales.")
        return source
    progress.report("Reading the sales", 0)
    raw = read_raw(source, reading)
    profile = Profile(raw, reading)
    roles, notices = find_roles(profile)
    return _assemble(raw, reading, roles, _columns(profile, roles), tuple(notices))


def _assemble(
    raw: Raw,
    reading: Reading,
    roles: Roles,
    columns: list[Column],
    found: tuple[str, ...],
    counters: set[str] | None = None,
    rows: Ints | None = None,
) -> Sales:
    """With `rows`, everything that depends on the values is decided from those rows alone."""
    whole, notices = raw, list(found)
    if rows is not None:
        raw = replace(raw, cells=raw.cells[rows], overflow=raw.overflow[rows])
    typed = Typed.of(raw, columns)
    if not reading.as_is:
        typed.repair(roles, projected=bool(reading.crs))
        typed.repair_against_the_rest(roles)
    facts, repairs = typed.facts(roles, reading.crs), typed.repairs()
    if rows is not None:
        numbers = pl.lit(pl.Series(rows + 1, dtype=pl.Int64)).gather(pl.col("row") - 1)
        facts, repairs = facts.with_columns(row=numbers), repairs.with_columns(row=numbers)
    if reading.as_is:
        facts = facts.with_columns(refusal=pl.lit(None, pl.String))
    bands = scores.distance_bands(facts) if reading.scores == scores.GUANGZHOU else None
    table = scores.derive(typed.table, facts, columns, bands)

    if counters is None:
        counters = _counters(table, roles)
    again = partial(_assemble, whole, reading, roles, columns, found, counters)
    reasons = screen(table, facts, counters, roles.id, reading, len(whole.cells))
    excluded = facts.select("row", reasons).drop_nulls()
    if len(excluded) == len(facts):
        tally = "; ".join(f"{why} ({n:,})" for why, n in reasons.value_counts(sort=True).rows())
        raise ComparandError(f"No row of {raw.source} is a usable sale: {tally}.")
    kept = reasons.is_null()
    kept_table, kept_facts = (
        (table.filter(kept), facts.filter(kept)) if len(excluded) else (table, facts)
    )

    names_homes = bool(roles.id) and roles.id not in counters
    if names_homes and not reading.id and _ids_name_buildings(kept_facts):
        notices.append(f"{roles.id!r} is shared by different homes, so it is used as a category.")
        roles, names_homes = replace(roles, id=None), False
        columns = [replace(c, kind="text") if c.kind == "id" else c for c in columns]
        facts, kept_facts = (
            f.with_columns(id=pl.lit(None, pl.String)) for f in (facts, kept_facts)
        )
    if mangled := int(is_mangled(facts["id"]).sum()):
        notices.append(
            f"A spreadsheet has rounded {count(mangled, 'id')}, as in 6.2228E+11. "
            "They do not count as repeat sales."
        )
    ignored = _left_out(kept_table, kept_facts, columns, roles, counters, reading, raw)
    playing = set(asdict(roles).values()) - {roles.area}
    chosen = tuple(name for name in table.columns if name not in ignored and name not in playing)
    needed = {*playing, *chosen, *(p for name in chosen for p in scores.ingredients(name, columns))}
    layout = Layout(
        roles,
        tuple(column for column in columns if column.name in needed),
        chosen,
        names_homes,
        vocabulary.ADDRESS.matches(roles.id or "") or vocabulary.PERSON.matches(roles.id or ""),
        reading.crs,
        bands,
    )
    layout = with_expectations(layout, kept_facts, kept_table)
    everyone = Homes(
        raw.source, raw.paths, layout, facts, table, repairs, (), all_columns=tuple(columns)
    )
    kept_homes = {**vars(everyone), "facts": kept_facts, "table": kept_table}
    notices = [*raw.notices, *notices, *_unit_price_notice(kept_facts, roles)]
    return Sales(
        **kept_homes,
        everyone=everyone,
        excluded=excluded,
        ignored=ignored,
        notices=tuple(notices),
        from_rows=again,
    )


def _counters(table: pl.DataFrame, roles: Roles) -> set[str]:
    """The columns that only number the rows."""
    playing = set(asdict(roles).values()) - {roles.id}
    spare = (column for column in table if column.name not in playing and column.dtype != pl.Date)
    return {column.name for column in spare if features.is_row_number(column)}


def _columns(profile: Profile, roles: Roles) -> list[Column]:
    playing = {header: role for role, header in asdict(roles).items() if header}
    headers = profile.raw.cells.columns
    columns = [
        column
        for header in headers
        for column in (
            [read_as(profile, playing[header], header)]
            if header in playing
            else profile.infer(header)
        )
    ]
    taken = set(headers)
    for place, column in enumerate(columns):
        if column.name != column.header and column.name in taken:
            columns[place] = replace(column, name=f"{column.header} {column.name}")
        taken.add(columns[place].name)
    if profile.options.scores:
        return scores.attach(columns, profile.options.scores, profile.raw.source)
    return columns


def _ids_name_buildings(facts: pl.DataFrame) -> bool:
    """A land parcel's number is shared by its flats, which differ in size."""
    sample = facts.head(100_000).select("id", "area").drop_nulls()
    spread = (pl.col("area").max() / pl.col("area").min()).alias("spread")
    repeats = sample.filter(~is_mangled(sample["id"])).group_by("id").agg(pl.len(), spread)
    repeats = repeats.filter(pl.col("len") > 1)
    return len(repeats) >= 10 and (repeats["spread"] > 1.1).sum() > len(repeats) / 2


def _left_out(
    table: pl.DataFrame,
    facts: pl.DataFrame,
    columns: list[Column],
    roles: Roles,
    counters: set[str],
    reading: Reading,
    raw: Raw,
) -> dict[str, str]:
    known = {column.name for column in columns}
    derived = [Column(name, "number", name) for name in table.columns if name not in known]
    reasons = features.reasons_to_leave_out(table, facts, columns + derived, roles, counters)
    for column in derived:
        reasons |= dict.fromkeys(scores.ingredients(column.name, columns), f"used in {column.name}")

    def named(given: list[str]) -> list[str]:
        spellings = [*table.columns, *raw.cells.columns]
        wanted = {require(name, dict.fromkeys(spellings), raw.source) for name in given}
        return [c.name for c in columns + derived if c.name in wanted or c.header in wanted]

    for name in named(names(reading.keep, table.columns)):
        if reasons.pop(name, None) == features.PROTECTED:
            raise ComparandError(
                f"--keep {name!r} is refused: {features.PROTECTED} may group a fairness audit, "
                "but never set a value. Rename the column if it holds something else."
            )
    dropped = named(names(reading.ignore, table.columns))
    return reasons | dict.fromkeys(dropped, "named with --ignore")


def _unit_price_notice(facts: pl.DataFrame, roles: Roles) -> list[str]:
    sample = facts.select("area", "price").gather_every(1 + len(facts) // 50_000)
    pairs = sample.filter(pl.col("area") > 0).to_numpy()
    if roles.unit_price or len(pairs) < 20:
        return []
    # The medians of the smallest and the largest third, which mistyped areas do not sway.
    thirds = np.array_split(np.log(pairs[np.argsort(pairs[:, 0], kind="stable")]), 3)
    growth, rise = np.median(thirds[2], axis=0) - np.median(thirds[0], axis=0)
    if growth == 0 or rise / growth > UNIT_PRICE_ELASTICITY:
        return []
    return [
        f"{roles.price!r} does not rise with {roles.area!r}, so it looks like a price per unit of "
        f"area, and values will be too. For total prices, use --unit-price {roles.price!r}."
    ]
