"""Names of months, quarters and large numbers in every language of `words/`, from Unicode's CLDR."""

import re
from collections.abc import Iterable
from functools import cache

from babel import Locale

from comparand.reading import lexicon
from comparand.reading.headers import fold

_ENGLISH_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)


@cache
def _locales() -> list[Locale]:
    return [Locale.parse(code) for code in (*lexicon.languages(), "en_IN")]


@cache
def _months() -> list[tuple[str, int]]:
    informal = [
        (s, int(month)) for month, names in lexicon.spellings("months").items() for s in names
    ]
    return informal + [
        (fold(name).rstrip("."), month)
        for locale in _locales()
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for month, name in locale.months[context][width].items()
    ]


@cache
def month_number(name: str) -> int | None:
    """Of a month's name, or of its first three letters or more."""
    start = fold(name).rstrip(".")
    if len(start) < 3:
        return None
    # English needs no locale data, which takes a while to load.
    found = {month for month, full in enumerate(_ENGLISH_MONTHS, 1) if full.startswith(start)}
    found = found or {month for full, month in _months() if full == start}
    found = found or {month for full, month in _months() if full.startswith(start)}
    return found.pop() if len(found) == 1 else None


def month_numbers(names: Iterable[str | None]) -> dict[str, int]:
    return {name: month for name in set(names) if name and (month := month_number(name))}


@cache
def quarters() -> dict[str, int]:
    """In lower case, as in '3rd quarter' and '第3四半期'."""
    return {
        " ".join(name.lower().split()): quarter
        for locale in _locales()
        for width in ("wide", "abbreviated")
        for quarter, name in locale.quarters["format"][width].items()
        if len(name) > 2
    }


@cache
def multiples() -> dict[str, float]:
    """Such as 'млн', 'crore' and 'tỷ'. A word that two languages use differently is left out."""
    sizes: dict[str, set[float]] = {}
    for locale in _locales():
        for width in locale.compact_decimal_formats.values():
            for size, pattern in (pair for plural in width.values() for pair in plural.items()):
                if found := re.fullmatch(r"(0+)\s*([^\W\d]+)\W*", pattern.pattern):
                    word, scale = found[2].lower(), int(size) / 10 ** (len(found[1]) - 1)
                    if len(word) > 2 or not word.isascii():
                        sizes.setdefault(word, set()).add(scale)
    return {word: min(found) for word, found in sizes.items() if len(found) == 1}
