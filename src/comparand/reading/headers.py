"""Recognising a header, however it is spelt."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from comparand.errors import ComparandError, suggestion

NEAR_MISS = 0.86


@lru_cache(maxsize=8192)
def words(header: str) -> str:
    """'SalePrice (€)' becomes 'sale price €'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKD", header))
    bare = "".join(char for char in spaced if not unicodedata.combining(char)).casefold()
    return " ".join(re.findall(r"[^\W_]+|[/$€£#%]", bare))


def key(header: str) -> str:
    """What stays the same when a header's case, spacing or punctuation changes."""
    return words(header).replace(" ", "")


@lru_cache(maxsize=8192)
def stem(header: str) -> str:
    """The key without a unit in brackets or a currency."""
    bare = re.sub(r"[(\[（【].*?[)\]）】]", "", header)
    units = r"[/$€£#%]| (in )?(usd|eur|gbp|cad|aud|chf|m2|ft2|sqm|sqft|sq ft|sf)$"
    return re.sub(units, "", words(bare)).replace(" ", "") or key(header)


@dataclass(frozen=True)
class Synonyms:
    """The headers that mean one thing."""

    tiers: tuple[str, ...] = ()
    """Comma-separated names, the surest tier first."""
    hint: str | None = None
    """A pattern that a header in no tier may match instead."""
    unless: str | None = None
    """A pattern that rules out a hint or a near miss."""

    @cached_property
    def _ranks(self) -> dict[str, int]:
        tiers = reversed(list(enumerate(self.tiers)))
        return {key(name): rank for rank, tier in tiers for name in tier.split(",")}

    def rank(self, header: str, near_misses: bool = False) -> int | None:
        """Lower is surer; None is no match."""
        for form in (key(header), stem(header)):
            if form in self._ranks:
                return self._ranks[form]
        if self.unless and re.search(self.unless, words(header)):
            return None
        if near_misses and len(stem(header)) > 3 and self._is_near(stem(header)):
            return len(self.tiers)
        return len(self.tiers) + 1 if self.hint and re.search(self.hint, words(header)) else None

    def _is_near(self, form: str) -> bool:
        swapped = any(sorted(form) == sorted(name) and form[0] == name[0] for name in self._ranks)
        return swapped or bool(difflib.get_close_matches(form, self._ranks, 1, NEAR_MISS))

    def matches(self, header: str) -> bool:
        return self.rank(header) is not None

    def first(self, headers: Iterable[str]) -> str | None:
        """The surest of the headers that match."""
        ranks = {header: rank for header in headers if (rank := self.rank(header)) is not None}
        return min(ranks, key=ranks.__getitem__, default=None)


def lookup(name: str, headers: Iterable[str]) -> str | None:
    """The one header that is `name` in some spelling."""
    known = list(headers)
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
