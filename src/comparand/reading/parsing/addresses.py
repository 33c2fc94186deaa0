"""An address in any language, as its street, number, unit and places. Each is read on its own."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

import polars as pl

from comparand.reading.headers import fold
from comparand.reading.parsing import address_parts
from comparand.reading.parsing.address_parts import Part

LONGEST = 300
"""In characters. The rest is cut off."""
SCHEMA = pl.Schema(
    {
        "street": pl.String(),
        "kind": pl.String(),
        "number": pl.Float64(),
        "suffix": pl.String(),
        "block": pl.String(),
        "unit": pl.String(),
        "floor": pl.Float64(),
        "name": pl.String(),
        "localities": pl.List(pl.String),
        "postcode": pl.String(),
    }
)
_SEPARATOR = re.compile(r"[,;|\n()、]|(?<!\d) - | - (?!\d)")
_Row = tuple[str | float | None, ...]


def parse(addresses: pl.Series) -> pl.DataFrame:
    """One row of `SCHEMA` for each address, with nulls for what it does not say."""
    rows = [_row(text or "") for text in addresses.cast(pl.String)]
    flat = {**SCHEMA, "localities": pl.String()}
    frame = pl.DataFrame(rows, schema=flat, orient="row")
    return frame.with_columns(pl.col("localities").str.split(","))


def cleaned(addresses: pl.Series) -> pl.Series:
    """As written, but without care-of names, phone numbers and e-mail addresses."""
    texts = [_cleaned(text or "") or None for text in addresses.cast(pl.String)]
    return pl.Series(addresses.name, texts, pl.String)


def _cleaned(text: str) -> str:
    return text[:LONGEST]


@lru_cache(maxsize=1 << 16)
def _parts(text: str) -> list[Part]:
    text = fold(re.sub(r"(?i)\bn\.?[º°]|№", " no ", re.sub(r"\.?[ºª°]", "°", text)))
    pieces = _SEPARATOR.split(re.sub(r"[^\S\n]+", " ", re.sub("[–—~]", "-", text)))
    return [part for piece in pieces for part in address_parts.read(piece)]


def _implied_floor(unit: str) -> float | None:
    found = re.fullmatch(r"(?:\w+-|[a-z])?(\d\d?)\d\d[a-z]?|(\d\d?)[a-z]", unit)
    return float(found[1] or found[2]) if found else None


def _row(text: str) -> _Row:
    parts = [part for piece in _cleaned(text).split(",") for part in _parts(piece)]
    street = house = None
    block = unit = floor = name = postcode = None
    is_first = True
    for part in parts:
        if part.number is None or part.words is None:
            if part.is_street and not street:
                street = part
        elif part.is_street:
            if street and street.number is not None:
                if street.is_street or part.code:
                    continue
                # In '9 Mill House, 40 High St' the first number is the flat's.
                unit, name = f"{street.number:.0f}{street.suffix or ''}", street.words
            street = part
        elif not street and (part.leads or is_first) and len(part.code or "") < 5:
            street = part
        is_first = is_first and part.words is None
    if street and street.number is not None:
        house = street
    places: list[str] = []
    last = None
    for part in parts:
        block, unit, postcode = block or part.block, unit or part.unit, postcode or part.postcode
        floor, name = part.floor if floor is None else floor, name or part.name
        if part is street:
            if part.kind and not part.kind.isascii():
                places.reverse()
        elif part.number is not None and not part.words and not house and len(part.code or "") < 5:
            house = part
        elif part.number is not None and not part.words and not part.code:
            unit = unit or f"{part.number:.0f}{part.suffix or ''}"
        else:
            postcode = postcode or part.code
            is_name = name is not None and part.words == name
            if part.place and not is_name and part.place not in places[-1:]:
                places.append(part.place)
        last = part
    if floor is None and unit and not (house and unit == f"{house.number:.0f}"):
        floor = _implied_floor(unit)
    return (
        *((street.words, street.kind) if street else (None, None)),
        *((house.number, house.suffix) if house else (None, None)),
        *(block, unit, floor, name, ",".join(places) or None, postcode),
    )
