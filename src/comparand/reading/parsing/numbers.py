"""Numbers as people write them."""

import re
from collections import Counter

import polars as pl

MISSING_MARKS = (
    *("", "-", "--", "---", "–", "—", "?", ".", "na", "n/a", "n.a.", "n.a", "nan", "null", "nil"),
    *("<na>", "nat", "\\n", "#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"),
    *("unknown", "not available", "missing", "tbd", "n/d", "n.d.", "nc", "k.a.", "inconnu"),
    *("暂无数据", "暂无", "未知", "不详", "$-", "$ -"),
)
# In a column of text these are real levels: a home with no veneer, or one in North Carolina.
REAL_LEVELS = ("nc", "nil")
WORDS = {
    **dict.fromkeys(("yes", "y", "true", "oui", "si", "sí", "ja", "vrai", "wahr", "有", "是"), 1.0),
    **dict.fromkeys(("no", "n", "false", "non", "nein", "faux", "falsch", "无", "否", "没有"), 0.0),
    "studio": 0.0,
}
_SQUARE_FOOT = 0.09290304
# Each unit's quantity, and its size in that quantity's base unit.
UNITS = {
    **dict.fromkeys(("m2", "m^2", "sqm", "qm", "平米", "平方米", "平"), ("area", 1.0)),
    **dict.fromkeys(("sqft", "sf", "ft2", "ft^2", "squarefeet"), ("area", _SQUARE_FOOT)),
    **dict.fromkeys(("acre", "acres", "ac"), ("area", 43_560 * _SQUARE_FOOT)),
    "ha": ("area", 10_000.0),
    **dict.fromkeys(("m", "米"), ("length", 1.0)),
    **dict.fromkeys(("km", "公里"), ("length", 1000.0)),
    **dict.fromkeys(("ft", "feet"), ("length", 0.3048)),
    **dict.fromkeys(("mi", "miles"), ("length", 1609.344)),
    "元": ("yuan", 1.0),
    **dict.fromkeys(("万", "万元"), ("yuan", 1e4)),
    **dict.fromkeys(("亿", "亿元"), ("yuan", 1e8)),
    **dict.fromkeys(
        ("monthly", "/month", "/mo", "permonth", "pcm", "/mois", "/月"), ("rate", 12.0)
    ),
    **dict.fromkeys(("yearly", "annually", "/year", "/yr", "peryear", "pa", "/an"), ("rate", 1.0)),
    "quarterly": ("rate", 4.0),
    **dict.fromkeys(("weekly", "/week", "pw"), ("rate", 52.0)),
}
MULTIPLES = {"k": 1e3, "thousand": 1e3, "mn": 1e6, "million": 1e6, "mio": 1e6, "bn": 1e9}
LABELS = (
    *("", "+", "%", "°", "年", "层", "室", "years", "year", "yrs", "ans", "kg", "-", ",-"),
    *("bd", "bds", "bed", "beds", "ba", "bath", "baths", "rooms", "pièces", "zimmer", "hab"),
    *("/平米", "元/平米", "元/平", "元/m2", "/m2", "/sqft", "/sqm"),
)
CURRENCY = r"[a-z]{0,3}[$€£¥₹₩]|\b(?:usd|eur|euros?|gbp|cad|aud|chf|cny|rmb|sgd|kr|zł)\b"

_DIGITS = r"\d(?:[\d.,' ’]*\d)?\.?|[.,]\d+"
_CELL = (
    rf"^(?<sign>[-+(]?) ?(?<digits>{_DIGITS})(?<exponent>e[-+]?\d+)?"
    rf"(?: to (?<upper>{_DIGITS}))?(?<unit>[^\d)].*?)??\)?$"
)


def _well_formed(decimal: str) -> str:
    group = "[,' ’]" if decimal == "." else "[.' ’]"
    return rf"^(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})([{decimal}]\d*)?$"


def tidy(cells: pl.Series) -> pl.Series:
    """Lower case with plain digits and single spaces; null for a mark that means missing."""
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
    text = text.str.strip_chars(" '").str.replace("−", "-", literal=True)
    return text.set(text.is_in([*MISSING_MARKS, "none"]), None)


def _pieces(text: pl.Series) -> pl.DataFrame:
    bare = text.str.replace_all(CURRENCY, "").str.strip_chars()
    pieces = bare.str.extract_groups(_CELL).struct.unnest()
    unit = pl.col("unit").fill_null("").str.replace_all(r"[ .]", "")
    is_money = text.str.contains(CURRENCY) | pieces.select((unit == "k").any()).item()
    return pieces.with_columns(
        unit=pl.when(is_money & (unit == "m")).then(pl.lit("mn")).otherwise(unit)
    )


def parse(text: pl.Series, decimal: str, unit: str | None) -> pl.Series:
    """Tidy text as numbers in the column's unit; null where a cell is no number."""

    def magnitude(digits: pl.Expr, exponent: pl.Expr) -> pl.Expr:
        bare = digits.str.replace_all(rf"[^\d{decimal}]", "").str.replace(",", ".") + exponent
        return pl.when(digits.str.contains(_well_formed(decimal))).then(
            bare.cast(pl.Float64, strict=False)
        )

    factors = dict.fromkeys(LABELS, 1.0) | MULTIPLES
    factors |= {name: by for name in UNITS if (by := factor(name, unit) if unit else 1.0)}
    lower = magnitude(pl.col("digits"), pl.col("exponent").fill_null(""))
    middle = (lower + magnitude(pl.col("upper"), pl.lit("")).fill_null(lower)) / 2
    negative = pl.col("sign").is_in(["-", "("]) | (pl.col("unit") == "-") & (decimal == ".")
    value = middle * pl.col("unit").replace_strict(factors, default=None)
    value = pl.when(value.is_finite()).then(pl.when(negative).then(-value).otherwise(value))
    numbers = _pieces(text).select(value).to_series()
    return numbers.fill_null(text.replace_strict(WORDS, default=None, return_dtype=pl.Float64))


def factor(unit: str, wanted: str) -> float | None:
    """What turns a number in one unit into the other. None if they measure different things."""
    (quantity, size), (wanted_quantity, wanted_size) = UNITS[unit], UNITS[wanted]
    return size / wanted_size if quantity == wanted_quantity else None


def usual_unit(text: pl.Series) -> str | None:
    units = Counter(unit for unit in _pieces(text)["unit"] if unit in UNITS)
    return max(sorted(units), key=units.__getitem__, default=None)


def decimal_mark(text: pl.Series) -> str | None:
    """The mark that the cells prove: '1,5' and '1.234.567' prove a comma, '1,234' nothing."""
    digits = _pieces(text)["digits"].drop_nulls()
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


def open_example(text: pl.Series) -> str | None:
    """A cell such as 215.000, which is a thousand times larger under a decimal comma."""
    return next((cell for cell in text if re.fullmatch(r"\D*[1-9]\d{0,2}\.\d{3}\D*", cell)), None)
