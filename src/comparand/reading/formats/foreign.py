"""Saying what a file is when it is not a table, and what to do instead."""

import re
from collections.abc import Sequence

from comparand.errors import ComparandError
from comparand.messages import option

_EXPORT = "Export the table as CSV, xlsx or Parquet."
_ASK = "Ask its source for the table as CSV or xlsx, or copy the table into a spreadsheet."
_UNPACK = "Unpack it, and give the table that is inside."
_SIGNATURES = {
    rb"\s*%PDF-": ("a PDF", _ASK),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}|\0...ftyp(hei|avif|mif)": (
        "an image",
        _ASK,
    ),
    rb"\{\\rtf": ("a word processor's document", _ASK),
    rb"7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|\x1f\x8b|.{257}ustar[\0 ]": (
        "an archive",
        _UNPACK,
    ),
    rb"\0\x01\0\0Standard (Jet|ACE)": ("an Access database", _EXPORT),
    rb"ARROW1\0": ("an Arrow file", _EXPORT),
    rb"<stata_dta>|\$FL[23]@|\0{12}\xc2\xea\x81\x60": ("a Stata, SPSS or SAS file", _EXPORT),
    rb"\x03.[\x01-\x0c][\x01-\x1f].{8}\0\0": (
        "a dBase table",
        f"If it is part of a shapefile, give the .shp file. {_EXPORT}",
    ),
}
_CONTROLS = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]")
_UTF_16 = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")


def check_text(source: str, data: bytes, encoding: str | None) -> None:
    head = data[:4096]
    for signature, (kind, remedy) in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise ComparandError(f"{source} is {kind}, which cannot be read as a table. {remedy}")
    # UTF-16 is the one kind of text that is full of control bytes.
    if encoding or head.startswith(_UTF_16):
        return
    if len(_CONTROLS.findall(head)) > 2 + len(head) / 50 or head.count(0) > 0.6 * len(head):
        raise ComparandError(f"{source} is a binary file, not a table of text. {_EXPORT}")
    if head.count(0) > 0.3 * len(head):
        raise ComparandError(
            f"{source} is not plain text. If it is UTF-16, give {option('encoding', 'utf-16-le')}."
        )


def check_archive(source: str, members: Sequence[str]) -> None:
    """Refuse a zip file unless it may be a workbook."""
    folders = {name.partition("/")[0] for name in members}
    if "word" in folders:
        raise word_document(source)
    if "ppt" in folders:
        raise ComparandError(f"{source} is a PowerPoint file, not a table. {_ASK}")
    if folders.isdisjoint(("xl", "content.xml")):
        raise ComparandError(f"{source} is a zip archive with no shapefile in it. {_UNPACK}")


def word_document(source: str) -> ComparandError:
    return ComparandError(f"{source} is a Word document, not a table. {_ASK}")
