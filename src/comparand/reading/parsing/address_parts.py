"""What one part of an address says, between two commas, in a script that spaces its words."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from comparand.reading.headers import fold

_LETTER = r"[^\W_]|[\u0900-\u0eff]"  # `\w` leaves out the vowel signs of Indic scripts and Thai.
_TOKEN = re.compile(
    rf"(?:\b[a-z]-)?[a-z]?\d[^\W_]*°?(?: ?[-/]+ ?\d[^\W_]*|[-/]+[a-z]\b)*|#|(?:{_LETTER})+"
)
_GLUED = re.compile(r"(?<=[^\W\d]{2})(?=\d)(?<!\d..)|(?<=\d)(?=[^\W\d]{4})")
_SILENT = re.compile(
    r"\bs(?: ?/ ?n\b°?|(?:in|em) numero\b)|^ ?-\d+ ?$"  # No number
    r"|['’`]|\.0$|-(?=к?т\b|р\b)"  # Inside a word, as in 'пр-т', or from a spreadsheet
)
_NUMBER = re.compile(r"(\d{1,6})([^\W\d_]|bis|ter)?(?:([-/])(\w+)([-/]\w+)*)?")
_ORDINAL = re.compile(r"(\d{1,3})(?:st|nd|rd|th|°|er|ere|eme|e|o)")
_POSTCODE = re.compile(
    r"\b(?:[a-z]{1,2}\d[a-z\d]? ?\d(?!(?:st|nd|rd|th) )[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d"  # UK, Canada
    r"|[ac-y]\d[\dw] ?[ac-y][\dac-y](?:\d[\dac-y]|[ac-y]\d)|(?:cep )?\d{5}-\d{3}"  # Ireland, Brazil
    r"|\d{5}(?=-\d{4}$)|\d{4}-\d{3})\b(?:-\d{4}$)?"  # US, Portugal
)
_LEADING_POSTCODE = re.compile(r"(?:\d{4} ?(?!st)[a-z]{2}|\d{3} \d\d|\d\d-\d{3})(?= \D+$|$)")


@cache
def word_file() -> dict[str, Any]:
    path = Path(__file__).parents[1] / "text_words" / "addresses.toml"
    return tomllib.loads(path.read_text("utf-8"))


@cache
def terms(name: str) -> dict[str, str]:
    """From each spelling in a list to the one that stands for it."""
    meanings = (meaning.split() for meaning in fold(word_file()[name]).split(","))
    return {spelling: meaning[0] for meaning in meanings for spelling in meaning}


@cache
def _placeholders() -> frozenset[str]:
    return frozenset(
        " ".join(term.split()) for term in fold(word_file()["placeholders"]).split(",")
    )


@dataclass(slots=True)
class Part:
    """A run of words with its number, or labels. Which part is the street is decided later."""

    words: str | None = None
    kind: str | None = None
    number: float | None = None
    suffix: str | None = None
    block: str | None = None
    unit: str | None = None
    floor: float | None = None
    name: str | None = None
    postcode: str | None = None
    place: str | None = None
    """How it reads if it is not the street."""
    code: str | None = None
    """Its number as written, if that may be a postcode."""
    leads: bool = False
    """Whether the number comes before the words."""
    is_street: bool = False
    """Whether its kind alone shows it to be one."""


def label(text: str) -> str:
    """'0402' becomes '402', and '3-b' becomes '3b'."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<!\d)-|-(?!\d)|°", "", text)


def read(text: str) -> list[Part]:
    """Of folded text with single spaces."""
    text = _SILENT.sub("", text).strip()
    parts = []
    if found := _POSTCODE.search(text):
        code = found[0].removeprefix("cep")
        parts.append(Part(postcode=re.sub(r"-\d{4}$| ", "", code).upper()))
        text = f"{text[: found.start()]} {text[found.end() :]}".strip()
    tokens = [
        token if token.isalpha() else re.sub("-+", "-", token.replace(" ", ""))
        for token in _TOKEN.findall(_GLUED.sub(" ", text))
    ]
    if " ".join(tokens) in _placeholders():
        return parts
    if (found := _LEADING_POSTCODE.match(text)) and not _kind(tokens[1:], True):
        town = _key(_TOKEN.findall(text[found.end() :]))
        if found[0][-2:] not in terms("particles") and found[0][-2:] not in terms("directions"):
            return [Part(postcode=found[0].replace(" ", "").upper(), place=town)]
    start = at = 0
    is_inside = False  # Words after a leading label name the building, as in 'Flat 2 The Mill'.
    has_labels = "°" in text or not _label_words().isdisjoint(tokens)
    while has_labels and at < len(tokens):
        if labelled := _labelled(tokens, at):
            parts += [*_run(tokens[start:at], is_inside), labelled[0]]
            is_inside = is_inside or not at
            start = at = labelled[1]
        else:
            at += 1
    return parts + _run(tokens[start:], is_inside)


@cache
def _label_words() -> frozenset[str]:
    return frozenset("#").union(*map(terms, ("unit", "block", "floor", "ground", "sides")))


def _is_label(token: str) -> bool:
    if token.isalpha():
        is_word = token in terms("particles") or token in terms("kinds_after")
        return len(token) == 1 or (len(token) == 2 and not is_word)
    return any(map(str.isdigit, token))


def _storey(token: str) -> float | None:
    token = terms("abbreviations").get(token, token)
    if found := _ORDINAL.fullmatch(token):
        token = found[1]
    if token.isdecimal() and len(token) < 4 and int(token) < 200:
        return float(token)
    return 0.0 if token in terms("ground") else None


def _labelled(tokens: list[str], at: int) -> tuple[Part, int] | None:
    """The unit, block or floor that starts here, and where it ends."""
    word, end = tokens[at], at + 1
    if not (word == "#" or word in terms("unit") or word in terms("block")):
        return _floor(tokens, at)
    while end < len(tokens) - 1 and (tokens[end] == "#" or tokens[end] in terms("number")):
        end += 1
    if end == len(tokens) or not _is_label(value := tokens[end]):
        return None
    rest = tokens[end + 1 :]
    if len(rest) == 1 and len(rest[0]) == 1 and rest[0].isalpha() and value.isdigit():
        value, end = value + rest[0], end + 1
    has_street = not at and bool(rest) and rest[0].isalpha() and bool(_kind(rest, True))
    if word in terms("block"):
        # 'Blk 123 High St' gives the street's own number.
        is_number = has_street and len(value) > 1 and _NUMBER.fullmatch(value)
        return (Part(), end) if is_number else (Part(block=label(value)), end + 1)
    if word == "#":
        if at and tokens[0] in terms("kinds_before") and _run(tokens[:at])[0].number is None:
            return None  # 'Calle 45 # 12-34'
        if re.fullmatch(r"\d\d-\d+\w?", value) and (value[0] == "0" or not has_street):
            return Part(unit=label(value), floor=float(value[:2])), end + 1
    if has_street and (word == "#" or "/" in value):
        # '#12 High St' and 'Unit 2/46 High St' end with the street's own number.
        value, _, tokens[end] = value.replace("-", "/").rpartition("/")
        return Part(unit=label(value) or None), end
    return Part(unit=label(value)), end + 1


def _floor(tokens: list[str], at: int) -> tuple[Part, int] | None:
    """With the door that follows it, as in '3º izq'."""
    word, end = tokens[at], at + 1
    after = tokens[end] if end < len(tokens) else ""
    if word in terms("floor"):
        floor, end = _storey(after), end + 1
    elif after in terms("floor"):
        # In 'High St 5 floor 2' the 5 is the house's.
        is_next = word.isdigit() and end + 1 < len(tokens) and _storey(tokens[end + 1]) is not None
        floor, end = None if is_next else _storey(word), end + 1
    elif word[-1] == "°" or word in terms("ground") or (word.isdigit() and after in terms("sides")):
        is_alone = not at or tokens[at - 1][0].isdigit()
        is_last = (
            not after or after in terms("sides") or (_is_label(after) and not tokens[end + 1 :])
        )
        floor = _storey(word) if is_alone and is_last else None
    else:
        return None
    if floor is None:
        return None
    door = tokens[end] if end < len(tokens) else ""
    if door in terms("sides") or (_is_label(door) and len(door) < 3 and not tokens[end + 1 :]):
        unit = label(f"{floor:.0f}-{terms('sides').get(door, door)}")
        return Part(unit=unit, floor=floor), end + 1
    return Part(floor=floor), end


def _key(tokens: list[str], also: str = "abbreviations") -> str | None:
    short, first = terms("abbreviations"), terms(also)
    words = [first.get(token) or short.get(token, token) for token in tokens]
    words = [w if w.isalpha() or not (nth := _ORDINAL.fullmatch(w)) else nth[1] for w in words]
    return " ".join(words) or None


def _place(tokens: list[str]) -> str | None:
    fillers = terms("fillers")
    return _key([token for token in tokens if token not in fillers])


def _kind(tokens: list[str], is_numbered: bool) -> tuple[str, int, str] | None:
    """The kind of street, the token that gives it, and the list that it is from."""
    directions, before = terms("directions"), terms("kinds_before")
    start = int(len(tokens) > 2 and tokens[0] in directions)
    found = _kind_after(tokens, start, is_numbered)
    is_english = found and (is_numbered or tokens[-1] in terms("kinds_after"))
    if len(tokens) > start + 1 and not is_english:
        word = tokens[start]
        if kind := before.get(word) or terms("kinds_either").get(word):
            return terms("after_number").get(word, kind) if is_numbered else kind, start, "before"
    if found:
        return terms("kinds_after")[tokens[found]], found, "after"
    for at, word in enumerate(tokens):
        if at and (kind := terms("kinds_either").get(word)):
            return kind, at, "either"
        if word.endswith(_endings()):
            ending = next(ending for ending in _endings() if word.endswith(ending))
            has_number = at + 1 < len(tokens) and tokens[at + 1][0].isdigit()
            if (at or word != ending) and (has_number or ending not in terms("weak_kinds")):
                return terms("kinds_joined")[ending], at, ending
    last = len(tokens) - 1 - (len(tokens) > 2 and tokens[-1] in directions)
    if last > 0 and (kind := terms("weak_kinds").get(tokens[last])):
        return kind, last, "weak"
    return None


def _kind_after(tokens: list[str], start: int, is_numbered: bool) -> int | None:
    """Where a kind follows a name. 'St' may also be a saint, and 'CT' a state."""
    kinds = terms("kinds_after")
    for at in range(1, len(tokens)):
        if (word := tokens[at]) not in kinds:
            continue
        previous, following = tokens[at - 1], tokens[at + 1] if at + 1 < len(tokens) else ""
        is_first = at <= start or previous in terms("kinds_before")
        is_first = is_first or (previous in terms("particles") and previous != "the")
        is_named = following.isalpha() and following not in terms("directions")
        is_title = is_named and (is_first or word == "la")
        is_state = not is_numbered and len(word) == 2 and len(following) == 5 and not is_named
        if not (is_title or is_state or (following in kinds and following != "st")):
            return at
    return None


@cache
def _endings() -> tuple[str, ...]:
    return tuple(sorted(terms("kinds_joined"), key=len, reverse=True))


def _numbered(part: Part, tokens: list[str]) -> list[str]:
    """Gives the part the number that starts the tokens, and returns the others."""
    found = _NUMBER.fullmatch(tokens[0]) if tokens else None
    if not found:
        return tokens
    number, part.suffix, mark, other, _ = found.groups()
    rest = tokens[1:]
    if not mark:
        part.code = number if len(number) > 3 and int(number) and not part.suffix else None
    elif other.isalpha():
        part.suffix = other
    elif part.leads and (second := _NUMBER.fullmatch(other)):
        # No range is as long as the '307-8519' of a Canadian flat.
        if mark == "/" or int(second[1]) > int(number) + 100:
            part.unit, number, part.suffix = (
                label(number + (part.suffix or "")),
                *second.group(1, 2),
            )
        else:
            part.suffix = "-"
    elif mark == "/":
        part.unit = label(other)
    else:
        part.suffix = "-"
    if rest and not part.suffix:
        is_letter = len(rest[0]) == 1 and rest[0].isalpha() and not (part.leads and rest[1:])
        is_name = part.leads and len(rest) > 1 and rest[1] in terms("kinds_after") and not rest[3:]
        if is_letter or rest[0] == "1/2" or (rest[0] in terms("suffixes") and not is_name):
            part.suffix, rest = rest[0], rest[1:]
    part.number = float(number) or None
    return rest


def _run(tokens: list[str], is_inside: bool = False) -> list[Part]:
    """Words and numbers with no label among them."""
    marks = terms("number")
    tokens = [
        token
        for token, after in zip(tokens, [*tokens[1:], " "], strict=False)
        if not (token == "#" or (token in marks and after[0].isdigit()))
    ]
    if not tokens:
        return []
    if len(tokens) > 1 and tokens[0] in terms("names_before"):
        end = next((at for at, t in enumerate(tokens[:-2]) if at > 1 and t.isdigit()), len(tokens))
        return [Part(name=_key(tokens[1:end])), *_run(tokens[end:])]
    if len(tokens) > 2 and tokens[1] in terms("names_before") and tokens[0][0].isdigit():
        return _run(tokens[:1]) + _run(tokens[1:])
    part = Part(leads=len(tokens) > 1)
    words = _numbered(part, tokens)
    part.leads = part.leads and len(words) < len(tokens)
    if found := _kind(words, part.leads):
        if not part.leads and found[2] in ("after", "weak"):
            for at in range(1, found[1] - 1):
                if _NUMBER.fullmatch(tokens[at]) and tokens[at - 1] not in terms("directions"):
                    return _run(tokens[:at], True) + _run(tokens[at:])  # 'The Mill 36 High St'
        rest = _street(part, words, *found)
    else:
        numbers = (at for at, word in enumerate(words) if at and _NUMBER.fullmatch(word))
        at = next(numbers, len(words))
        rest = []
        if not part.leads and words and words[at - 1] not in terms("numbered_places"):
            words, rest = words[:at], _numbered(part, words[at:])
        part.words = _key(words, "directions" if part.leads else "abbreviations")
    keeps_number = part.number and words and not (part.code or part.leads or rest)
    part.place = part.words if found else _place(tokens if keeps_number else words)
    is_named = len(words) > 1 and words[-1] in terms("names_after")
    if is_named or (is_inside and not part.is_street and part.number is None):
        part.name = part.words
    return [part, *_run(rest)]


def _street(part: Part, words: list[str], kind: str, at: int, side: str) -> list[str]:
    """Gives the part its street, and the number after it. Returns what follows those."""
    directions, end = terms("directions"), at + 1
    if side == "before":
        # The first word is the name even if it is a number, as in 'Rua 7 de Setembro'.
        numbers = (i for i in range(at + 2, len(words)) if _NUMBER.fullmatch(words[i]))
        end = next(numbers, len(words))
        name = [word for word in words[at + 1 : end - 1] if word not in terms("particles")]
        keys = [_key(words[:at], "directions"), kind, _key([*name, words[end - 1]])]
    elif side == "either":
        keys = [kind, _key(words[:at])]
    else:
        stem = [words[at].removesuffix(side)] if side in terms("kinds_joined") else []
        name = [word for word in words[:at] + stem if word]
        if end < len(words) and len(words[end]) < 4 and words[end].isdigit():
            end += part.leads or kind in terms("numbered_kinds")
        elif end < len(words) and words[end] in directions:
            end += not words[end + 1 :] or len(words[end]) < 3 or words[end + 1].isdigit()
        keys = [_key(name, "directions"), kind, _key(words[at + 1 : end], "directions")]
    part.words, part.kind = " ".join(filter(None, keys)), kind
    part.is_street = side != "weak"
    return words[end:] if part.leads else _numbered(part, words[end:])
