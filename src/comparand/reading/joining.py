"""Adding the columns of a table of parcels or buildings to each row, by id."""

from dataclasses import replace

import polars as pl

from comparand.decisions import Decision
from comparand.errors import ComparandError
from comparand.messages import Message, option
from comparand.options import TableReading, entries, names
from comparand.reading import vocabulary
from comparand.reading.formats import limits
from comparand.reading.formats.files import Raw, Source, read_raw
from comparand.reading.formats.grid import distinct
from comparand.reading.headers import key, lookup
from comparand.reading.inference.candidates import prior
from comparand.reading.parsing.columns import Profile
from comparand.reading.parsing.conversion import convert
from comparand.reading.parsing.labels import as_text
from comparand.reading.screening import buildings
from comparand.text import count, listing

Key = list[tuple[str, str]]
"""Each of its columns, as the rows call it and as the table does."""
TRIAL_ROWS = 500
MOST_CANDIDATES = 12
LEAST_MATCHED = 0.3
"""For a key that nobody named."""
_ROLL_YEAR = vocabulary.Meaning("year, record date, estimate date", "built renovated sale age")


def joined(raw: Raw, source: Source, options: TableReading) -> tuple[Raw, Decision]:
    """One row for each row of `raw`, in order."""
    table = read_raw(source, TableReading(encoding=options.encoding))
    table = table if table.paths else replace(table, source="the joined table")
    pairs = _stated_key(raw, table, options) or _found_key(raw, table)
    text = ",".join(left if left == right else f"{left}={right}" for left, right in pairs)
    wanted = _ids(raw.cells, [left for left, _ in pairs])
    ids = _ids(table.cells, [right for _, right in pairs])
    is_needed = ids.is_in(wanted.drop_nulls().implode()).fill_null(False)
    if not is_needed.any():
        examples = (
            next(iter(t.cells[name].drop_nulls()), "")
            for t, name in zip((raw, table), pairs[0], strict=True)
        )
        raise ComparandError(
            f"No row of {raw.source} is in {table.source} by {text!r}: their ids look like "
            f"{listing(list(map(repr, examples)))}. Name the columns with {option('join_on')}."
        )
    cells, ids, notices = _one_per_id(Profile(table, options), ids, is_needed)
    places = wanted.replace_strict(
        ids, pl.int_range(len(ids), eager=True), default=None, return_dtype=pl.Int64
    )
    added = cells.drop(right for _, right in pairs).select(pl.all().gather(places))
    limits.check_shape(raw.source, len(raw.cells), raw.cells.width + added.width)
    lost = places.null_count()
    notices.insert(
        0, f"Joined {table.source} by {text}." + f" It lacks {count(lost, 'row')}." * bool(lost)
    )
    whole, omitted = _side_by_side(raw, added, table.source, places.is_null())
    doubt = 0 if options.join_on else lost / len(places)
    reason = f"{1 - lost / len(places):.0%} of the rows find their id in the other table"
    decision = Decision(
        "join_on",
        text,
        f"{table.source} is joined by {text!r}",
        reason,
        doubt,
        1,
        option("join_on"),
    )
    paths, notices = (
        (*raw.paths, *table.paths),
        [*raw.notices, *table.notices, *map(Message, notices)],
    )
    return replace(
        raw,
        cells=whole,
        joined=(*raw.joined, *whole.columns[raw.cells.width :]),
        omitted=omitted,
        paths=paths,
        notices=tuple(notices),
    ), decision


def _ids(cells: pl.DataFrame, headers: list[str]) -> pl.Series:
    """The same for 012-34.5 and 12345, as tables of one office often write them."""
    parts = (
        as_text(cells[header]).str.to_lowercase().str.replace(r"^\s*(\d+)\.0+\s*$", "$1")
        for header in headers
    )
    bare = [part.str.replace_all(r"^[\W_0]+|[\W_]", "") for part in parts]
    if len(bare) == 1:
        return bare[0].replace(["", "na", "null"], None).alias("id")
    return pl.select(id=pl.concat_str(map(pl.lit, bare), separator="|")).to_series()


def _stated_key(raw: Raw, table: Raw, options: TableReading) -> Key | None:
    """The first of those given that both tables have."""
    for text in entries(options.join_on):
        sides = [name.partition("=") for name in names([text], raw.cells.columns)]
        pairs = [
            (
                lookup(left.strip(), raw.cells.columns) or lookup(right.strip(), raw.cells.columns),
                lookup((right or left).strip(), table.cells.columns),
            )
            for left, _, right in sides
        ]
        if pairs and all(left and right for left, right in pairs):
            return [(str(left), str(right)) for left, right in pairs]
    if options.join_on:
        raise ComparandError(
            f"{option('join_on')} names columns that {raw.source} and {table.source} do not both have. "
            f"The second has {listing(list(map(repr, table.cells.columns)), 12)}."
        )
    return None


def _found_key(raw: Raw, table: Raw) -> Key:
    """Ids are varied, and those of the rows are among those of the table."""

    def candidates(cells: pl.DataFrame, other: pl.DataFrame) -> list[str]:
        head = cells.head(TRIAL_ROWS)
        varied = [c.name for c in head if c.n_unique() > len(c) / 4 or len(c) < 4]
        named = [n for n in varied if prior("id", n) or vocabulary.ADDRESS.matches(n)]
        shared = [n for n in varied if not vocabulary.is_understood(n) and lookup(n, other.columns)]
        return list(dict.fromkeys(named + shared))[:MOST_CANDIDATES]

    trial = raw.cells.gather_every(1 + len(raw.cells) // TRIAL_ROWS)
    lefts, rights = candidates(trial, table.cells), candidates(table.cells, raw.cells)
    shared = [(left, right) for left in lefts for right in rights if key(left) == key(right)]
    # Two halves of one number, as major and minor, pick out a parcel only together.
    unknown = (name for name in raw.cells.columns if not vocabulary.is_understood(name))
    halves = [(left, right) for left in unknown if (right := lookup(left, table.cells.columns))]
    is_split = 1 < len(halves) <= 3 and not any(prior("id", left) > 1 for left, _ in shared)
    if is_split and _matched(trial, table, halves) >= LEAST_MATCHED:
        return halves
    scores = {}
    for right in rights:
        known = _ids(table.cells, [right]).drop_nulls().implode()
        for left in lefts:
            ids, is_shared = _ids(trial, [left]), (left, right) in shared
            # Two files that each number their own rows match perfectly, and mean nothing by it.
            is_telling = (ids.str.len_chars() > 4).any() or min(
                prior("id", left), prior("id", right)
            ) > 1
            if is_telling and (matched := int(ids.is_in(known).sum()) / len(ids)) >= LEAST_MATCHED:
                scores[left, right] = matched + 0.05 * (
                    is_shared + prior("id", left) + prior("id", right)
                )
    if not scores:
        raise ComparandError(
            f"{raw.source} and {table.source} have no ids in common. Name the columns to join by, "
            f"as in {option('join_on', 'pin=parcel_id')}."
        )
    return [max(scores, key=scores.__getitem__)]


def _matched(trial: pl.DataFrame, table: Raw, pairs: Key) -> float:
    lefts, rights = map(list, zip(*pairs, strict=True))
    return int(_ids(trial, lefts).is_in(_ids(table.cells, rights).implode()).sum()) / len(trial)


def _one_per_id(
    profile: Profile, ids: pl.Series, is_needed: pl.Series
) -> tuple[pl.DataFrame, pl.Series, list[str]]:
    """A parcel's rows are either its years, of which the latest counts, or its buildings."""
    source, notices = profile.raw.source, []
    cells, ids = profile.raw.cells.filter(is_needed), ids.filter(is_needed)

    def keep(rows: pl.Series) -> None:
        nonlocal cells, ids
        cells, ids = cells.filter(rows), ids.filter(rows)

    def numbers(header: str) -> pl.Series:
        return convert(cells[header], profile.infer(header)[0])[0].alias(header)

    card = buildings.card_column(cells)
    if ids.is_duplicated().any():
        keep(cells.hash_rows().is_first_distinct())
    years = [
        n
        for n in cells.columns
        if _ROLL_YEAR.matches(n) and profile.infer(n)[0].kind in ("number", "date")
    ]
    if ids.is_duplicated().any() and years:
        year = pl.col("year").to_physical().fill_null(0)
        is_latest = pl.DataFrame({"id": ids, "year": numbers(years[0])}).select(
            year == year.max().over("id")
        )
        if not is_latest.to_series().all():
            keep(is_latest.to_series())
            notices.append(
                f"Of each parcel's rows in {source}, the latest by {years[0]!r} is used."
            )
    if not ids.is_duplicated().any():
        return cells, ids, notices
    sizes = [
        n
        for n in cells.columns
        if buildings.is_additive(n) and profile.infer(n)[0].kind == "number"
    ]
    if (area := vocabulary.ROLES["area"].first(sizes)) is None:
        raise ComparandError(
            f"{source} has several rows for the id {ids.filter(ids.is_duplicated())[0]!r}, and no living "
            "area by which to sum them as buildings. Keep one row for each id."
        )
    cells = cells.with_columns(map(numbers, sizes))
    rows = pl.DataFrame({"home": ids, "area": cells[area]}).with_row_index("position")
    found = buildings.find_buildings(rows, cells[card] if card else None)
    cells = buildings.merged(cells, found, area, every=card is not None and not _has_lots(cells))
    keep(
        ~rows["position"].is_in(
            found.filter(pl.col("position") != pl.col("main"))["position"].implode()
        )
    )
    homes = found["main"].n_unique()
    # What is left of a merged parcel beside its main row is a copy, and smaller.
    keep(
        pl.DataFrame({"id": ids, "area": cells[area]})
        .select(
            pl.int_range(pl.len()).over("id") == pl.col("area").fill_null(0).arg_max().over("id")
        )
        .to_series()
    )
    return (
        cells,
        ids,
        notices
        + [f"The buildings of {count(homes, 'parcel')} are summed into one home each."]
        * bool(homes),
    )


def _has_lots(cells: pl.DataFrame) -> bool:
    """A table of buildings alone has no sizes of land, and so nothing that is the parcel's own."""
    return vocabulary.LOT.first(cells.columns) is not None


def _side_by_side(
    raw: Raw, added: pl.DataFrame, source: str, is_lost: pl.Series
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The cells, and which are omitted. Under a header that both have, the rows' own cells come first."""
    cells, omitted = raw.cells, raw.omitted.get_columns()
    for column in added:
        if own := next((name for name in raw.cells.columns if key(name) == key(column.name)), None):
            # A parcel table's last sale is not this row's, so a price or a date is never filled in.
            if cells[own].has_nulls() and not any(prior(role, own) for role in ("price", "date")):
                cells = cells.with_columns(as_text(cells[own]).fill_null(as_text(column)))
        else:
            name = distinct([*cells.columns, column.name])[-1]
            cells = cells.with_columns(column.alias(name))
            omitted += [is_lost.alias(name)] * is_lost.any()
    return cells, pl.DataFrame(omitted)
