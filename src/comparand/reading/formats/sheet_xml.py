"""What an xlsx file says of its sheets that fastexcel does not tell, or tells too late."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

from comparand.errors import LimitError
from comparand.reading.formats import limits

BOOK = "xl/workbook.xml"
_CHUNK = 1 << 22
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})"')
# A cell that is only formatted has no value or inline string.
_FILLED = r'\br="[A-Z]{1,7}[0-9]{1,10}"[^<>]*>\s*<(\w+:)?(v|is|f)\b'


@dataclass(frozen=True)
class Part:
    member: str
    is_visible: bool


class Merge(NamedTuple):
    """Counted from 0, with both ends included."""

    top: int
    bottom: int
    left: int
    right: int


def parts(archive: zipfile.ZipFile) -> dict[str, Part]:
    """The sheets by name."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "").lstrip("/") for link in links}
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    found = {}
    for sheet in ElementTree.fromstring(archive.read(BOOK)).iterfind(".//{*}sheet"):
        link = next((value for name, value in sheet.items() if name.endswith("}id")), None)
        member = members.get("xl/" + targets.get(link, "").lower().removeprefix("xl/"))
        if member:
            found[sheet.get("name", "")] = Part(member, sheet.get("state", "visible") == "visible")
    return found


def check_size(archive: zipfile.ZipFile, part: Part, source: str) -> None:
    """A sheet is held as a full rectangle, so one stray far value can cost gigabytes."""
    with archive.open(part.member) as file:
        corner = _DIMENSION.search(file.read(4096))
    if corner:
        width, height = _column(corner[1].decode()) + 1, int(corner[2])
        if width <= limits.MOST_COLUMNS and width * height <= limits.MOST_SHEET_CELLS:
            return
    # The stated size counts formatted blanks, which cost nothing, so the values are measured.
    width = height = 0
    for chunk in _chunks(archive, part):
        cells = pl.Series([chunk.decode("latin-1")]).str.extract_all(_FILLED)[0]
        if len(cells):
            width = max(width, *(_column(x) + 1 for x in cells.str.extract("([A-Z]+)").unique()))
            height = max(height, int(cells.str.extract("([0-9]+)").cast(pl.Int64).max()))
        try:
            limits.check(source, width, limits.MOST_COLUMNS, "columns")
            limits.check(source, width * height, limits.MOST_SHEET_CELLS, "cells on one sheet")
        except LimitError as error:
            raise LimitError(
                f"{error} Look for a stray value: they reach column {width:,} and row {height:,}."
            ) from None


def merges(archive: zipfile.ZipFile, part: Part) -> list[Merge]:
    return [
        Merge(int(top) - 1, int(bottom) - 1, _column(left.decode()), _column(right.decode()))
        for chunk in _chunks(archive, part)
        if b"mergeCell" in chunk
        for left, top, right, bottom in _MERGE.findall(chunk)
    ]


def _chunks(archive: zipfile.ZipFile, part: Part) -> Iterator[bytes]:
    """The sheet's XML in pieces that overlap, so that no tag is lost at a cut."""
    with archive.open(part.member) as file:
        tail = b""
        while chunk := file.read(_CHUNK):
            yield tail + chunk
            tail = chunk[-512:]


def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1
