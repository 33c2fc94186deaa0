"""An address in any language, as its street, number, unit and places. Each is read on its own."""

import re
import unicodedata
from functools import lru_cache

import polars as pl

from comparand.reading.headers import fold
from comparand.reading.parsing import address_parts, address_people, address_suffixes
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
_FIRST_NUMBER = re.compile(r"([^0-9]*)([1-9][0-9]{0,4})(?!\d|\s*[^\w\s,.]+\s*\d)(.*)", re.DOTALL)
_STAND_INS = ("", "7", "73", "173", "1739", "17393")
"""By length, which is all that the reading of a house number depends on."""
_Row = tuple[str | float | None, ...]
_NUMBER = SCHEMA.names().index("number")


def parse(addresses: pl.Series) -> pl.DataFrame:
    """One row of `SCHEMA` for each address, with nulls for what it does not say."""
    rows: list[_Row] = []
    streets: dict[str, int | None] = {}
    whole: dict[str, int] = {}
    positions, numbers = [], []
    for address in addresses.cast(pl.String).to_list():
        text = (address or "")[:LONGEST]
        position = number = None
        # Neighbours differ only in their number, so one reading serves them all.
        if found := _FIRST_NUMBER.match(text):
            before, number, after = found.groups()
            stand_in = _STAND_INS[len(number)]
            if (pattern := before + stand_in + after) not in streets:
                row = _row(pattern)
                is_shared = row[_NUMBER] == float(stand_in) and _is_once(stand_in, pattern)
                streets[pattern] = len(rows) if is_shared else None
                rows.append(row)
            position = streets[pattern]
        if position is None:
            number, position = None, whole.setdefault(text, len(rows))
            if position == len(rows):
                rows.append(_row(text))
        positions.append(position)
        numbers.append(number)
    return _frame(rows, positions, numbers)


def cleaned(addresses: pl.Series) -> pl.Series:
    """As written, but without care-of names, phone numbers and e-mail addresses."""
    texts = addresses.cast(pl.String).to_list()
    kept = {text: ",".join(_pieces((text or "")[:LONGEST])).strip() or None for text in set(texts)}
    return pl.Series(addresses.name, [kept[text] for text in texts], pl.String)


def _is_once(number: str, text: str) -> bool:
    plain = text if text.isascii() else address_suffixes.in_digits(_plain(text))
    return plain.count(number) == 1


def _frame(rows: list[_Row], positions: list[int], numbers: list[str | None]) -> pl.DataFrame:
    columns = list(zip(*rows, strict=True)) or [()] * len(SCHEMA)
    flat = {**SCHEMA, "localities": pl.String()}
    series = {n: pl.Series(n, c, flat[n]) for n, c in zip(flat, columns, strict=True)}
    series["localities"] = series["localities"].str.split(",")
    frame = pl.DataFrame(series)
    if positions != list(range(len(rows))):
        frame = frame[pl.Series(positions, dtype=pl.UInt32)]
    own = [
        rows[at][_NUMBER] if n is None else float(n)
        for at, n in zip(positions, numbers, strict=True)
    ]
    frame.replace_column(_NUMBER, pl.Series("number", own, pl.Float64))
    if frame["floor"].null_count() == len(frame):
        return frame
    # A town house's unit repeats its number, and says nothing of a floor.
    number, floor = pl.col("number"), pl.col("floor")
    repeats = (pl.col("unit").cast(pl.Float64, strict=False) == number) & (floor == number // 100)
    return frame.with_columns(floor=pl.when(repeats & (number > 99)).then(None).otherwise(floor))


_impersonal = lru_cache(maxsize=1 << 16)(address_people.removed)


def _pieces(text: str) -> list[str]:
    return [piece for piece in map(_impersonal, text.split(",")) if piece.strip()]


def _plain(text: str) -> str:
    if not text.isascii():
        # Folding would turn the sign of an ordinal into a letter.
        text = re.sub(r"(?i)\bn\.?[º°]|№", " no ", re.sub(r"\.?[ºª°]", "°", text))
        text = re.sub(r"[^\D0-9]", lambda digit: str(unicodedata.decimal(digit[0])), text)
        text = re.sub("[–—〜]", "-", text.replace("،", ",").replace("½", " 1/2"))
    return re.sub(r"[^\S\n]+", " ", fold(text).replace("~", "-"))


@lru_cache(maxsize=1 << 16)
def _parts(piece: str, position: int) -> list[Part]:
    """The position keeps equal pieces of one address from sharing their objects."""
    return [
        part
        for text in _SEPARATOR.split(_plain(piece).strip())
        for part in address_parts.read(text)
    ]


@lru_cache(maxsize=1 << 12)
def _implied_floor(unit: str) -> float | None:
    found = re.fullmatch(r"(?:\w+-|[a-z])?(\d\d?)\d\d[a-z]?|(\d\d?)[a-z]", unit)
    return float(found[1] or found[2]) if found else None


def _is_house(part: Part, is_first: bool) -> bool:
    """Whether its number is a house's though no word says 'street': not '75001 Paris' or 'Bray 2'."""
    if part.leads:
        return len(part.code or "") < 5 or (is_first and " " in (part.words or ""))
    return is_first and not part.code


def _street(parts: list[Part]) -> tuple[Part | None, Part | None, Part | None]:
    """The parts that give the street, the house number, and a numbered flat in a named building."""
    street = None
    is_first = True
    for part in parts:
        if part.words is None:
            continue
        if part.is_street and part.number is not None:
            is_flat = street and street.number is not None and not street.is_street
            if not street or is_flat or street.number is None:
                return part, part, street if is_flat else None  # '9 Mill House, 40 High St'
        elif not street and (part.is_street or (part.number and _is_house(part, is_first))):
            street = part
        is_first = False
    if street and street.number is not None:
        return street, street, None
    for at, part in enumerate(parts):
        follows = at and parts[at - 1] is street and part.leads and not part.code
        if part.number is not None and (follows or not (part.words or len(part.code or "") > 4)):
            beside = (p for p in (*parts[max(at - 1, 0) : at], *parts[at + 1 :]) if p.words)
            street = street or (None if part.code and at else next(beside, None))
            if street or len(parts) == 1:
                return street, part, None
    return street, None, None


def _row(text: str) -> _Row:
    pieces = _pieces(text)
    text = ",".join(pieces)
    street = house = flat = None
    if address_suffixes.is_east_asian(text) and address_parts.read(plain := _plain(text).strip()):
        parts = address_suffixes.read(plain)
        street = house = parts[0]
    else:
        parts = [part for at, piece in enumerate(pieces) for part in _parts(piece, at)]
        street, house, flat = _street(parts)
    block = unit = floor = name = postcode = None
    places: list[str] = []
    for part in parts:
        block, unit, postcode = block or part.block, unit or part.unit, postcode or part.postcode
        floor, name = part.floor if floor is None else floor, name or part.name
        if part is street:
            if part.kind in address_parts.terms("kinds_either"):
                places.reverse()
            continue
        if part is not house:
            postcode = postcode or part.code
            if part is flat or (part.number and house and not (part.words or part.code)):
                unit, name = unit or f"{part.number:.0f}{part.suffix or ''}", name or part.words
        if part.place and not (name and part.words == name) and part.place not in places[-1:]:
            places.append(part.place)
    floor = _implied_floor(unit) if floor is None and unit else floor
    key = (street.words, street.kind) if street else (None, None)
    number = (house.number, house.suffix) if house else (None, None)
    return (*key, *number, block, unit, floor, name, ",".join(places) or None, postcode)
