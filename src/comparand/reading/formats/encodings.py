"""The encoding of a text."""

import charset_normalizer
import numpy as np

from comparand.errors import ComparandError
from comparand.messages import option

CANDIDATES = ["utf_8", "utf_16", "cp1252", "gb18030", "cp950"]
"""With cp949, cp932, cp1250, cp1251 or cp1254 too, some Western and GBK files are taken for those."""
HEAD_BYTES = 100_000


def detect(data: bytes, source: str) -> str:
    telling = data[:HEAD_BYTES] if np.frombuffer(data, np.uint8).max(initial=0) < 128 else data
    # No mess is too much, as a table is not prose.
    matches = charset_normalizer.from_bytes(telling, cp_isolation=CANDIDATES, threshold=10)
    # Bytes are almost never valid UTF-8 by chance, however odd the text looks.
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if match is None:
        raise ComparandError(
            f"{source} is not text in UTF-8, UTF-16, Windows-1252, GBK or Big5. Name its encoding, "
            f"as in {option('encoding', 'cp949')}, or save it as CSV, xlsx or Parquet."
        )
    return match.encoding


def unknown(name: str) -> ComparandError:
    return ComparandError(f"{option('encoding', name)} is not a known text encoding.")
