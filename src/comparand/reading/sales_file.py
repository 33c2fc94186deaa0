"""Reading a sales file: find the roles, type the columns, repair, screen, and choose the attributes."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from comparand import progress
from comparand.arrays import Ints
from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.layout import Column, Layout, Roles
from comparand.messages import Message, option
from comparand.options import Reading, only
from comparand.reading import attributes, recipe_file, scores, texts, vocabulary
from comparand.reading.formats.files import Raw, Source
from comparand.reading.inference import uses
from comparand.reading.inference.evidence import Evidence
from comparand.reading.inference.expectations import with_expectations
from comparand.reading.inference.roles import Cast, find_roles
from comparand.reading.opening import Opened, open_table
from comparand.reading.reasons import Repair
from comparand.reading.record import recorded
from comparand.reading.screening.identity import is_mangled
from comparand.reading.screening.rows import flags
from comparand.reading.screening.typed import Typed
from comparand.reading.sifting import Sifting
from comparand.sales import Homes, Sales
from comparand.text import count

UNIT_PRICE_ELASTICITY = 0.2


def read_sales(source: Source | Sales, **options: Any) -> Sales:
    """Read, type and screen sales from files or a data frame. `options` are those of `Reading`."""
    reading = only(Reading, options)
    if isinstance(source, Sales):
        if reading != Reading():
            raise ComparandError("These sales are already read. Give the options to read_sales.")
        return source
    progress.report("Reading the sales", 0)
    opened = open_table(source, reading, for_sales=True)
    columns = attributes.as_stated(opened.profile, opened.recipe)
    cast = find_roles(opened.profile, columns, opened.recipe)
    if opened.recipe.scores:
        scored = scores.attach(cast.columns, opened.recipe.scores, opened.profile.raw.source)
        cast = replace(cast, columns=scored)
    return _assemble(opened, cast)


def _assemble(
    opened: Opened, cast: Cast, counters: set[str] | None = None, rows: Ints | None = None
) -> Sales:
    """With `rows`, everything that depends on the values is decided from those rows alone."""
    recipe, roles, whole = opened.recipe, cast.roles, opened
    positions = np.arange(len(whole.profile.raw.cells)) if rows is None else rows
    opened = opened if rows is None else opened.take(rows)
    raw = opened.profile.raw
    typed = Typed.of(raw, cast.columns)
    if not recipe.as_is:
        typed.repair(roles, projected=bool(recipe.crs))
        typed.repair_against_the_rest(roles)
    facts, repairs = typed.facts(roles, recipe.crs), typed.repairs()
    if rows is not None:
        numbers = pl.lit(pl.Series(rows + 1, dtype=pl.Int64)).gather(pl.col("row") - 1)
        facts, repairs = facts.with_columns(row=numbers), repairs.with_columns(row=numbers)
    bands = scores.distance_bands(facts) if recipe.scores == recipe_file.BUNDLED_SCORES else None
    table = scores.derive(typed.table, facts, cast.columns, bands)
    counters = _counters(table, roles) if counters is None else counters

    columns, wanted = attributes.with_derived(cast.columns, table), flags(opened.wanted())
    evidence = Evidence(opened.profile, roles, columns, table, facts, wanted)
    sifting = Sifting(evidence, recipe, counters)
    sifting.run(positions, len(whole.profile.raw.cells), flags(typed.shifted()))
    excluded = sifting.excluded()
    roles, columns, facts, id_notices = _with_true_ids(sifting)
    kept = pl.Series(sifting.verdicts.kept)
    kept_table, kept_facts = (
        t.filter(kept) if len(excluded) else t for t in (sifting.table, facts)
    )

    choice = attributes.choose(sifting, kept_table, kept_facts, columns, roles)
    facts = facts.with_columns(texts.as_facts(raw.cells, choice.texts))
    kept_facts = facts.filter(kept) if len(excluded) else facts
    table, kept_table = choice.in_years(sifting.table), choice.in_years(kept_table)
    layout = with_expectations(_layout(sifting, roles, choice, bands), kept_facts, kept_table)
    units = layout.units | attributes.stated_units(recipe, choice.read, raw.source)
    layout = replace(layout, units=units)
    decisions = (*opened.decisions, *cast.decisions, *sifting.decisions, *choice.decisions)
    layout = replace(
        layout, recipe=recorded(opened.profile, sifting.recipe, layout, choice, decisions)
    )
    everyone = Homes(
        raw.source, raw.paths, layout, facts, table, repairs, (), all_columns=tuple(choice.read)
    )
    notices = (*raw.notices, *cast.notices, *id_notices, *_unit_price_notice(kept_facts, roles))
    decisions += tuple(_unread_roles(raw, roles, repairs))
    return Sales(
        **vars(replace(everyone, facts=kept_facts, table=kept_table, notices=notices)),
        everyone=everyone,
        wanted=wanted,
        excluded=excluded,
        ignored=dict(choice.unused),
        protected=choice.protected,
        publisher=recipe.publisher,
        decisions=tuple(decision for decision in decisions if decision.claim),
        from_rows=partial(_assemble, whole, cast, counters),
    )


def _with_true_ids(sifting: Sifting) -> tuple[Roles, list[Column], pl.DataFrame, list[str]]:
    """An inferred id that turns out to name buildings becomes a category."""
    roles, columns, facts = sifting.evidence.roles, sifting.evidence.columns, sifting.facts
    if sifting.ids_are_shared and not sifting.recipe.id:
        return (
            replace(roles, id=None),
            [replace(column, kind="text") if column.kind == "id" else column for column in columns],
            facts.with_columns(id=pl.lit(None, pl.String)),
            [f"{roles.id!r} is shared by different homes, so it is used as a category."],
        )
    mangled = int(is_mangled(facts["id"]).sum())
    notice = f"A spreadsheet has rounded {count(mangled, 'id')}, as in 6.2228E+11. "
    return roles, columns, facts, [notice + "They do not count as repeat sales."] * bool(mangled)


def _layout(
    sifting: Sifting, roles: Roles, choice: attributes.Choice, bands: tuple[float, ...] | None
) -> Layout:
    recipe, needed = sifting.recipe, {*asdict(roles).values(), *choice.features}
    needed |= {part for name in choice.features for part in scores.ingredients(name, choice.read)}
    found = {role: parts for role, parts in choice.texts.items() if parts}
    named = {role: _name_of(parts, recipe.combined) for role, parts in found.items()}
    is_private = vocabulary.ADDRESS.matches(roles.id or "") or [roles.id] == found.get("address")
    return Layout(
        replace(roles, **named),
        tuple(column for column in choice.read if column.name in needed),
        choice.features,
        roles.id is not None and roles.id not in sifting.counters,
        is_private or vocabulary.PERSON.matches(roles.id or ""),
        recipe.crs,
        bands,
        home_types=() if recipe.as_is else tuple(recipe.home_type),
        combined={named[r]: parts for r, parts in found.items() if parts[1:]} | recipe.combined,
    )


def _name_of(parts: list[str], combined: dict[str, list[str]]) -> str:
    return next((name for name in combined if combined[name] == parts), texts.name_of(parts))


def _unread_roles(raw: Raw, roles: Roles, repairs: pl.DataFrame) -> Iterator[Decision]:
    """Many cells that cannot be read point to a wrong encoding, unit or column."""
    unread = repairs.filter(reason=Repair.UNREADABLE.value)
    for name in filter(None, (roles.price, roles.area, roles.date) if len(unread) else ()):
        if len(cells := unread.filter(column=name)["value"]) > len(raw.cells) / 20:
            claim = f"{count(len(cells), 'cell')} of {name!r} cannot be read"
            reason = f"one is {cells[0].strip()[:40]!r}" + f", read as {raw.encoding}" * bool(
                raw.encoding
            )
            remedy = option("encoding") * bool(raw.encoding)
            yield Decision("", name, claim, reason, 1, len(cells) / len(raw.cells), remedy)


def _counters(table: pl.DataFrame, roles: Roles) -> set[str]:
    """The columns that only number the rows."""
    playing = set(asdict(roles).values()) - {roles.id}
    spare = (column for column in table if column.name not in playing and column.dtype != pl.Date)
    return {column.name for column in spare if uses.is_row_number(column)}


def _unit_price_notice(facts: pl.DataFrame, roles: Roles) -> list[str]:
    sample = facts.select("area", "price").gather_every(1 + len(facts) // 10_000)
    pairs = sample.filter(pl.col("area") > 0).to_numpy()
    if roles.unit_price or len(pairs) < 40:
        return []
    # The medians of the smallest and the largest third, which mistyped areas do not sway.
    thirds = np.array_split(np.log(pairs[np.argsort(pairs[:, 0], kind="stable")]), 3)
    growth, rise = np.median(thirds[2], axis=0) - np.median(thirds[0], axis=0)
    if growth == 0 or rise / growth > UNIT_PRICE_ELASTICITY:
        return []
    return [
        Message(
            f"{roles.price!r} does not rise with {roles.area!r}, so it looks like a price per unit of "
            f"area, and values will be too. For total prices, use {option('unit_price', roles.price)}. "
            f"If that is not the living area, name another with {option('area')}, or leave it out."
        )
    ]
