"""Which rows are not homes: their kind is named as something else, or has nothing that a home has."""

from collections.abc import Iterator

import polars as pl

from comparand.arrays import Flags
from comparand.decisions import Decision
from comparand.layout import Column
from comparand.messages import option
from comparand.reading import vocabulary
from comparand.reading.conditions import BLANK, Condition
from comparand.reading.inference.evidence import Evidence
from comparand.reading.parsing.labels import as_text, tally
from comparand.reading.vocabulary import Property, property_named
from comparand.text import listing

# All by judgement.
MOST_KINDS = 500
MOST_UNNAMED_KINDS = 30
COMMONEST_LABELS = 12
LIKE_A_HOME = 0.5
"""A kind whose median price is at least this share of the usual one is priced as homes are."""
FAR_CHEAPER = 0.15
WHOLE_BLOCK = 1.5
"""A whole block of flats is at least this many times the usual size, or else the usual price."""
FEWEST_ROWS = 3
_ROOMS = vocabulary.Meaning("rooms, bedrooms, bathrooms, dwellings", "area price")
_MAY_BE_A_KIND = vocabulary.Meaning("type, code, building")


def find_kinds(evidence: Evidence, settled: set[str], is_home: Flags) -> Iterator[Decision]:
    """One for each column, but for those `settled`, that marks rows which no other has marked."""
    columns = [c for c in evidence.spare if c.header not in settled and _says_kind(evidence, c)]
    if any(vocabulary.HOME_TYPE.matches(column.header) for column in evidence.spare):
        # Beside a column of kinds, a purpose is what the buyer means to do.
        columns = [column for column in columns if not vocabulary.PURPOSE.matches(column.header)]
    if not columns:
        return
    rooms, built = (evidence.any_positive(m) for m in (_ROOMS, vocabulary.YEAR_BUILT))
    rows = evidence.facts.select(
        price=pl.when(pl.col("price") > 0).then("price"),
        area=pl.col("area").is_not_null(),
        size=pl.col("area") / pl.col("area").head(20_000).median(),
        rooms=pl.lit(rooms, pl.Boolean),
        built=pl.lit(built, pl.Boolean),
    )
    usual = rows["price"].gather_every(1 + len(rows) // 20_000).quantile(0.5) or 1
    marked = pl.Series(~(evidence.wanted & is_home))
    # The columns whose labels are words come first, and give the plainer reason.
    found = [(column, *_rejected(evidence, column, rows, usual)) for column in columns]
    for column, named, bare in sorted(
        found,
        key=lambda entry: (
            not entry[1],
            evidence.levels(entry[0]),
            not "".join(entry[1]).isascii(),
        ),
    ):
        if named or bare:
            new = evidence.labels(column).fill_null(BLANK).is_in(named + bare) & ~marked
            marked |= new
            # The homes may come with a joined table's columns alone, so its conditions are never spare.
            if new.any() or column.header in evidence.profile.raw.joined:
                yield _decision(column, named, bare, int(new.sum()) / len(rows))


def unread_kinds(evidence: Evidence, stated: set[str]) -> Iterator[Decision]:
    """A numbered use may be a shop's as well as a home's, and only the user knows."""
    typed = [c for c in evidence.spare if vocabulary.HOME_TYPE.matches(c.header) and not c.part]
    codes = [as_text(evidence.sample[column.name].drop_nulls().unique()) for column in typed]
    are_numbers = all(labels.str.contains(r"^\d+(\.0)?$").all() for labels in codes)
    if typed and are_numbers and len(codes[0]) > 3 and stated.isdisjoint(c.header for c in typed):
        claim = f"Rows of any {typed[0].header!r} are taken for homes if they have a living area"
        reason = "its codes are numbers, which may mean shops too"
        yield Decision("home_type", "", claim, reason, 0.4, 0.4, option("home_type"))


def _says_kind(evidence: Evidence, column: Column) -> bool:
    if column.part or column.kind not in ("text", "number"):
        return False
    if vocabulary.HOME_TYPE.matches(column.header):
        return evidence.levels(column) <= MOST_KINDS
    if vocabulary.concepts(column.header) <= {"code", "type"} and _marks_bare_rows(
        evidence, column
    ):
        return True
    if column.kind != "text" or not vocabulary.may_say_use(column.header):
        return False
    labels = evidence.sample[column.name].drop_nulls()
    common = tally(labels)[-COMMONEST_LABELS:]
    if sum(count for _, count in common) < len(labels) / 2:
        return False
    kinds = [(property_named(label), count) for label, count in common]
    homes = sum(count for kind, count in kinds if kind is Property.HOME)
    named = sum(count for kind, count in kinds if kind)
    return homes > len(labels) / 4 and (
        named > len(labels) / 2 or _MAY_BE_A_KIND.matches(column.header)
    )


def _marks_bare_rows(evidence: Evidence, column: Column) -> bool:
    """A quick test: whether a column of few codes has one that never has a living area."""
    has_area = evidence.sample[evidence.roles.area].is_not_null() if evidence.roles.area else None
    if has_area is None or has_area.all() or not 1 < evidence.levels(column) <= MOST_UNNAMED_KINDS:
        return False
    codes = evidence.sample[column.name]
    return not codes.filter(~has_area).drop_nulls().is_in(codes.filter(has_area).implode()).all()


def _rejected(
    evidence: Evidence, column: Column, rows: pl.DataFrame, usual: float
) -> tuple[list[str], list[str]]:
    """The labels that name no home, and those whose rows show none."""
    rows, omitted = (
        rows.with_columns(label=evidence.labels(column).fill_null(BLANK)),
        evidence.profile.raw.omitted,
    )
    rows = rows.filter(~omitted[column.header]) if column.header in omitted else rows
    kinds = (
        rows.group_by("label")
        .agg(
            pl.len(),
            pl.median("price") / usual,
            pl.median("size"),
            pl.mean("area", "rooms", "built"),
        )
        .sort("label")
    )
    is_measured = (kinds["area"] * kinds["len"]).sum() > len(rows) / 4 and (
        kinds["area"] > 0.9
    ).any()
    is_typed = vocabulary.HOME_TYPE.matches(column.header)
    named, bare = [], []
    for label, count, price, size, area, rooms, built in kinds.head(4 * MOST_KINDS).rows():
        kind, is_dear = property_named(label), (price or 0) >= LIKE_A_HOME
        if kind is Property.HOME_OR_ANNEX:
            named += [label] * (not is_dear or rooms == 0)
        elif kind is Property.BLOCK:
            named += [label] * ((size or price or 0) > WHOLE_BLOCK)
        elif kind is Property.ANNEX:
            # Under another header, the label may say what kind of garage a home has.
            named += [label] * (is_typed or (size or 0) < LIKE_A_HOME)
        elif kind in (Property.LAND, Property.BUSINESS):
            named.append(label)
        elif kind is None and is_typed:
            # With no rooms or years to go by, a kind with no area may only be flats that nobody measured.
            is_told = rooms is not None or built is not None or label == BLANK or not is_dear
            is_empty = is_measured and is_told and area < 0.02 and (built or 0) < 0.05
            is_cheap = rooms is not None and price is not None and price < FAR_CHEAPER
            is_roomless = count >= FEWEST_ROWS and (rooms or 0) < 0.05
            bare += [label] * (is_roomless and (is_empty or is_cheap))
        elif kind is None and label != BLANK and count >= FEWEST_ROWS and is_measured:
            # With no header to go by, every sign of land must be there.
            is_bare = area == 0 and not rooms and built == 0
            bare += [label] * (is_bare and price is not None and not is_dear)
    return named, bare


def _decision(column: Column, named: list[str], bare: list[str], share: float) -> Decision:
    labels = (*named, *bare)
    reasons = ["the labels name something else"] * bool(named)
    if bare:
        shown = f"those with {listing(list(map(repr, bare)), 3)}" if named else "they"
        reasons.append(f"{shown} have no rooms, and no living area or a far lower price")
    return Decision(
        "home_type",
        str(Condition(column.header, "!=", labels)),
        f"Rows whose {column.header!r} is {listing(list(map(repr, labels)), 3, 'or')} are not homes",
        ", and ".join(reasons),
        0.3 if bare else 0.1,
        min(1, 5 * share),
        option("home_type"),
    )
