"""Categories as numbers, from a table of scores, and attributes derived from other columns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from comparand import data, geo
from comparand.errors import ComparandError
from comparand.layout import Column
from comparand.options import TableReading
from comparand.reading import vocabulary
from comparand.reading.conditions import BLANK
from comparand.reading.formats.files import read_raw
from comparand.reading.headers import lookup, require
from comparand.reading.parsing import numbers
from comparand.reading.parsing.labels import label_keys
from comparand.reading.recipe_file import BUNDLED_SCORES
from comparand.sales import DAYS_PER_YEAR

HOLDING = "holding_years"
MIDDLE_STOREYS = 11
_ROOMS = ("bedrooms", "halls", "kitchens", "bathrooms")


def attach(columns: list[Column], scores: str, source: str) -> list[Column]:
    """The columns, with those that the table names read as labels and then scored."""
    tables = _tables(scores)
    known = list(dict.fromkeys(name for c in columns for name in (c.header, c.name)))
    scored = {}
    for names, table in tables.items():
        name = next(filter(None, (lookup(name, known) for name in names.split("|"))), None)
        if name or scores != BUNDLED_SCORES:
            scored[name or require(names, known, source)] = table
    result = {}
    for column in columns:
        if column.header in scored:
            column = Column(column.header, "text", column.header)
        if column.name in scored:
            column = replace(column, scores=scored[column.name])
        result[column.name] = column
    return list(result.values())


def _tables(scores: str) -> dict[str, dict[str, float]]:
    bundled = data.FOLDER / "guangzhou_scores.csv"
    raw = read_raw(bundled if scores == BUNDLED_SCORES else scores, TableReading())
    headers = (
        require(name, raw.cells.columns, raw.source) for name in ("column", "value", "score")
    )
    column, value, written = (raw.cells[header].cast(pl.String) for header in headers)
    text = numbers.tidy(written)
    score = numbers.parse(text, numbers.decimal_mark(text) or ".", None)
    tables: dict[str, dict[str, float]] = {}
    for row, (name, labels, number) in enumerate(zip(column, value, score, strict=True), 1):
        if name is None or number is None:
            raise ComparandError(f"Row {row} of {raw.source} needs a column and a numeric score.")
        keys = label_keys(pl.Series((labels or BLANK).split("|"))).fill_null(BLANK)
        tables.setdefault(name.strip(), {}).update(dict.fromkeys(keys, number))
    return tables


def score(labels: pl.Series, table: dict[str, float]) -> pl.Series:
    """A cell with several labels, such as two orientations, gets their mean."""
    keys = label_keys(labels).fill_null(BLANK)
    scores = {}
    for key in keys.unique():
        found = [
            table[label] for label in ([key] if key in table else key.split()) if label in table
        ]
        scores[key] = sum(found) / len(found) if found else None
    return keys.replace_strict(scores, return_dtype=pl.Float64)


def derive(
    table: pl.DataFrame, facts: pl.DataFrame, columns: list[Column], bands: tuple[float, ...] | None
) -> pl.DataFrame:
    """Apply the scores, and add what follows from several columns. `bands` marks the paper's scoring."""
    table = table.with_columns(score(table[c.name], c.scores) for c in columns if c.scores)
    if last := vocabulary.LAST_TRADE.first(c.name for c in columns if c.kind == "date"):
        held = (facts["date"].to_physical() - table[last].to_physical()) / DAYS_PER_YEAR
        table = table.with_columns(held.alias(HOLDING))
    if bands is None:
        return table
    if rooms := [name for name in _ROOMS if name in table.columns]:
        table = table.with_columns(rooms=pl.sum_horizontal(rooms, ignore_nulls=False))
    if {"floor_band", "storeys"} <= set(table.columns):
        height = (pl.col("storeys") - MIDDLE_STOREYS) / 2
        table = table.with_columns(floor_score=pl.col("floor_band") + height)
    if (inner := vocabulary.INNER_AREA.first(table.columns)) and table[inner].dtype.is_numeric():
        table = table.with_columns(table[inner].fill_null(facts["area"]))
    if bands:
        distance = _distances(facts, (bands[0], bands[1]))
        band = np.where(np.isnan(distance), np.nan, 3.0 - np.searchsorted(bands[2:], distance))
        table = table.with_columns(location_score=pl.Series(band).fill_nan(None))
    return table


def distance_bands(facts: pl.DataFrame) -> tuple[float, ...]:
    """The centre and the distances that split the homes in three; empty without coordinates."""
    if facts["latitude"].count() == 0:
        return ()
    centre = geo.middle(facts["latitude"].to_numpy(), facts["longitude"].to_numpy())
    return (*centre, *np.nanquantile(_distances(facts, centre), [1 / 3, 2 / 3]).tolist())


def _distances(facts: pl.DataFrame, centre: geo.Point) -> np.ndarray:
    return geo.distance_km(facts["latitude"].to_numpy(), facts["longitude"].to_numpy(), centre)


def ingredients(name: str, columns: list[Column]) -> list[str]:
    """The columns that a derived attribute is made from."""
    names = [column.name for column in columns]
    made: dict[str, Sequence[str | None]] = {
        HOLDING: [vocabulary.LAST_TRADE.first(c.name for c in columns if c.kind == "date")],
        "rooms": list(_ROOMS),
        "floor_score": ["floor_band", "storeys"],
    }
    return [] if name in names else [part for part in made.get(name, []) if part in names]
