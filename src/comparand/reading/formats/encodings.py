"""The encoding of a text: one call to charset-normalizer, on the part that tells most."""

import codecs
import re

import charset_normalizer

from comparand.errors import ComparandError
from comparand.messages import option

CANDIDATES = ["utf_8", "utf_16", "cp1252", "gb18030", "cp949", "cp932", "cp950", "cp1251"]
"""Not cp1250 or cp1254: some Western European files would be taken for them."""
SAMPLE_BYTES = 2_000_000
WORD_BYTES = 20_000
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def detect(data: bytes, source: str) -> str:
    words, sample = (b"", data) if data.startswith(_MARKS) else _telling(data)
    # The words are judged, and the sample must decode. No mess is too much: a table is not prose.
    matches = charset_normalizer.from_bytes(
        words + sample, steps=1, chunk_size=len(words) or 512, cp_isolation=CANDIDATES, threshold=10
    )
    # Bytes are almost never valid UTF-8 by chance, however odd the text looks.
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if match is None:
        raise ComparandError(
            f"{source} is not text in an encoding that is recognised. Name its encoding, as in "
            f"{option('encoding', 'cp1250')}, or save it as CSV, xlsx or Parquet."
        )
    return match.encoding


def unknown(name: str) -> ComparandError:
    return ComparandError(f"{option('encoding', name)} is not a known text encoding.")


def _telling(data: bytes) -> tuple[bytes, bytes]:
    """Distinct cells with letters, and a stretch of the file, from where it stops being ASCII."""
    first = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
    if first is None:
        return b"", data[:WORD_BYTES]
    start = max(first.start() - 200, 0)
    cells = re.split(rb'[,;\t\r\n"]', _stretch(data, start, WORD_BYTES))
    words = (
        b"\n".join(dict.fromkeys(c for c in cells if re.search(rb"[A-Za-z\x80-\xff]", c))) + b"\n"
    )
    # A language is told only from some dozens of letters, which a table of figures may not have.
    return words * (1 + 512 // len(words)), _stretch(data, start, SAMPLE_BYTES)


def _stretch(data: bytes, start: int, size: int) -> bytes:
    """At least that many bytes, ending at one that no candidate has inside a character."""
    end = re.compile(rb"[\0-/]").search(data, start + size)
    return data[start : end.start() if end else None]
