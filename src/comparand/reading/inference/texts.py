"""Which columns hold a home's address and its description."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from statistics import median

import polars as pl

from comparand.reading import vocabulary
from comparand.reading.headers import words
from comparand.reading.inference.uses import is_row_number
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.labels import as_text, label_key

TRIAL_SIZE = 30
FEWEST_STREETS = 4
"""'Street' may only say whether it is paved."""
PHRASE, SENTENCE, LONGEST_ADDRESS = 3, 8, 14
"""In words."""
OF_THE_STREET = ("direction", "leading_type", "street", "street_type", "post_direction")
ORDER = ("number", "letter", *OF_THE_STREET, "unit")
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_]{2,}")
_FOR_MACHINES = re.compile(r"(https?://|www\.|\S+@\S+$|[\[{]\s*[\"'{\[]|\S{60,}$(?<=[!-~]))")
_FIGURE = re.compile(r"\d")
_FITS = {
    "number": re.compile(r".{0,8}\d"),
    "letter": re.compile(r".{1,6}$"),
    "direction": re.compile(r"(?i)([nsew]\.?){1,2}$|(north|south|east|west)"),
    "street_type": re.compile(r"\D{1,12}$"),
    "unit": re.compile(r".{1,3}$|.*\d"),
}
_FITS |= {"post_direction": _FITS["direction"], "leading_type": _FITS["street_type"]}
_NUMBER_SUFFIX = re.compile(r"(?i).$|\d|bis$|ter$")


def find_address(
    profile: Profile, headers: Sequence[str], unnamed: Iterable[str], of_sales: bool = True
) -> list[str]:
    """Of `headers`; those that are `unnamed` are judged by their values alone.

    A file of homes may have one row, so only sales must show that their cells vary.
    """
    kinds = {header: kind for header in headers if (kind := vocabulary.address_part(header))}

    def best(kind: str) -> str | None:
        fitting = (h for h in kinds if kinds[h] == kind and _names_places(profile, h, of_sales))
        return max(
            fitting,
            key=lambda h: (
                _mostly(_FIGURE.search, _trial(profile, h)),
                vocabulary.ADDRESS.prior(h),
            ),
            default=None,
        )

    whole, street = best("address"), best("street")
    seen = (h for h in unnamed if h not in kinds and _look_like_addresses(profile, h))
    found: list[str] = []
    # The first that has a house's number will do, and otherwise the first of all.
    for main in filter(None, chain([whole, street], seen)):
        parts = _with_parts(profile, main, kinds, of_sales)
        if _mostly(_FIGURE.search, _trial(profile, parts[0])):
            return parts
        found = found or parts
    return found


def _with_parts(profile: Profile, main: str, kinds: dict[str, str], of_sales: bool) -> list[str]:
    """The street or the address, with the parts that it lacks, in the order in which they are said."""
    beside = _run_of(main, profile.raw.cells.columns, kinds) if kinds.get(main) == "street" else []
    found = {"street": main}
    for header in sorted(kinds, key=lambda header: kinds[header].startswith("bare_")):
        kind, cells = kinds[header].removeprefix("bare_"), _trial(profile, header)
        if kind not in _FITS or (kind != kinds[header] and header not in beside):
            continue
        if kinds[header] == "bare_letter" and cells and not _mostly(_NUMBER_SUFFIX.match, cells):
            kind = "street_type"
        if (
            _mostly(_FITS[kind].match, cells)
            and not (of_sales and _is_something_else(profile.raw.cells[header], kinds[header]))
            and (kind == "unit" or not _is_within(profile, header, main))
        ):
            found.setdefault(kind, header)
    if "number" not in found:
        # An address that has its own number lacks at most the flat's.
        wanted = (*(OF_THE_STREET if kinds.get(main) == "street" else ["street"]), "unit")
        found = {kind: header for kind, header in found.items() if kind in wanted}
    return [found[kind] for kind in ORDER if kind in found]


def _run_of(main: str, headers: list[str], kinds: dict[str, str]) -> list[str]:
    """The parts that stand next to `main`, with no other column between."""
    first = last = headers.index(main)
    while first and headers[first - 1] in kinds:
        first -= 1
    while last + 1 < len(headers) and headers[last + 1] in kinds:
        last += 1
    return headers[first : last + 1]


def _is_something_else(cells: pl.Series, kind: str) -> bool:
    """'No' may count the rows, 'apt' say yes or no, and 'unit' name the areas' unit."""
    if kind == "unit":
        return cells.null_count() < len(cells) / 2 and cells.head(5000).drop_nulls().n_unique() <= 2
    return kind == "bare_number" and is_row_number(cells)


def _is_within(profile: Profile, part: str, main: str) -> bool:
    """Whether the main column says it already."""
    rows = pl.DataFrame([as_text(profile.rows[header]) for header in (part, main)]).drop_nulls()
    pairs = ((label_key(cell), text) for cell, text in rows.head(TRIAL_SIZE).rows())
    said = [f" {words(cell)} " in f" {words(text)} " for cell, text in pairs if cell]
    return sum(said) > 0.8 * len(said)


def _names_places(profile: Profile, header: str, of_sales: bool) -> bool:
    cells = _trial(profile, header)
    if not _mostly(_WORD.search, cells) or _mostly(_FOR_MACHINES.match, cells):
        return False
    is_numbered = _mostly(_FIGURE.search, cells) and _mostly(_has_street_word, cells)
    return not of_sales or is_numbered or profile.sample(header).n_unique() >= FEWEST_STREETS


def _look_like_addresses(profile: Profile, header: str) -> bool:
    cells = _trial(profile, header)
    if not cells or _length(cells) > LONGEST_ADDRESS or _mostly(_FOR_MACHINES.match, cells):
        return False
    streets = list(filter(_has_street_word, cells))
    # Without numbers, 'Park Place' and 'Oak Grove' may be estates, so nearly all must be streets.
    if not _mostly(_FIGURE.search, streets):
        return len(streets) > 0.9 * len(cells) and _length(cells) < SENTENCE
    # A sentence may name a street and a number too, but does not start or end with them.
    is_terse = _length(cells) < SENTENCE or _mostly(re.compile(r"#?\d+\w?[ ,-]|.*\d$").match, cells)
    return len(streets) > 0.6 * len(cells) and is_terse


def find_description(
    profile: Profile, headers: Sequence[str], free_text: Sequence[str]
) -> list[str]:
    """Of the sales' `headers`. `free_text` are those that are too long or varied to be categories."""

    def suits(header: str) -> bool:
        is_named = vocabulary.names_description(header)
        if not (is_named or (header in free_text and vocabulary.may_describe(header))):
            return False
        if not _is_about_homes(cells := _trial(profile, header)):
            return False
        length, sample = _length(cells), profile.sample(header)
        levels = sample.n_unique()
        if length < SENTENCE:
            is_varied = header in free_text or levels > max(len(sample) / 2, 20)
            return is_named and length >= PHRASE and is_varied
        is_varied = header in free_text or levels > min(len(sample) / 2, 100)
        return is_varied and (is_named or not _look_like_addresses(profile, header))

    return list(filter(suits, headers))


def find_homes_description(profile: Profile, headers: Sequence[str]) -> list[str]:
    """By the header alone, as far as the values allow."""
    named = {h: _trial(profile, h) for h in headers if vocabulary.names_description(h)}
    return [header for header, cells in named.items() if _is_about_homes(cells)]


def _is_about_homes(cells: list[str]) -> bool:
    """Not links, a deed's lots and blocks, or remarks on how the sale came about."""

    def is_legal(cell: str) -> bool:
        # A listing too may say 'lot 2 acres', but seldom twice so.
        return vocabulary.legal_references(cell[:100]) > (not cell.isupper())

    def is_about_the_sale(cell: str) -> bool:
        return "not_market" in vocabulary.label_concepts(cell[:100])

    if not _mostly(_WORD.search, cells) or _mostly(_FOR_MACHINES.match, cells):
        return False
    return not _mostly(is_legal, cells) and sum(map(is_about_the_sale, cells)) < 0.4 * len(cells)


def _trial(profile: Profile, header: str) -> list[str]:
    """A few cells from all through the column, as they are written."""
    cells = (cell.strip()[:400] for cell in profile.written(header))
    filled = [cell for cell in cells if len(cell) > 20 or label_key(cell)]
    return filled[:: 1 + len(filled) // TRIAL_SIZE]


def _has_street_word(cell: str) -> bool:
    return "street_word" in vocabulary.cell_concepts(cell[:100])


def _length(cells: list[str]) -> float:
    return median(len(_WORD.findall(cell)) for cell in cells)


def _mostly(test: Callable[[str], object], cells: list[str]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)
