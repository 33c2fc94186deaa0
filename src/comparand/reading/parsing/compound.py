"""Fields that hold several attributes in one cell, such as Lianjia's 3室2厅1厨2卫."""

import re
from dataclasses import dataclass

import polars as pl

from comparand.layout import Kind
from comparand.reading import vocabulary

CELL = pl.col("cell")
DIRECTIONS = {
    "东": "east",
    "南": "south",
    "西": "west",
    "北": "north",
    "东南": "south_east",
    "西南": "south_west",
    "东北": "north_east",
    "西北": "north_west",
}
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_LENDERS = {"provident fund": "公积金|组合", "bank": "行|金融|兴业|商贷|信用"}


@dataclass(frozen=True)
class Field:
    pattern: str
    """What the field's cells look like."""
    parts: dict[str, pl.Expr]
    """A part named with {} takes the header's name there."""
    sign: str | None = None
    """If given, some cell must match this too."""
    heading: vocabulary.Meaning | None = None
    """If given, the header must mean this."""


def _number(pattern: str) -> pl.Expr:
    return CELL.str.extract(pattern).str.replace(",", ".").cast(pl.Float64, strict=False)


def _chinese_number(text: pl.Expr) -> pl.Expr:
    def place(pattern: str, alone: int) -> pl.Expr:
        digit = text.str.extract(pattern).replace_strict({**_DIGITS, "": alone}, default=0)
        return digit.fill_null(0)

    digit = f"([{''.join(_DIGITS)}]?)"
    total = 100 * place(f"{digit}百", 1) + 10 * place(f"{digit}十", 1) + place(f"{digit}$", 0)
    return text.cast(pl.Float64, strict=False).fill_null(total)


def _lender() -> pl.Expr:
    signs = {"none": "^无", **_LENDERS, "other": ""}
    return pl.coalesce(
        pl.when(CELL.str.contains(sign)).then(pl.lit(k)) for k, sign in signs.items()
    )


def _flag(pattern: str) -> pl.Expr:
    return CELL.str.contains(pattern).cast(pl.Float64)


_POSTCODE = CELL.str.replace(" ", "").str.to_uppercase()
_households = _chinese_number(CELL.str.extract("梯(.+)户"))

_COUNT = rf"[\d十{''.join(_DIGITS)}]+"
_FLOOR, _OF = _number(r"^(\d+)"), _number(r"(\d+)\D*$")
_BAND = (
    pl.when(3 * _FLOOR <= _OF)
    .then(pl.lit("低楼层"))
    .when(3 * _FLOOR <= 2 * _OF)
    .then(pl.lit("中楼层"))
    .when(_FLOOR <= _OF)
    .then(pl.lit("高楼层"))
)
# Run together, 东南南 is south-east and south, and 南北 is south and north.
_FACES = CELL.str.extract_all("[东西][南北]|[东南西北]")
_DECIMAL = r"\d+(?:[.,]\d\d?)?"


def _count_of(room: str) -> pl.Expr:
    written = CELL.str.extract(f"({_COUNT}) ?[{room}]")
    return pl.when(written.is_not_null()).then(_chinese_number(written))


FIELDS = (
    Field(
        rf"^{_COUNT} ?(室|房间?|居室?)( ?{_COUNT} ?[厅廳厨廚卫衛])*$",
        {
            "bedrooms": _count_of("室房居"),
            "halls": _count_of("厅廳"),
            "kitchens": _count_of("厨廚"),
            "bathrooms": _count_of("卫衛"),
        },
    ),
    Field(
        r"^(\D+ ?[(/]共?\d+层\)?|[低中高]楼?层|[顶底]层|地下室|\d\d?[层楼]? ?[(/] ?共?\d\d?[层楼]?\)?)$",
        {
            "floor_band": CELL.str.extract(r"^(\D+?) ?(?:[(/]|$)").fill_null(_BAND),
            "storeys": _OF,
        },
        sign=r"^\D+\d+层",
    ),
    Field(
        r"^朝?[东南西北]([ ,、/]?[东南西北])*(向|朝向|通透)?$",
        {
            f"faces_{name}": _FACES.list.contains(sign).cast(pl.Float64)
            for sign, name in DIRECTIONS.items()
        },
    ),
    Field(
        r"^\d\d? ?(/|(out )?of|из|von|av) ?\d\d?$",
        {"{} number": _FLOOR, "{} of": _OF},
        heading=vocabulary.FLOOR,
    ),
    Field(
        r"^point ?\( ?-?[\d.]+ -?[\d.]+ ?\)$",
        {"{} longitude": _number(r"(-?[\d.]+) -?\d"), "{} latitude": _number(r"\d (-?[\d.]+)")},
    ),
    Field(
        r"^.+梯.+户$",
        {
            "lifts_per_household": pl.when(_households > 0).then(
                _chinese_number(CELL.str.extract("^(.+)梯")) / _households
            )
        },
    ),
    Field(r"^[有无]抵押", {"mortgaged": _flag("^有"), "lender": _lender()}),
    # Total, living and kitchen area, as Russian listings give them.
    Field(
        rf"^{_DECIMAL}( ?/ ?{_DECIMAL}){{0,2}}( ?[mм]2)?$",
        {"{} (total)": _number(f"^({_DECIMAL})")},
        sign="/",
        heading=vocabulary.ROLES["area"],
    ),
    # Dutch, Irish, American, Brazilian, Portuguese and Japanese postcodes.
    Field(
        r"^(\d{4} ?[a-z]{2}|[a-z]\d[\dw] ?[a-z\d]{4}|\d{5}|\d{3,5}-\d{3,4})$",
        {
            "{} prefix": CELL.str.extract(r"^([a-z]..|\d+)").str.to_uppercase(),
            "{} in full": _POSTCODE,
        },
        sign="[a-z-]",
        heading=vocabulary.POSTCODE,
    ),
    # British and Canadian postcodes, of which the whole is often too fine to repeat.
    Field(
        r"^([a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d)$",
        {
            "{} district": _POSTCODE.str.head(-3),
            "{} sector": pl.format("{} {}", _POSTCODE.str.head(-3), _POSTCODE.str.slice(-3, 1)),
            "{} unit": pl.format("{} {}", _POSTCODE.str.head(-3), _POSTCODE.str.tail(3)),
        },
    ),
    Field(
        rf"^{_DECIMAL}( ?\+ ?{_DECIMAL})?( ?m2)?$",
        {"{}": _number(f"^({_DECIMAL})"), "{} extra": _number(rf"\+ ?({_DECIMAL})").fill_null(0)},
        sign=r"\d ?\+ ?\d",
    ),
)
_BY_PART = {part: field for field in FIELDS for part in field.parts}


def may_fit(cells: list[str]) -> bool:
    """A quick test on some cells as they are written."""
    return any(
        re.match(field.pattern, cell.strip())
        for cell in cells[:6]
        if not cell.isascii()
        for field in FIELDS
    )


def recognise(sample: pl.Series) -> Field | None:
    """The field that most of a column's tidy cells belong to."""
    some = sample.gather_every(1 + len(sample) // 8).to_list()
    for field in FIELDS:
        is_likely = any(re.match(field.pattern, cell) for cell in some)
        if not is_likely or (field.heading and not field.heading.matches(sample.name)):
            continue
        if field.sign and not sample.str.contains(field.sign).any():
            continue
        if sample.str.contains(field.pattern).sum() > 0.7 * len(sample):
            return field
    return None


def kind(part: str) -> Kind:
    values = extract(pl.Series(dtype=pl.String), part)
    return "text" if values.dtype == pl.String else "number"


def fits(text: pl.Series, part: str) -> pl.Series:
    return text.str.contains(_BY_PART[part].pattern)


def extract(text: pl.Series, part: str) -> pl.Series:
    value = pl.when(fits(text, part)).then(_BY_PART[part].parts[part])
    return text.to_frame("cell").select(value).to_series()
