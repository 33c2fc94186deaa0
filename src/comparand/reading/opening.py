"""From a source and the options to one table of cells, and the recipe that is stated for it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from comparand.arrays import Ints
from comparand.decisions import Decision
from comparand.options import TableReading, entries, names
from comparand.reading import conditions, recipe_file
from comparand.reading.formats.files import Raw, Source, read_raw
from comparand.reading.headers import lookup, require
from comparand.reading.inference.candidates import prior
from comparand.reading.joining.join import joined
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.labels import as_text
from comparand.reading.publisher import publisher_of
from comparand.reading.recipe import CONDITIONS, Recipe, check_agreement, combinable, missing_column


@dataclass(frozen=True)
class Opened:
    profile: Profile
    recipe: Recipe
    decisions: list[Decision]

    def take(self, rows: Ints) -> "Opened":
        raw = self.profile.raw
        omitted = raw.omitted[rows] if raw.omitted.width else raw.omitted
        part = replace(raw, cells=raw.cells[rows], overflow=raw.overflow[rows], omitted=omitted)
        return replace(self, profile=Profile(part, self.recipe))

    def wanted(self) -> pl.Series:
        """Whether each row meets `where`."""
        return conditions.all_met(conditions.parsed(self.recipe.where, self.profile), self.profile)


def stated_recipe(options: TableReading) -> tuple[Recipe, tuple[Path, ...]]:
    """The user's recipe under the options, and the files that those name."""
    check_agreement(options)
    recipe, paths = recipe_file.load(options.recipe)
    recipe = recipe.under(options)
    is_file = recipe.scores not in (None, recipe_file.BUNDLED_SCORES)
    return recipe, (*paths, *[Path(recipe.scores or "")] * is_file)


def open_table(source: Source, options: TableReading, for_sales: bool = False) -> Opened:
    recipe, paths = stated_recipe(options)
    raw = read_raw(source, recipe)
    opened = opened_from(replace(raw, paths=(*raw.paths, *paths)), recipe, for_sales)
    for key in CONDITIONS:
        for condition in conditions.parsed(entries(getattr(options, key, ())), opened.profile):
            # A list of an assessor's codes may well have some that this file does not.
            condition.require_labels(opened.profile, every=key == "where")
    return opened


def opened_from(raw: Raw, recipe: Recipe, for_sales: bool = False) -> Opened:
    if for_sales and recipe.recipe != recipe_file.NO_RECIPE:
        recipe = _over_its_publishers(recipe, raw.cells.columns)
    if for_sales and recipe.join_on and not entries(recipe.join):
        for name in (*recipe.roles.values(), *recipe.units):
            if name and not lookup(name, [*raw.cells.columns, *recipe.combined]):
                raise missing_column(recipe, name, raw.cells.columns, raw.source)
    decisions, keys = [], []
    for table in entries(recipe.join):
        raw, decision = joined(raw, table, recipe)
        decisions.append(decision)
        keys.append(decision.subject)
    if keys:
        recipe = replace(recipe, join_on=list(dict.fromkeys(keys)))
    recipe = _with_combined_id(recipe, raw, keys if for_sales else [])
    if recipe.combined and not for_sales:
        recipe = replace(recipe, combined=combinable(recipe.combined, raw.cells.columns))
    return Opened(Profile(with_combined(raw, recipe.combined), recipe), recipe, decisions)


def _with_combined_id(recipe: Recipe, raw: Raw, keys: list[str]) -> Recipe:
    """An id may be several columns: as stated, or else as a table was joined by."""
    headers = raw.cells.columns
    has_id = bool(keys) and any(prior("id", header) > 1 for header in headers)
    joined_by = [re.sub(r"=[^,]*", "", key) for key in keys if not has_id]
    for name in joined_by if recipe.id is None else [recipe.id]:
        parts = [lookup(part, headers) for part in names([name], headers)]
        if len(parts) > 1 and all(parts) and not lookup(name, headers):
            return replace(
                recipe, id=name, combined=recipe.combined | {name: list(map(str, parts))}
            )
    return recipe


def _over_its_publishers(recipe: Recipe, headers: list[str]) -> Recipe:
    if (publisher := publisher_of(headers)) is None:
        return recipe
    # A list that the user's recipe states is the whole of it.
    cleared: dict[str, Any] = dict.fromkeys(recipe.complete, ())
    return replace(recipe_file.of_publisher(publisher).within(headers), **cleared).under(recipe)


def with_combined(raw: Raw, combined: dict[str, list[str]]) -> Raw:
    """With each column that is made by putting others together, unless the table has it already."""
    cells = raw.cells
    for name, parts in combined.items():
        if parts and not lookup(name, cells.columns):
            texts = (as_text(cells[require(part, cells.columns, raw.source)]) for part in parts)
            filled = [
                pl.lit(text.str.strip_chars().str.replace(r"^0+(\d+)$", "$1").replace("", None))
                for text in texts
            ]
            whole = pl.concat_str(filled, separator=", ", ignore_nulls=True).replace("", None)
            cells = cells.with_columns(whole.alias(name))
    return replace(raw, cells=cells)
