"""Finding the table in a grid of cells: its header, and which lines are data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from comparand.errors import ComparandError
from comparand.messages import option
from comparand.reading import lexicon, vocabulary
from comparand.reading.formats.delimited import OVERFLOW
from comparand.reading.parsing import numbers, units
from comparand.reading.publisher import publishers

SEARCHED_ROWS = 60
UNNAMED = "unnamed "
_TOTAL = (
    rf"(?i)^({'|'.join(map(re.escape, lexicon.spellings('cells')['total']))})( of .*| \(.*\))?:?$"
)
_SENTENCE = re.compile(r"^(#\D|```)|: |(\S+\s+){4}")
_VALUE = re.compile(r"[-+($€£¥ ]*\d[\d\W]*(t[\d:.+z-]+)?", re.IGNORECASE)


def find_table(
    grid: pl.DataFrame, source: str, columns: Sequence[str]
) -> tuple[pl.DataFrame, pl.Series, int]:
    """The data rows under their headers, which of them overflow, and how many lines were not data."""
    overflow = grid.get_column(OVERFLOW, default=pl.repeat(False, len(grid), eager=True))
    grid = grid.drop(OVERFLOW, strict=False)
    top = [[(cell or "").strip() for cell in row] for row in grid.head(SEARCHED_ROWS).iter_rows()]
    if not any(map(any, top)):
        raise ComparandError(f"{source} is empty. It needs a header and a row for each home.")
    start, headers = _given(top, columns, source) if columns else _header(top, source)
    table = grid[start:].rename(dict(zip(grid.columns, distinct(headers), strict=True)))
    blank, remark = _other_lines(table, headers)
    unused = [
        name
        for name, header in zip(table.columns, headers, strict=True)
        if not header and not (table[name].str.strip_chars().filter(~remark) != "").any()
    ]
    is_data = ~(blank | remark)
    if not is_data.all():
        return (
            table.drop(unused).filter(is_data),
            overflow[start:].filter(is_data),
            int(remark.sum()),
        )
    return table.drop(unused), overflow[start:], 0


def distinct(headers: Sequence[str]) -> list[str]:
    """Headers on one line each, with the blank and the repeated ones told apart."""
    taken: dict[str, None] = {}
    for place, header in enumerate(headers, 1):
        name = base = " ".join(header.split()) or f"{UNNAMED}{place}"
        # polars would take a name such as ^a$ for a pattern, and * for every column.
        name = base = f"({base})" if base == "*" or re.fullmatch(r"\^.*\$", base) else base
        copy = 1
        while name in taken:
            copy += 1
            name = f"{base} ({copy})"
        taken[name] = None
    return list(taken)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _has_values(row: list[str]) -> bool:
    return any(_VALUE.fullmatch(cell) or _is_measure(cell) for cell in row)


def _is_measure(cell: str) -> bool:
    found = re.fullmatch(r"\d[\d.,]*(.+)", cell)
    return found is not None and units.squeezed(found[1]) in units.UNITS


def _is_unit(cell: str) -> bool:
    bare = unicodedata.normalize("NFKC", cell).lower().replace(" ", "")
    is_known = bare in units.UNITS or bare in units.COUNTS
    return is_known or bool(re.fullmatch(rf"[(\[].*[)\]]|{numbers.CURRENCY}", bare))


def _roles_named(row: list[str]) -> int:
    short = [cell for cell in row if 1 < len(cell) < 60]
    return sum(meaning.first(short) is not None for meaning in vocabulary.ROLES.values())


def _given(top: list[list[str]], columns: Sequence[str], source: str) -> tuple[int, list[str]]:
    width = len(top[0])
    used = max(index + 1 for row in top for index, cell in enumerate(row) if cell)
    if not used <= len(columns) <= width:
        raise ComparandError(
            f"{option('columns')} names {len(columns)} columns, but {source} has {used}."
        )
    wide = max(map(_filled, top)) / 2
    start = next((i for i, row in enumerate(top) if _filled(row) > wide and _has_values(row)), 0)
    return start, [*columns, *[""] * (width - len(columns))]


def _header(top: list[list[str]], source: str) -> tuple[int, list[str]]:
    """Where the data start, and the headers."""
    widest = max(map(_filled, top))
    wide = [i for i, row in enumerate(top) if _filled(row) > widest / 2]
    # A few headers may be numbers, such as years, if the others name roles.
    is_label = {
        i: not _has_values(top[i])
        or (_roles_named(top[i]) > 1 and sum(_has_values([c]) for c in top[i]) < widest / 3)
        for i in wide[:12]
    }
    labels = [i for i in is_label if is_label[i]]
    fullest = max((_filled(top[i]) for i in labels), default=0)
    labels = [i for i in labels if _filled(top[i]) >= 0.7 * fullest]
    if labels and not _has_values(top[labels[0]]):
        labels = [i for i in labels if not _has_values(top[i])]
    best = (
        max(labels, key=lambda i: (_roles_named(top[i]), -i), default=None)
        if labels[1:]
        else next(iter(labels), None)
    )
    if best is None or not _roles_named(top[best]):
        first = top[wide[0]]
        for publisher in publishers():
            if re.fullmatch(
                publisher.first_row or "$^", "|".join(first).rstrip("|"), re.IGNORECASE
            ):
                return _given(top, publisher.headers, source)
        if best is None or sum(not is_label[i] for i in is_label if i < best) > 1:
            raise ComparandError(
                f"{source} has no header: its first row, {', '.join(first)[:60]!r}, holds values. "
                f"Name the columns, as in {option('columns', 'price,date,area')}."
            )
    headers = top[best]
    below = top[best + 1] if best + 1 < len(top) else []
    # Under the header may stand its units, or itself in another language.
    if (any(below) and all(map(_is_unit, below))) or (
        best + 1 in labels and _is_header_again(top, best + 1)
    ):
        return best + 2, headers
    return best + 1, headers


def _is_header_again(top: list[list[str]], place: int) -> bool:
    rows = top[place + 1 : place + 4]
    has_data = bool(rows) and all(sum(_has_values([cell]) for cell in row) > 1 for row in rows)
    is_worded = not any(re.match(r"\W*\d", cell) for cell in top[place])
    return has_data and is_worded and _roles_named(top[place]) > 1


def _other_lines(table: pl.DataFrame, headers: list[str]) -> tuple[pl.Series, pl.Series]:
    """Which lines are blank, and which are totals, notices or the header again."""
    # Only suspect lines are looked at closely: the last, and those with a gap where few have one.
    few = min(table.null_count().row(0)) + 20 + len(table) / 100
    gaps = [column.is_null() for column in table if 0 < column.null_count() < few]
    is_last = pl.int_range(pl.len()) >= pl.len() - 10
    repeats = (pl.last() == headers[-1]) | (pl.first() == " ")
    lines = table.select(pl.any_horizontal(is_last, repeats, *gaps).arg_true()).to_series()
    if len(lines) > SEARCHED_ROWS:
        lead, filled = pl.coalesce(pl.all()), pl.sum_horizontal(pl.all().is_not_null())
        is_odd = (filled <= 1) | lead.str.strip_chars().str.contains(f"^$|{_TOTAL}") | repeats
        lines = lines.filter(table[lines].select(is_odd).to_series())
    first = table.to_series().head(200).str.to_lowercase()
    # 'Average' is a total's label, unless it is one of the first column's usual values.
    common = {
        cell for cell, times in Counter(first).items() if cell and times > 2 and "total" not in cell
    }
    is_blank, is_remark = np.zeros((2, len(table)), bool)
    for line, row in zip(lines, table[lines].iter_rows(), strict=True):
        texts = [(cell or "").strip() for cell in row]
        is_blank[line] = not any(texts)
        is_remark[line] = any(texts) and (texts == headers or _is_remark(texts, common))
    return pl.Series(is_blank), pl.Series(is_remark)


def _is_remark(row: list[str], common: set[str]) -> bool:
    lead, filled = next(filter(None, row)), _filled(row)
    if filled == 1 and len(row) > 2 and _SENTENCE.search(lead) and not re.match(r"\d+ ", lead):
        return True
    is_sparse = filled < len(row) * 0.8 or len(row) < 3
    is_total = re.match(_TOTAL, lead) and lead.lower() not in common
    return bool(is_total and (is_sparse or re.search("(?i)total|计", lead)))
