"""Units of measure, under every spelling in `words/`."""

import unicodedata

from comparand.reading import lexicon

_SQUARE_FOOT = 0.09290304
_SIZES = {
    "area": {
        "m2": 1.0,
        "sqft": _SQUARE_FOOT,
        "sqyd": 9 * _SQUARE_FOOT,
        "tsubo": 400 / 121,
        "marla": 272.25 * _SQUARE_FOOT,
        "kanal": 5445 * _SQUARE_FOOT,
        "acre": 43_560 * _SQUARE_FOOT,
        "ha": 10_000.0,
    },
    "length": {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344},
    "money": {"yuan": 1.0, "wan": 1e4, "yi": 1e8},
    "rate": {"yearly": 1.0, "quarterly": 4.0, "monthly": 12.0, "weekly": 52.0},
}


def squeezed(unit: str) -> str:
    return unicodedata.normalize("NFKC", unit).lower().replace(" ", "").replace(".", "")


_SPELLINGS = lexicon.spellings("units")
UNITS = {
    squeezed(spelling): (quantity, size)
    for quantity, sizes in _SIZES.items()
    for name, size in sizes.items()
    for spelling in (name, *_SPELLINGS.get(name, ()))
}
"""Each spelling's quantity, and its size in that quantity's base unit."""
COUNTS = ("", "+", "%", "°", "-", ",-", *map(squeezed, _SPELLINGS["count"]))
"""What may follow a number and changes nothing."""
MULTIPLES = {
    squeezed(word): float(size)
    for size, words in lexicon.spellings("multiples").items()
    for word in words
}


def factor(unit: str, wanted: str) -> float | None:
    """What turns a number in one unit into the other. None if they measure different things."""
    (quantity, size), (wanted_quantity, wanted_size) = UNITS[unit], UNITS[wanted]
    return size / wanted_size if quantity == wanted_quantity else None
