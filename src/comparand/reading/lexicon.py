"""The terms of every language in `words/`, and finding them in a text. `en.toml` gives the syntax."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from comparand.reading.headers import fold, stem

FOLDER = Path(__file__).with_name("words")
LONGEST_TERM = 12
"""In words, or in characters of an unspaced script."""
SHORTEST_PIECE = 3
SHORT_PIECES = ("id", "no", "sf", "dt", "yr", "is", "of")
_NOT_OF_A_TERM = re.compile(r"[^\w,*=/$€£#%]|_")


def languages() -> list[str]:
    """Their locale codes, English first."""
    return sorted(
        (path.stem for path in FOLDER.glob("*.toml")), key=lambda code: (code != "en", code)
    )


@cache
def _files() -> list[dict[str, dict[str, str]]]:
    return [tomllib.loads((FOLDER / f"{code}.toml").read_text("utf-8")) for code in languages()]


@cache
def lists(table: str) -> dict[str, str]:
    """One table of every language's file, with each of its lists joined to the others."""
    joined = defaultdict(list)
    for file in _files():
        for name, terms in file.get(table, {}).items():
            joined[name].append(terms)
    return {name: ",".join(parts) for name, parts in joined.items()}


def spellings(table: str) -> dict[str, list[str]]:
    """As `lists`, for terms that are matched just as they are written."""
    return {
        name: [term.strip() for term in terms.split(",") if term.strip()]
        for name, terms in lists(table).items()
    }


class Match(NamedTuple):
    start: int
    end: int
    """Counted in the letters of the words run together."""
    concepts: frozenset[str]


_Terms = dict[str, frozenset[str]]


@dataclass(frozen=True)
class Lexicon:
    whole: _Terms
    alone: _Terms
    starts: _Terms
    ends: _Terms

    @classmethod
    def of(cls, terms_by_concept: Mapping[str, str]) -> "Lexicon":
        lexicon = cls({}, {}, {}, {})
        for concept, terms in terms_by_concept.items():
            single = frozenset([concept])
            for term in filter(None, _NOT_OF_A_TERM.sub("", fold(terms)).split(",")):
                if term[0] == "=":
                    kind, term = lexicon.alone, term[1:]
                elif term[0] == "*":
                    kind, term = lexicon.ends, term.strip("*")
                elif term[-1] == "*":
                    kind, term = lexicon.starts, term[:-1]
                else:
                    kind = lexicon.whole
                kind[term] = kind[term] | single if term in kind else single
        return lexicon

    def matches(self, text: str, words: list[str]) -> list[Match]:
        """The terms in a text, given its words, but for those inside a longer one."""
        found = list(self._among(words))
        if concepts := self.alone.get(bare := stem(text)):
            start = max("".join(words).find(bare), 0)
            found.append(Match(start, start + len(bare), concepts))
        return [
            match
            for match in found
            if not any(
                start <= match.start and match.end <= end and end - start > match.end - match.start
                for start, end, _ in found
            )
        ]

    def _among(self, words: list[str]) -> Iterator[Match]:
        letters, edges = "".join(words), [0, *accumulate(map(len, words))]
        for first, start in enumerate(edges[:-1]):
            for last, end in enumerate(edges[first + 1 : first + 1 + LONGEST_TERM], first):
                if concepts := self.whole.get(letters[start:end]):
                    yield Match(start, end, concepts)
                if last - first > 2:
                    continue
                for cut in range(edges[last] + 1, end + 1):
                    if concepts := self.starts.get(letters[start:cut]):
                        yield Match(start, cut, concepts)
            end = edges[first + 1]
            for cut in range(start, end - 1):
                if concepts := self.ends.get(letters[cut:end]):
                    yield Match(cut, end, concepts)

    def split(self, word: str) -> list[str]:
        """A run-together word such as 'totalappraisedvalue' as its terms; any other as it is."""
        if not 4 < len(word) < 40 or word in self.whole:
            return [word]
        # By the end of each prefix: its fewest stray letters, its fewest pieces, and those pieces.
        best: list[tuple[int, int, list[str]]] = [(0, 0, [])]
        for end in range(1, len(word) + 1):
            stray, count, pieces = best[-1]
            ways = [(stray + 1, count, [*pieces, word[end - 1]])]
            for start, (stray, count, pieces) in enumerate(best):
                piece = word[start:end]
                is_term = piece in self.whole or piece in self.starts
                if piece in SHORT_PIECES or (is_term and len(piece) >= SHORTEST_PIECE):
                    ways.append((stray, count + 1, [*pieces, piece]))
            best.append(min(ways))
        stray, count, pieces = best[-1]
        return pieces if count > 1 and stray <= (2 if len(word) > 11 else 0) else [word]
