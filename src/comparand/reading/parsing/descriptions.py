"""The words of a listing's description, without any that could carry a price, a person or a prejudice."""

import html
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, groupby, pairwise
from operator import add
from pathlib import Path
from typing import Any

import polars as pl

from comparand.reading.headers import fold

LONGEST = 20_000
"""In characters. The rest is cut off."""
LONGEST_WORD = 80
LONGEST_SENTENCE = 25
"""In words. A longer one may be a whole text with no punctuation."""
LONGEST_NAME = 6
"""In words, enough for two people."""
_UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_SPACED = rf"[^\W\d_{_UNSPACED}]"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0981-\u0dff"
_FULL_STOP, _COMMA, _PEOPLE = ".", ",", "!"
_PATTERNS = {
    "markup": r"(?s)<(script|style)\b.*?(?:</\1>|$)|<!--.*?(?:-->|$)|</?[a-z][^<>]*>",
    "link": r"(?a)(?<![\w.+-])[\w.+-]*(?:@\w|://|www\.|\.(?:com|net|org|info|co\.|io\b|ie\b|de/))[!-~]*",
    "token": rf"(?:[^\W_]|[{_MARKS}])+|[.!?;|,](?!\d)",
    "unspaced": "[\u0e00-\u0e7f\u3005\u3040-\u9fff]",
    "run": rf"[{_UNSPACED}]+",
    "gap": rf"(?<=[{_UNSPACED}])\s+(?=[{_UNSPACED}])",
    "figure": rf"[$€£¥฿]|(?<!{_SPACED}){_SPACED}*\d(?:{_SPACED}|[.,]?\d)*",
    "thai_letter": ".[\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]*",
}


def words(descriptions: pl.Series) -> pl.Series:
    """Each row's distinct words in order, in lower case. Null if it has none."""
    texts = descriptions.cast(pl.String).to_list()
    joined = {text: _joined(text) for text in set(texts) if text}
    return pl.Series(descriptions.name, [joined.get(t) for t in texts], pl.String).str.split(" ")


@cache
def _file() -> dict[str, Any]:
    path = Path(__file__).parents[1] / "text_words" / "descriptions.toml"
    return tomllib.loads(path.read_text("utf-8"))


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS.get(name) or _file()["unspaced"][name])


class _Terms:
    def __init__(self, lists: Iterable[str]) -> None:
        terms = fold(" ".join(lists)).split()
        self.whole = set(terms)
        self.starts = tuple(term[:-1] for term in terms if term[-1] == "*" != term[0])
        self.insides = [term.strip("*") for term in terms if term[0] == "*"]

    def __contains__(self, plain: str) -> bool:
        # Arabic writes 'and' and 'the' as part of the next word.
        forms = (plain, plain.removesuffix("s"), plain.removeprefix("و"), plain.removeprefix("ال"))
        return (
            not self.whole.isdisjoint(forms)
            or forms[2].startswith(self.starts)
            or any(inside in plain for inside in self.insides)
        )


class _Lists:
    def __init__(self) -> None:
        file, cues = _file(), _file()["cues"]
        self.pieces = set(fold(" ".join(file["number_pieces"].values())).split())
        self.numbers, self.protected = (
            _Terms(file[kind].values()) for kind in ("numbers", "protected")
        )
        self.innocent, self.negations = (
            set(file[name].split()) for name in ("innocent", "negations")
        )
        self.as_written = set(file["as_written"].split())
        self.titles = set(cues["titles"].split())
        self.shortened = self.titles | set(cues["currencies"].split())
        self.cues = set(cues["words"].split()) | self.titles
        self.pairs = {tuple(pair.split()) for pair in cues["pairs"].split(",")}
        self.triggers = self.cues | {first for first, _ in self.pairs} | {_PEOPLE}
        self.ends = set(cues["ends"].split())
        self.placeholders = {" ".join(text.split()) for text in file["placeholders"].split(",")}

    def is_number(self, word: str) -> bool:
        """Whether it is made of the pieces of numbers alone, as 'dreihundertfunfzig' is."""
        reached = [0]
        for end in range(2, len(word) + 1):
            reached += [end] * any(word[start:end] in self.pieces for start in reached)
        return reached[-1] == len(word)

    def drops(self, word: str) -> bool:
        if not 1 < len(word) <= LONGEST_WORD or any(map(str.isnumeric, word)):
            return True
        plain = fold(word)
        return (
            word in self.as_written
            or not self.pieces.isdisjoint((plain, plain.removesuffix("s")))
            or plain in self.numbers
            or plain in self.protected
            or (len(plain) > 5 and self.is_number(plain))
            or (word >= "\uac00" and bool(_pattern("korean_number").fullmatch(word)))
        )


_lists = cache(_Lists)


@lru_cache(maxsize=1 << 17)
def _tokens(chunk: str) -> tuple[str, ...]:
    """The words of some text without spaces, and the punctuation that would end a name."""
    lists, tokens, previous = _lists(), [], ""
    for token in _pattern("token").findall(_pattern("link").sub(" ", chunk)):
        if token in ".!?;|,":
            if token != "." or not (
                previous in lists.shortened or (len(previous) == 1 and previous.isalpha())
            ):
                tokens.append(_COMMA if token == "," else _FULL_STOP)
        elif token in lists.cues or not lists.drops(token):
            tokens.append(token)
        elif fold(token) in lists.protected and lists.innocent.isdisjoint(
            (token, token.removesuffix("s"))
        ):
            tokens.append(_PEOPLE)
        elif token in lists.ends:
            tokens.append(_FULL_STOP)
        previous = token
    return tuple(tokens)


def _impersonal(tokens: list[str]) -> Iterator[str]:
    """Without the clauses about people and the sentences that name one.

    Their other words would only stand for the dropped ones.
    """
    lists = _lists()
    for _, group in groupby(tokens, _FULL_STOP.__eq__):
        sentence = list(group)
        names = (lists.cues - lists.titles).intersection(sentence) or lists.pairs.intersection(
            pairwise(sentence)
        )
        if len(sentence) > LONGEST_SENTENCE or not names:
            for clause in (list(words) for _, words in groupby(sentence, _COMMA.__eq__)):
                if len(clause) > LONGEST_SENTENCE or _PEOPLE not in clause:
                    yield from (token for token in clause if token != _PEOPLE)


def _negated(tokens: list[str]) -> Iterator[str]:
    negations, stream = _lists().negations, iter(tokens)
    for token in stream:
        after = next(stream, "") if token in negations else ""
        yield f"{token}-{after}" if after.isalpha() else token


def _nameless(tokens: Iterable[str]) -> Iterator[str]:
    """Capitals are no guide, since many descriptions have only those or none."""
    lists, left, previous = _lists(), 0, ""
    for token in tokens:
        if token in lists.cues or (previous, token) in lists.pairs:
            left = LONGEST_NAME
        elif not left:
            yield token
        elif (
            token == _FULL_STOP or token in lists.ends or (token == _COMMA and left < LONGEST_NAME)
        ):
            left = 0
            yield token
        elif token != _COMMA:
            left -= 1
        previous = token


def _mixed_tokens(text: str) -> Iterator[str]:
    """With pairs of characters for the words of a script that has no spaces."""
    clauses = re.split(r"(?<=[。、!?;,])(?!\d)|(?<=\. )", text)
    text = "".join(
        c for c in clauses if len(c) > 2 * LONGEST_SENTENCE or not _pattern("protected").search(c)
    )
    text = _pattern("link").sub("/", text)
    # The text closes over a number, so that no pair shows where one stood.
    for name, filler in (("numbers", " "), ("figure", " "), ("gap", ""), ("numbers", "")):
        text = _pattern(name).sub(filler, text)
    text = _pattern("protected").sub("/", _pattern("names").sub("/", text))
    runs = _pattern("run").findall(text)
    for spaced, run in zip(_pattern("run").split(text), [*runs, ""], strict=True):
        yield from chain.from_iterable(map(_tokens, spaced.split()))
        letters = _pattern("thai_letter").findall(run) if run < "\u3000" else run
        yield from map(add, letters, letters[1:]) if len(letters) > 1 else letters


def _joined(text: str) -> str | None:
    text = text[:LONGEST]
    if "&" in text:
        # Exports often escape twice. A character's number is short, and Python refuses a long one.
        for _ in range(2):
            text = html.unescape(re.sub(r"&#\d{9,}", " ", text))
    if not text.isascii():
        text = re.sub("[\xad\u200b\u2060\ufeff™]", "", text).replace("İ", "i")
        text = unicodedata.normalize("NFKC", text)
    text = text.lower()
    if "<" in text:
        text = _pattern("markup").sub(" ", text)
    for word, pattern in _file()["in_context"].items():
        text = re.sub(pattern, " ", text) if word in text else text
    if not text.isascii() and _pattern("unspaced").search(text):
        tokens = list(_mixed_tokens(text))
    else:
        tokens = list(chain.from_iterable(map(_tokens, text.split())))
    if not _lists().triggers.isdisjoint(tokens):
        tokens = list(_nameless(_impersonal(tokens)))
    kept = dict.fromkeys(tokens if _lists().negations.isdisjoint(tokens) else _negated(tokens))
    kept.pop(_FULL_STOP, None)
    kept.pop(_COMMA, None)
    joined = " ".join(kept)
    return joined if joined and joined.replace("-", " ") not in _lists().placeholders else None
