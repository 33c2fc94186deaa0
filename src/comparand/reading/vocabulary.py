"""What a header or a label means, composed of the concepts that `words/` names in each language."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property, lru_cache
from itertools import pairwise

from comparand.reading import lexicon
from comparand.reading.headers import fold, stem, unbracketed, words
from comparand.reading.lexicon import Lexicon, Match

NEAR_MISS = 0.85
_MISTYPED = ("price", "area", "date", "latitude", "longitude", "living")
_HEADER_UNITS = {
    **dict.fromkeys(("m2", "sqft", "sqyd", "tsubo"), ("area",)),
    **dict.fromkeys(("acre", "ha"), ("area", "lot")),
    **dict.fromkeys(("km", "mi"), ("attribute",)),
}
"""The units that a header may name, with what they say of the column."""
PLAIN = 0.7
"""What a header's prior gains when it has no word that is not understood."""


@cache
def _header_terms() -> Lexicon:
    terms = dict(lexicon.lists("headers"))
    for unit, concepts in _HEADER_UNITS.items():
        # 'AC' is more often air conditioning, and one character is part of many words.
        spellings = lexicon.spellings("units")[unit]
        clear = ",".join(s for s in spellings if len(s) > 2 or s in ("m2", "м2", "sf", "qm", "km"))
        for concept in (f"in {unit}", *concepts):
            terms[concept] = f"{terms.get(concept, '')},{clear}"
    return Lexicon.of(terms)


@cache
def _label_terms() -> Lexicon:
    return Lexicon.of(lexicon.lists("labels"))


@cache
def _text_terms(table: str) -> Lexicon:
    return Lexicon.of(lexicon.lists(table))


def _respelt(word: str) -> str:
    if len(word) < 3 or word in _header_terms().whole:
        return word
    alike = [known for known in _MISTYPED if known[0] == word[0]]
    swapped = [known for known in alike if sorted(known) == sorted(word)]
    return next(iter(swapped or difflib.get_close_matches(word, alike, 1, NEAR_MISS)), word)


@lru_cache(maxsize=8192)
def _read(header: str) -> tuple[str, list[Match]]:
    """The header's letters, and the terms among them."""
    terms = _header_terms()
    found = [piece for word in words(header[:200]).split() for piece in terms.split(_respelt(word))]
    return "".join(found), terms.matches(header, found)


@lru_cache(maxsize=8192)
def concepts(header: str) -> frozenset[str]:
    return frozenset().union(*(match.concepts for match in _read(header)[1])) - {"filler"}


def is_understood(header: str) -> bool:
    """Whether anything is known of what the header means."""
    return bool(concepts(header))


@lru_cache(maxsize=8192)
def _is_plain(header: str) -> bool:
    letters, matches = _read(unbracketed(header))
    covered = {place for start, end, _ in matches for place in range(start, end)}
    return len(covered) >= len(letters.strip("$€£"))


@dataclass(frozen=True)
class Meaning:
    """The headers that have all the concepts of any one sense, and none of `unless`."""

    senses: str | Mapping[str, float]
    """Comma-separated, or each with its prior. A sense's concepts are separated by spaces."""
    unless: str = ""

    @cached_property
    def _senses(self) -> list[tuple[frozenset[str], float]]:
        senses = self.senses
        priors = dict.fromkeys(senses.split(","), 1.0) if isinstance(senses, str) else senses
        return [(frozenset(sense.split()), prior) for sense, prior in priors.items()]

    def prior(self, header: str) -> float:
        """How strongly the header alone says so. 0 if not at all."""
        found = concepts(header)
        prior = max((prior for sense, prior in self._senses if sense <= found), default=0.0)
        if not prior or not found.isdisjoint(self.unless.split()):
            return 0.0
        return prior + PLAIN * _is_plain(header)

    def matches(self, header: str) -> bool:
        return self.prior(header) > 0

    def first(self, headers: Iterable[str]) -> str | None:
        """The surest of the headers that match."""
        return max(filter(self.matches, headers), key=self.prior, default=None)


_OTHER_MONEY = "estimate loan rent fee previous lot other_space"
_OTHER_DAY = "built renovated previous cancelled protected age"
_NO_MEASURE = "id code type date place"

ROLES = {
    "price": Meaning(
        {"sale price": 3, "sale amount": 2.5, "price": 2, "amount": 0.3},
        f"{_OTHER_MONEY} per unit_price area finances protected date year type code",
    ),
    "unit_price": Meaning(
        {"unit_price": 2, "price per area": 2, "amount per area": 1, "price area": 1},
        f"{_OTHER_MONEY} listing",
    ),
    "area": Meaning(
        {"living area": 2.5, "building area": 2.25, "area": 2, "inner_area": 1.5},
        f"lot other_space price amount per unit_price estimate rent fee {_NO_MEASURE}",
    ),
    "date": Meaning(
        {"sale date": 3, "date": 2, "sale period": 1.4, "sale month": 1.4, "period": 1, "month": 1},
        f"{_OTHER_DAY} estimate loan about_sale",
    ),
    "year": Meaning(
        {"sale year": 3, "year": 0.2}, f"{_OTHER_DAY} estimate record building attribute loan fee"
    ),
    "month": Meaning({"sale month": 3, "month": 1}, f"{_OTHER_DAY} per"),
    "day": Meaning({"sale day": 3, "day": 1, "sale date": 1}, f"{_OTHER_DAY} about_sale"),
    "latitude": Meaning({"latitude": 3, "northing": 2, "y": 1}),
    "longitude": Meaning({"longitude": 3, "easting": 2, "x": 1}),
    "id": Meaning(
        {"parcel": 3, "case id": 1.8, "case": 1.5, "id": 0.5},
        "deed sale previous area amount price rooms bedrooms bathrooms dwellings card person address "
        "postcode place block floor type use date attribute other_space",
    ),
}
SIDE_EVENT = Meaning("listing, record")
"""Of a price or a date: it is not the sale's own, though it may be the best there is."""

BEDROOMS = Meaning("bedrooms", "area")
BATHROOMS = Meaning("bathrooms", "area other_space")
ROOMS = Meaning("rooms, bedrooms, bathrooms", "area price")
YEAR_BUILT = Meaning("built year", "renovated estimate")
LOT = Meaning({"lot area": 2, "lot": 0.2}, f"price amount estimate use attribute {_NO_MEASURE}")
SIZE = Meaning(
    "area, inner_area, other_space", f"price amount rooms bathrooms attribute {_NO_MEASURE}"
)
INNER_AREA = Meaning("inner_area")
DWELLINGS = Meaning("dwellings")
FLOOR = Meaning("floor")
MEASURE = Meaning("price, unit_price, amount, area, inner_area, fee, rent", _NO_MEASURE)
RENT = Meaning("rent")
RUNNING_COST = Meaning("rent, fee")
VALUE = Meaning({"estimate": 1, "amount": 0.5}, "sale price lot building date year loan")
POSTCODE = Meaning("postcode", "person")
PLACE = Meaning(
    "postcode, place, block", "area attribute rooms dwellings price amount latitude longitude"
)
BLOCK = Meaning("block", "type use area year attribute")
NUMBERED = Meaning("code, id, place, block, postcode, type, use", "rooms bedrooms bathrooms area")
ADDRESS = Meaning("address", "postcode place type")
TITLE = Meaning("title")
PERSON = Meaning("person", "occupancy type")
OCCUPANCY = Meaning("occupancy, status")
LAST_TRADE = Meaning("previous")
NOT_A_PARCEL_ID = Meaning("case, loan, listing")
DEED = Meaning({"deed": 2, "sale id": 1}, "type code date sale_kind validity")
CARD = Meaning("card", "finances")
HOME_TYPE = Meaning("use", "not_its_use other_space sale")
_NOT_ITS_USE = Meaning("not_its_use, other_space, address, title, remarks, person")
_OF_ITS_PLACE = Meaning("place, block, area", "type use")
VALIDITY = Meaning("validity", "invalidity built area address")
INVALIDITY = Meaning("invalidity, cancelled")
SALE_KIND = Meaning(
    "sale_kind, sale type, sale code, deed type, deed code, deed id, deed", "date price area use"
)
STATUS = Meaning("status", "occupancy protected built renovated attribute")
SHARE = Meaning("share", "lot area")
PURPOSE = Meaning("purpose")
REMARKS = Meaning("remarks")
SAME_ATTRIBUTE = (BEDROOMS, BATHROOMS, YEAR_BUILT, LOT, POSTCODE, HOME_TYPE)
"""A homes file may call one of these otherwise than the sales did."""
_LESSER_PARTS = (
    "unit", "letter", "number", "post_direction", "direction", "street_type", "leading_type",
    "bare_number", "bare_letter", "bare_direction",
)  # fmt: skip
_NO_ADDRESS = ("postcode", "place", "type", "id", "area", "attribute", "not_its_use", "date")
_OF_A_DESCRIPTION = {"type", "title", "remarks", "listing", "case", "building"}


def may_say_use(header: str) -> bool:
    """Whether 'commercial' under this header could be the row itself, and not its zone or its view."""
    return not (_NOT_ITS_USE.matches(header) or _OF_ITS_PLACE.matches(header))


def names_codes(header: str) -> bool:
    """Whether whole numbers under this header only label a place or a kind of building."""
    is_labelled = not concepts(header).isdisjoint(("id", "code"))
    if PLACE.matches(header):
        return is_labelled or _is_plain(header) or POSTCODE.matches(header)
    return is_labelled and HOME_TYPE.matches(header)


@lru_cache(maxsize=8192)
def _text_concepts(header: str) -> frozenset[str]:
    terms = _text_terms("texts")
    found = [piece for word in words(header[:200]).split() for piece in terms.split(word)]
    return frozenset().union(*(match.concepts for match in terms.matches(header, found)))


def says_nothing(header: str) -> bool:
    """Whether only the values can tell what text stands under it."""
    found = _text_concepts(header)
    return "vague" in found or not (found or is_understood(header))


def is_someones(header: str) -> bool:
    """Whether text under this header is a person's or an office's, and not the home's own."""
    is_personal = not concepts(header).isdisjoint(("person", "protected", "finances"))
    return is_personal or "not_the_homes" in _text_concepts(header)


@lru_cache(maxsize=8192)
def address_part(header: str) -> str | None:
    """Which part of an address the header names, as `words/en.toml` lists them; 'address' for all."""
    found = _text_concepts(header)
    if is_someones(header) or not concepts(header).isdisjoint(("code", "previous", "other_space")):
        return None
    if part := next((part for part in _LESSER_PARTS if part in found), None):
        return part
    if not concepts(header).isdisjoint(_NO_ADDRESS):
        return None
    if "street" in found:
        return "street"
    return "address" if "address" in found or ADDRESS.matches(header) else None


def may_describe(header: str) -> bool:
    """Whether nothing in the header speaks against free text about the home."""
    is_other = is_someones(header) or "not_a_description" in _text_concepts(header)
    return not is_other and concepts(header) <= _OF_A_DESCRIPTION


def names_description(header: str) -> bool:
    return "description" in _text_concepts(header) and may_describe(header)


def cell_concepts(cell: str) -> frozenset[str]:
    found = _text_terms("text_cells").matches(cell, words(cell).split())
    return frozenset().union(*(match.concepts for match in found))


def legal_references(cell: str) -> int:
    """How many lots, blocks and the like it names by number, as in 'LOT 5 BLK 2'."""
    terms = _text_terms("text_cells").whole
    pairs = pairwise(words(cell).split())
    return sum("legal_word" in terms.get(word, ()) and after.isdigit() for word, after in pairs)


def unit_in(header: str) -> str | None:
    """The unit that a header names, unless it is that of a rate."""
    found = concepts(header)
    if found & {"per", "unit_price"}:
        return None
    last = words(header).rpartition(" ")[2]
    for unit, spellings in _short_units().items():
        is_last = last in spellings and (unit != "acre" or "lot" in found)
        if f"in {unit}" in found or is_last:
            return unit
    return None


@cache
def _short_units() -> dict[str, set[str]]:
    return {unit: set(map(fold, lexicon.spellings("units")[unit])) for unit in _HEADER_UNITS}


def without_unit(header: str) -> str:
    """'sqft_lot' and 'Lot size (m²)' both become 'lot'."""
    letters, matches = _read(header)
    units = {f"in {unit}" for unit in _HEADER_UNITS}
    spare = {
        place
        for start, end, found in matches
        if found & units or found <= {"area", "filler"}
        for place in range(start, end)
    }
    bare = "".join(letter for place, letter in enumerate(letters) if place not in spare)
    return bare.removesuffix(unit_in(header) or "")


class Property(Enum):
    """What a label says that a row is."""

    HOME = "a home"
    LAND = "land"
    ANNEX = "parking or storage"
    BUSINESS = "business premises"
    BLOCK = "a whole block of flats, or a flat in one"
    HOME_OR_ANNEX = "a home with a garage, or a home's garage"


_CLAUSES = re.compile(r"[,;/+()（）、，:|]| - ")


@lru_cache(maxsize=8192)
def label_concepts(label: str) -> frozenset[str]:
    return frozenset().union(*(m.concepts for m in _label_matches(label[:200])))


def _label_matches(label: str) -> list[Match]:
    return _label_terms().matches(label, words(label).split())


@lru_cache(maxsize=4096)
def property_named(label: str) -> Property | None:
    """A label names a home if any of its clauses names a home and nothing else."""
    whole = label_concepts(label)
    if not whole & {"land", "annex", "business"}:
        if "block" in whole:
            return Property.BLOCK
        return Property.HOME if whole & {"home", "residential"} else None
    clauses = [_leading_concepts(clause) for clause in _CLAUSES.split(label[:200])]
    if any(found & {"home", "land", "annex", "business"} == {"home"} for found in clauses):
        return Property.HOME
    if "land" in whole:
        return Property.LAND
    if "business" in whole:
        return Property.BUSINESS
    if "with" in whole:
        return None
    return Property.HOME_OR_ANNEX if "home" in whole else Property.ANNEX


def _leading_concepts(clause: str) -> frozenset[str]:
    """Those before any 'with'."""
    matches = _label_matches(clause)
    end = min((match.start for match in matches if "with" in match.concepts), default=len(clause))
    return frozenset().union(*(match.concepts for match in matches if match.start < end))


def is_no_home(label: str) -> bool:
    return property_named(label) in (Property.LAND, Property.ANNEX, Property.BUSINESS)


def is_plainly_land(label: str) -> bool:
    """So plain that it holds in a column of any name, where 'vacant' or 'lot' alone would not."""
    is_phrase = len(label) < 45 and stem(label) not in _label_terms().alone
    return is_phrase and label_concepts(label) - {"residential"} == {"land"} and "." not in label
