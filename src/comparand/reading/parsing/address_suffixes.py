"""Chinese, Japanese and Korean addresses, whose parts end in a word for their kind."""

import re
from functools import cache

from comparand.reading.parsing.address_parts import Part, label, word_file

_DIGITS = "〇一二三四五六七八九"
_LABEL = r"((?<![a-z\d])(?:[a-z]?\d{1,5}[a-z]?|[a-z]))"
_TEMPLATES = {
    "numeral": "[〇一二三四五六七八九十百]{{1,5}}(?={number}|{block}|{stairs}|{floor}|{unit}|丁目|[段巷弄])",
    "floor": r"(地下|지하|b)?(?<!\d)(\d{{1,3}}) ?(?:{floor})(?:之(\d+))?",
    "block": "第?{label} ?(?:{block})",
    "stairs": "{label} ?(?:{stairs})",
    "unit": "{label} ?(?:{unit})",
    "number": r"(?<!\d)\d{{1,6}}(?!\d| ?(?:{kind}|번길|[가条])|[로동])"
    r"(?:(?:-|{number}|[之の])\d{{1,6}})*(?:{number})?",
    "street": ".+(?:{kind})",
    "kind": "(?:{kind})$",
    "name": ".(?:{name})$",
    "province": "{province}",
    "place": "{place}",
    "korean_place": "{korean_place}",
}


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(_TEMPLATES[name].format(label=_LABEL, **word_file()["east_asian"]))


def is_east_asian(text: str) -> bool:
    """Going by its first letter."""
    first = None if text.isascii() else re.search(r"[^\W\d_]", text)
    return bool(first and "\u3040" <= first[0] <= "\ud7af")


def _numeral(found: re.Match[str]) -> str:
    total = digits = 0
    for sign in found[0]:
        if sign in _DIGITS:
            digits = 10 * digits + _DIGITS.index(sign)
        else:
            total, digits = total + (digits or 1) * (10 if sign == "十" else 100), 0
    return str(total + digits)


def in_digits(text: str) -> str:
    """'十五樓' becomes '15樓'."""
    return _pattern("numeral").sub(_numeral, text)


def _taken(pattern: re.Pattern[str], text: str) -> tuple[re.Match[str] | None, str]:
    found = pattern.search(text)
    return found, f"{text[: found.start()]} {text[found.end() :]}" if found else text


def _places(text: str) -> list[str]:
    """From the widest. The last may be what is left over."""
    chunks = text.split()
    is_korean = text[:1] >= "\uac00"
    if is_korean and len(chunks) > 1:
        return chunks
    places = []
    for chunk in chunks:
        found = _pattern("province").match(chunk)
        while found := found or _pattern("korean_place" if is_korean else "place").match(chunk):
            places.append(found[0])
            chunk, found = chunk[found.end() :], None
        places += [chunk] if chunk else []
    return places


def read(text: str) -> list[Part]:
    """Of a whole folded address: its street with every label, then its places from the finest."""
    text = in_digits(re.sub(r"(?<=\d)[ー−‐](?=\d)", "-", text).replace("臺", "台"))
    code, text = _taken(re.compile(r"^\W*(\d{3}-\d{4}|\d{3,6})|(?<![\d-])(\d{5,6})\W*$"), text)
    home = Part(postcode=code[1] or code[2] if code else None, is_street=True)
    text = re.sub(r"[^\w-]+|_", " ", text)
    block, text = _taken(_pattern("block"), text)
    stairs, text = _taken(_pattern("stairs"), text)
    unit, text = _taken(_pattern("unit"), text)
    floor, text = _taken(_pattern("floor"), text)
    home.block = "-".join(label(found[1]) for found in (block, stairs) if found) or None
    home.unit = label(unit[1]) if unit else None
    if floor:
        home.floor = float(floor[2]) * (-1 if floor[1] else 1)
        home.unit = home.unit or (floor[3] and f"{floor[2]}-{floor[3]}")
    number = _pattern("number").search(text)
    head, tail = (text[: number.start()], text[number.end() :]) if number else (text, "")
    numbers = re.findall(r"\d+", number[0]) if number else []
    places = _places(re.sub(r" (?=\d+(?:번?길|丁目|[段巷弄]))", "", head.strip()))
    if re.search("東京都|北海道|[都阪]府|[県町番\u3040-\u30ff]|丁目", text):
        _japanese(home, places, numbers)
    if len(places) > 1 and re.match(r"\d+(丁目|[巷弄])", places[-1]):
        places[-2:] = ["".join(places[-2:])]
    if not numbers and places and _pattern("name").search(places[-1]):
        tail = places.pop()
        if street := _pattern("street").match(tail):
            places.append(street[0])
            tail = tail[street.end() :]
    kind = _pattern("kind").search(places[-1]) if places else None
    if places and (kind or numbers):
        home.words, home.kind = places.pop(), kind[0] if kind else None
    if numbers:
        home.number, home.suffix = float(numbers[0]) or None, "-" if numbers[1:] else None
    if (door := re.search(r"(?<![a-z\d])\d{3,4}(?=号?\s*$)", tail)) and not home.unit:
        home.unit, tail = label(door[0]), tail[: door.start()]
    home.name = "".join(tail.split()).strip("-") or None
    if home.kind == "丁目" and home.words:
        places.append(re.sub(r"\d+丁目", "", home.words))
    return [home, *(Part(place=place) for place in reversed(places))]


def _japanese(home: Part, places: list[str], numbers: list[str]) -> None:
    """'3-4-5-502' is the district's third part, its fourth lot, a building on it, and a flat."""
    longest = (
        1 if len(numbers) == 2 else 2
    )  # '12-3' is more often a lot in a district without parts.
    if places and numbers and not places[-1].endswith("丁目") and len(numbers[0]) <= longest:
        places[-1] += f"{numbers.pop(0)}丁目"
    if numbers[2:]:
        home.unit = home.unit or label(numbers[2])
    if numbers[1:]:
        home.block = label(numbers[1])
    del numbers[1:]
