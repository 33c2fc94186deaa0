"""Recognising a header, however it is spelt."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from comparand.errors import ComparandError, suggestion

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Kana, Han and Hangul, in which each character stands as a word."""
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+|\d+|[/$€£#%]")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u065f]")
_LETTERS = {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "ı": "i", "ð": "d", "þ": "th", "đ": "d"}
_BRACKETS = re.compile(r"[(\[（【].*?[)\]）】]")


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    for letter, plain in _LETTERS.items():
        bare = bare.replace(letter, plain)
    return unicodedata.normalize("NFC", bare)


@lru_cache(maxsize=8192)
def words(header: str) -> str:
    """'SalePrice (€)' becomes 'sale price €'."""
    return " ".join(_WORD.findall(fold(_CAMEL.sub(" ", header))))


def key(header: str) -> str:
    """What stays the same when a header's case, spacing or punctuation changes."""
    return words(header).replace(" ", "")


def unbracketed(header: str) -> str:
    return _BRACKETS.sub(" ", header)


@lru_cache(maxsize=8192)
def stem(header: str) -> str:
    """The key without a unit in brackets or a currency."""
    units = r"[/$€£#%]| (in )?(usd|eur|gbp|cad|aud|chf|m 2|ft 2|sqm|sqft|sq ft|sf)$"
    return re.sub(units, "", words(unbracketed(header))).replace(" ", "") or key(header)


@dataclass(frozen=True)
class Synonyms:
    """Whole headers that mean one thing, the surest first."""

    names: tuple[str, ...]

    def first(self, headers: Iterable[str]) -> str | None:
        spellings = [({key(header), stem(header)}, header) for header in headers]
        return next(
            (h for name in self.names for forms, h in spellings if key(name) in forms), None
        )


def lookup(name: str, headers: Iterable[str]) -> str | None:
    """The one header that is `name` in some spelling."""
    known = dict.fromkeys(headers)
    if name in known:
        return name
    for form in (key, stem):
        alike = [header for header in known if form(header) == form(name)]
        if len(alike) == 1:
            return alike[0]
    return None


def require(name: str, headers: Iterable[str], source: str) -> str:
    known = list(headers)
    if found := lookup(name, known):
        return found
    raise ComparandError(f"{source} has no column {name!r}. {suggestion(name, known)}")
