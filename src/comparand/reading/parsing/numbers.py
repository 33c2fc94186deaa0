"""Numbers as people write them."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import polars as pl

from comparand.reading import lexicon
from comparand.reading.parsing import cldr
from comparand.reading.parsing.units import COUNTS, MULTIPLES, UNITS, factor, squeezed

_CELLS = lexicon.spellings("cells")
MISSING_MARKS = (
    *("", "-", "--", "---", "–", "—", "?", ".", "na", "n/a", "n.a.", "n.a", "nan", "null", "nil"),
    *("<na>", "nat", "\\n", "#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"),
    *("n/d", "n.d.", "nc", "$-", "$ -", *_CELLS["missing"]),
)
# In a column of text these are real levels: a home with no veneer, or one in North Carolina.
REAL_LEVELS = ("nc", "nil")
WORDS = dict.fromkeys(_CELLS["yes"], 1.0) | dict.fromkeys(_CELLS["no"], 0.0) | {"studio": 0.0}
CURRENCY = r"[a-z]{0,3}[$¢-¥₠-₿]|\b(?:usd|eur|euros?|gbp|cad|aud|chf|cny|rmb|sgd|kr|zł)\b"
AGREED_SHARE = 0.02
"""Words round a number are the column's own if this share of its cells have them."""
AGREED_RATIO = 2.5
"""And if the numbers beside them are within this factor of the rest, so they hide no unknown unit."""

ASIDE = "(…)"
"""Among those words, it stands for anything in brackets after the number."""
FOREIGN = "¤"
"""Among them too, it marks a currency that is not the column's own. Such a cell cannot be read."""
_SAME_CURRENCY = {
    "usd": "$",
    "cad": "$",
    "aud": "$",
    "sgd": "$",
    "gbp": "£",
    "cny": "¥",
    "rmb": "¥",
}
_SAME_CURRENCY |= dict.fromkeys(("eur", "euro", "euros"), "€")
_ASIDE = r"^([^(]*\d[^(]*?) ?\(.*$"

# Japan's and Taiwan's eras, with the year before each one's first.
_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925, "民國": 1911, "民国": 1911}
_ERA_YEAR = re.compile(rf"({'|'.join(_ERAS)}) ?(\d+|元)")
_HUNDRED_MILLIONS = re.compile(r"(\d+)[亿億억] ?([\d,]+) ?(?:[万萬만]|$)")
# UTF-8 that was opened as Windows-1252 turns ₹ into â‚¹, whose last character would become a 1.
_MANGLED_SIGNS = r"â‚.|Â([£¥²\x{a0}])"
_DIGITS = r"\d(?:[\d.,' ’]*\d)?\.?|[.,]\d+"
_CELL = (
    rf"^(?<sign>[-+(]?) ?(?<digits>{_DIGITS})(?<exponent>e[-+]?\d+)?"
    rf"(?:(?: to | ?[–~] ?| - )(?<upper>{_DIGITS}))?(?<unit>[^\d)].*?)??\)?$"
)


def _well_formed(decimal: str) -> str:
    group = "[,' ’]" if decimal == "." else "[.' ’]"
    return rf"^(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})([{decimal}]\d*)?$"


def tidy(cells: pl.Series) -> pl.Series:
    """Lower case with plain digits and single spaces; null for a mark that means missing."""
    is_wide = (cells.str.len_bytes() != cells.str.len_chars()).any()
    text = _narrowed(cells) if is_wide else cells
    text = text.str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars(" '")
    return text.set(text.is_in([*MISSING_MARKS, "none"]), None)


def _narrowed(cells: pl.Series) -> pl.Series:
    text = cells.str.replace_all(_MANGLED_SIGNS, "$1").str.normalize("NFKC")
    text = text.str.replace("−", "-", literal=True)
    special = text.filter(text.str.contains(rf"{'|'.join(_ERAS)}|[亿億억] ?\d")).unique()
    return text.replace(special, list(map(_in_plain_digits, special))) if len(special) else text


def _in_plain_digits(cell: str) -> str:
    """平成10年 is 1998年, and 1億2000万 is 12000万."""
    cell = _ERA_YEAR.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), cell)
    return _HUNDRED_MILLIONS.sub(
        lambda sum_: (
            f"{int(sum_[1]) * 10_000 + int(sum_[2].replace(',', '') or 0)}"
            + ("만" if "억" in cell else "万")
        ),
        cell,
    )


def _pieces(text: pl.Series, words: Mapping[str, float] | None = None) -> pl.DataFrame:
    bare = text.str.replace_all(CURRENCY, "").str.strip_chars()
    if words:
        bare = bare.str.replace(_ASIDE, "$1") if ASIDE in words else bare
        is_agreed = _before(bare).is_in(list(words))
        bare = bare.str.replace(r"^\D+", "").zip_with(is_agreed, bare)
    pieces = bare.str.extract_groups(_CELL).struct.unnest()
    unit = pl.col("unit").fill_null("").str.replace_all(r"[ .]", "")
    is_money = text.str.contains(CURRENCY) | pieces.select((unit == "k").any()).item()
    return pieces.with_columns(
        after=pl.col("unit").fill_null(""),
        unit=pl.when(is_money & (unit == "m")).then(pl.lit("mn")).otherwise(unit),
    )


def _before(text: pl.Series) -> pl.Series:
    """The words ahead of the number, marked so that they differ from the same words after it."""
    return text.str.extract(r"^(\D*[^\d\s(+.,-]\D*)\d").str.replace_all(r"[ .]", "") + "…"


def parse(
    text: pl.Series, decimal: str, unit: str | None, words: Mapping[str, float] | None = None
) -> pl.Series:
    """Tidy text as numbers in the column's unit; null where a cell is no number.

    `words` may stand round a number, each with the factor that it means.
    """

    def magnitude(digits: pl.Expr, exponent: pl.Expr) -> pl.Expr:
        bare = digits.str.replace_all(rf"[^\d{decimal}]", "").str.replace(",", ".") + exponent
        return pl.when(digits.str.contains(_well_formed(decimal))).then(
            bare.cast(pl.Float64, strict=False)
        )

    pieces = _pieces(text, words)
    known = _factors(unit) | dict(words or {})
    factors = {"": 1.0} | {name: known[name] for name in pieces["unit"].unique() if name in known}
    lower = magnitude(pl.col("digits"), pl.col("exponent").fill_null(""))
    middle = (lower + magnitude(pl.col("upper"), pl.lit("")).fill_null(lower)) / 2
    negative = pl.col("sign").is_in(["-", "("]) | (pl.col("unit") == "-") & (decimal == ".")
    value = middle * pl.col("unit").replace_strict(factors, default=None)
    value = pl.when(value.is_finite()).then(pl.when(negative).then(-value).otherwise(value))
    numbers = pieces.select(value).to_series()
    if foreign := [word for word in words or () if word.startswith(FOREIGN)]:
        numbers = numbers.set((FOREIGN + _currencies(text)).is_in(foreign).fill_null(False), None)
    return numbers.fill_null(text.replace_strict(WORDS, default=None, return_dtype=pl.Float64))


@lru_cache
def _factors(unit: str | None) -> dict[str, float]:
    units = {name: by for name in UNITS if (by := factor(name, unit) if unit else 1.0)}
    return dict.fromkeys(COUNTS, 1.0) | MULTIPLES | units


def _with_any_words(text: pl.Series) -> pl.DataFrame:
    before = _before(text.str.replace_all(CURRENCY, "").str.strip_chars())
    pieces = _pieces(text, dict.fromkeys([ASIDE, *before.drop_nulls().unique()], 1.0))
    return pieces.with_columns(before=before, text=text).drop_nulls("digits")


def _leading(after: str, known: Mapping[str, object]) -> str | None:
    """The unit or multiple with which the words after a number start, as in 'm2 tomt'."""
    starts = (squeezed("".join(re.findall(r"/?[^ /]+", after)[:count])) for count in (3, 2, 1))
    return next((start for start in starts if start in known), None)


def usual_unit(text: pl.Series) -> str | None:
    units: Counter[str] = Counter()
    for unit, after, cells in _with_any_words(text).group_by("unit", "after").len().rows():
        if unit != "mn" and (found := _leading(after, UNITS)):
            units[found] += cells
    return max(sorted(units), key=units.__getitem__, default=None)


def may_be_numbers(trial: pl.Series) -> bool:
    """A quick test on a few cells, which spares addresses and codes the full one."""
    pieces = _pieces(trial)
    is_number = pieces["digits"].is_not_null() & pieces["unit"].is_in(list(_factors(None)))
    return bool((is_number | trial.is_in(list(WORDS))).sum() > len(trial) / 2)


def are_amounts(trial: pl.Series) -> bool:
    """Whether most cells are one number with a currency or a unit, whatever else is round it."""
    pieces = _with_any_words(trial)
    measured = [_leading(after, UNITS) for after in pieces["after"]]
    has_unit = pl.Series(
        [unit is not None and len(unit) > 1 for unit in measured], dtype=pl.Boolean
    )
    return bool((has_unit | pieces["text"].str.contains(CURRENCY)).sum() > len(trial) / 2)


def agreed_words(text: pl.Series, decimal: str, unit: str | None) -> dict[str, float]:
    """The words that a column's cells share round their numbers, as in '€ 300.000 kosten koper'."""
    pieces, known = _with_any_words(text), _factors(unit)
    fewest = max(AGREED_SHARE * len(pieces), min(2, len(pieces) / 2))
    words = {w: 1.0 for w, n in pieces["before"].drop_nulls().value_counts().rows() if n >= fewest}
    if text.str.contains(_ASIDE).sum() >= fewest:
        words[ASIDE] = 1.0
    doubtful = []
    unknown = pieces.filter(~pl.col("unit").is_in(list(known)))
    for word, after, cells in unknown.group_by("unit").agg(pl.first("after"), pl.len()).rows():
        if lead := _leading(after, known):
            words[word] = known[lead]
        elif lead := _leading(after, cldr.multiples()):
            words[word] = cldr.multiples()[lead]
        elif cells >= fewest and not _leading(after, UNITS) and not re.search(r"\d", word):
            words[word] = 1.0
            doubtful.append(word)
    if doubtful:
        sizes = pieces.select("unit", size=parse(pieces["text"], decimal, unit, words)).drop_nulls()
        groups = sizes.group_by("unit").agg(pl.median("size"), pl.len()).sort("len", "unit")
        for word, size, _ in groups.rows():
            usual = groups["size"][-1]
            if word in doubtful and not usual / AGREED_RATIO <= size <= usual * AGREED_RATIO:
                del words[word]
    has_own_word = pieces["unit"].is_in(doubtful).sum() > len(pieces) / 2
    return dict(sorted((words | _foreign(text, has_own_word)).items()))


def _currencies(text: pl.Series) -> pl.Series:
    return (
        text.str.extract(f"({CURRENCY})")
        .str.replace(r"^[a-z]+([$£€¥])", "$1")
        .replace(_SAME_CURRENCY)
    )


def _foreign(text: pl.Series, has_own_word: bool) -> dict[str, float]:
    """All but the commonest currency; or all, if most cells name one that has no sign here, as TL."""
    counts = Counter(_currencies(text).drop_nulls())
    ranked = sorted(counts, key=lambda sign: (-counts[sign], sign))
    is_other = has_own_word and counts.total() < len(text) / 2
    return {FOREIGN + sign: 1.0 for sign in ranked[not is_other :]}


def decimal_mark(text: pl.Series, worded: bool = False) -> str | None:
    """The mark that the cells prove: '1,5' and '1.234.567' prove a comma, '1,234' nothing."""
    digits = (_with_any_words(text) if worded else _pieces(text))["digits"].drop_nulls()
    point, comma = (digits.str.contains(_well_formed(mark)) for mark in ".,")
    for_point, for_comma = (point & ~comma).sum(), (comma & ~point).sum()
    if for_point != for_comma:
        return "." if for_point > for_comma else ","
    # Beside 896, 1.656 is more likely a larger number than a far smaller one.
    marked = digits.filter(digits.str.contains("[.,]"))
    bare = digits.filter(digits.str.contains(r"^\d+$") & (digits != "0"))
    if len(marked) and len(bare) >= 3 and (bare.str.len_chars() == 3).sum() >= 0.8 * len(bare):
        whole = marked.str.extract(r"^(\d+)").str.len_chars()
        if (whole == 1).sum() > len(marked) / 2:
            return "." if "," in marked[0] else ","
    return None


def open_example(text: pl.Series, marks: str = ".") -> str | None:
    """A cell such as 215.000, which is a thousand times larger under the other decimal mark."""
    pattern = re.compile(rf"\D*[1-9]\d{{0,2}}[{marks}]\d{{3}}\D*")
    return next((cell for cell in text if pattern.fullmatch(cell)), None)
