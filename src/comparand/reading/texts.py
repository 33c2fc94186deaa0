"""An address or a description as one text, from the columns that hold it."""

from collections.abc import Sequence

import polars as pl

from comparand.errors import ComparandError
from comparand.layout import TEXTS
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.formats.raw import Raw
from comparand.reading.headers import lookup, require
from comparand.reading.parsing.labels import as_text

Texts = dict[str, list[str]]
"""By role, the headers that hold it, in the order in which they are put together."""
_BLANKS = ("", "NA", "N/A", "n/a", "null", "NULL", "None", "nan", "NaN", "-")


def name_of(parts: Sequence[str]) -> str:
    return ",".join(parts)


def listed(name: str, headers: Sequence[str]) -> list[str]:
    """The columns in 'number,street'. A header may have commas of its own."""
    pieces, parts = name.split(","), []
    while pieces:
        ends = range(len(pieces), 1, -1)
        end = next((end for end in ends if name_of(pieces[:end]) in headers), 1)
        parts.append(name_of(pieces[:end]).strip())
        del pieces[:end]
    return list(filter(None, parts))


def stated(role: str, name: str, raw: Raw, combined: dict[str, list[str]]) -> list[str]:
    """The headers that an option or a recipe names. It is an error if they cannot play the role."""
    headers = raw.cells.columns
    given = combined.get(name) or listed(name, headers)
    parts = list(dict.fromkeys(require(part, headers, raw.source) for part in given))
    for header in parts:
        if vocabulary.is_someones(header):
            raise ComparandError(
                f"{header!r} cannot be the {role}: it is not the home's own, but a person's or an "
                "office's. Rename the column if it holds something else."
            )
    cells = (as_text(raw.cells[header].drop_nulls().head(1000)) for header in parts)
    filled = [text for text in cells if len(text)]
    if filled and not any(text.str.contains(r"\pL").any() for text in filled):
        raise ComparandError(
            f"In {raw.source}, column {name!r} cannot be the {role}: it holds values such as "
            f"{filled[0][0]!r}. Name another with {option(role)}."
        )
    return parts


def among(parts: Sequence[str], headers: Sequence[str]) -> list[str]:
    """Those of the parts that a file has, in its own spelling."""
    return [header for part in parts if (header := lookup(part, headers))]


def can_stand(role: str, parts: Sequence[str]) -> bool:
    """A flat's number is no address without its street."""
    kinds = (vocabulary.address_part(header) for header in parts)
    return any(role != "address" or kind in (None, "address", "street") for kind in kinds)


def as_facts(cells: pl.DataFrame, texts: Texts) -> list[pl.Series]:
    """One column for each of `TEXTS`, all gaps where the file has none."""
    return [
        _text(role, [cells[header] for header in texts[role]]).alias(role)
        if texts.get(role)
        else pl.Series(role, dtype=pl.String).clear(len(cells))
        for role in TEXTS
    ]


def _text(role: str, columns: list[pl.Series]) -> pl.Series:
    parts = [_written(column) for column in columns]
    if len(parts) == 1:
        return parts[0]
    if role == "address":
        return _address(parts)
    whole = pl.concat_str(parts, separator="\n", ignore_nulls=True)
    return pl.select(whole.replace("", None)).to_series()


def _written(cells: pl.Series) -> pl.Series:
    text = as_text(cells).str.strip_chars()
    return text.set(text.is_in(_BLANKS).fill_null(False), None)


def _address(parts: list[pl.Series]) -> pl.Series:
    """As in '12A N Main St, Unit 4'."""
    kinds = [(vocabulary.address_part(part.name) or "").removeprefix("bare_") for part in parts]
    whole = pl.Series(dtype=pl.String).clear(len(parts[0])).fill_null("")
    follows_number = pl.lit(False)
    for kind, cells in zip(kinds, parts, strict=True):
        if kind in ("number", "unit"):
            # Exports pad these with zeros, write them as decimals, and put 0 for none.
            cells = cells.str.replace(r"^0*(\d+?)(\.0+)?$", "$1").replace("0", None)
        text, part = pl.lit(whole), pl.lit(cells)
        if kind == "unit":
            is_there = text.str.ends_with(" " + part) | text.str.ends_with("#" + part)
            says_what = part.str.contains(r"^(#|\pL{3})")
            part = pl.when(says_what).then(part).otherwise("Unit " + part)
            piece = pl.when(is_there | (text == "")).then(None).otherwise(", " + part)
        else:
            is_attached = follows_number & (kind == "letter") & part.str.contains(r"^\pL$")
            piece = pl.when(is_attached | (text == "")).then(part).otherwise(" " + part)
        whole = pl.select(text + piece.fill_null("")).to_series()
        follows_number = pl.lit(cells).is_not_null() & (kind == "number")
    return whole.replace("", None)
