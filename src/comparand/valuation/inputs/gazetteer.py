"""Which district each address is in, so that two streets of one name stay apart. No price is seen."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
import polars as pl

from comparand.reading import vocabulary
from comparand.reading.headers import fold
from comparand.reading.parsing import addresses
from comparand.reading.parsing.labels import label_key
from comparand.sales import Homes
from comparand.schema import Stored

# All by judgement.
EVERYWHERE = 0.8
"""A place that this share of the addresses name, as a state or a country, tells none apart."""
FILLED = 0.9
SALES_PER_DISTRICT = 8
DOMINANT = 0.7
ENOUGH = 0.5
"""In nats, of what a category says of which houses are neighbours. A place's header is worth as much."""
PLACE_HEADERS = ("place", "postcode")
STREET, NUMBER, PLACES, DISTRICT = map(pl.col, ("street", "number", "localities", "district"))


@dataclass(frozen=True)
class Gazetteer:
    column: Annotated[str | None, Stored("column")]
    """The attribute that names the district, such as a suburb, where the addresses do not."""
    names_places: Annotated[bool, Stored("names_places")]
    """Whether the addresses do. The widest place in each is then its district."""
    everywhere: Annotated[tuple[str, ...], Stored("everywhere")]
    streets: Annotated[dict[str, list[str]], Stored("streets")]
    """The street and its kind, by its name without that kind, where no other has the name."""
    places: Annotated[dict[str, str], Stored("places")]
    """The district of each place that lies in one."""
    houses: Annotated[pl.DataFrame, Stored("houses")]
    """`street`, `number` and `district`, by number, for the streets whose name is not shared."""

    @classmethod
    def fit(cls, parts: pl.DataFrame, labels: list[pl.Series]) -> "Gazetteer":
        """`parts` are the sales' parsed addresses, and `labels` their categories."""
        named = parts["localities"].drop_nulls().list.unique().explode().value_counts()
        common = named.filter(pl.col("count") > EVERYWHERE * len(parts))["localities"]
        everywhere = tuple(sorted(common))
        streets = _by_bare_name(parts)
        parts = _completed(_without(parts, everywhere), streets)
        names_places = parts["localities"].list.last().count() > len(parts) / 2
        column = None if names_places else _district_column(parts, labels)
        if column is not None:
            parts = parts.with_columns(district=column)
            places = {_plain(label): label for label in column.drop_nulls().unique().sort()}
        else:
            parts = parts.with_columns(district=PLACES.list.last() if names_places else pl.lit(""))
            places = _districts_of_places(parts) if names_places else {}
        name = None if column is None else column.name
        return cls(name, names_places, everywhere, streets, places, _houses(parts))

    def locate(self, parts: pl.DataFrame, homes: Homes) -> pl.DataFrame:
        """The parsed addresses with a `district`, whether that `is_guessed` from the street, and
        the finest `locality` where the sales name theirs. `unused` is a place that no sale names.
        """
        parts = _completed(_without(parts, self.everywhere), self.streets)
        given = homes.table[self.column].to_list() if self.column else [None] * len(parts)
        found = [
            self._district(label, places or [], postcode)
            for label, places, postcode in zip(
                given, parts["localities"].to_list(), parts["postcode"].to_list(), strict=True
            )
        ]
        schema = {"district": pl.String, "within": pl.Int64, "unused": pl.String}
        parts = parts.hstack(pl.DataFrame(found, schema, orient="row"))
        parts = parts.with_columns(
            PLACES.list.head("within"),
            locality=pl.when(self.names_places).then(PLACES.list.first()),
            is_guessed=False,
        )
        if not parts["district"].null_count():
            return parts
        nearest = (
            parts.select(STREET, NUMBER.fill_null(0))
            .with_row_index()
            .sort("number")
            .join_asof(
                self.houses, on="number", by="street", strategy="nearest", check_sortedness=False
            )
            .sort("index")["district"]
        )
        is_guessed = DISTRICT.is_null() & nearest.is_not_null()
        return parts.with_columns(DISTRICT.fill_null(nearest), is_guessed=is_guessed)

    def _district(
        self, label: str | None, places: list[str], postcode: str | None
    ) -> tuple[str | None, int, str | None]:
        """The district, how many of the places lie within it, and a wider one that no sale names."""
        district, within = None, len(places)
        for count in range(len(places), 0, -1):
            # A state or a postcode may follow the town with no comma.
            words = places[count - 1].split()
            starts = (" ".join(words[:length]) for length in range(len(words), 0, -1))
            whole = starts if self.column else [places[count - 1]]
            if district := next(filter(None, map(self.places.get, whole)), None):
                within = count
                break
        if self.names_places and not district:
            return places[-1] if places else None, within, None
        wider = places[within:] if district else places
        # A state's initials are no news.
        unused = next((place for place in wider if len(place) > 3), None)
        if label:
            return self.places.get(_plain(label), label), within, None
        return district or self.places.get(_plain(postcode)) if self.places else "", within, unused


def parsed(homes: Homes) -> pl.DataFrame:
    return addresses.parse(homes.facts["address"])


@lru_cache(maxsize=1 << 14)
def _plain(label: str | None) -> str:
    return fold(label_key(label) or "")


def _without(parts: pl.DataFrame, places: tuple[str, ...]) -> pl.DataFrame:
    if not places:
        return parts
    return parts.with_columns(PLACES.list.filter(~pl.element().is_in(places)))


def _by_bare_name(parts: pl.DataFrame) -> dict[str, list[str]]:
    found: dict[str, list[list[str]]] = {}
    for street, kind in sorted(parts.select("street", "kind").drop_nulls().unique().rows()):
        found.setdefault(" ".join(w for w in street.split() if w != kind), []).append(
            [street, kind]
        )
    return {name: streets[0] for name, streets in found.items() if name and len(streets) == 1}


def _completed(parts: pl.DataFrame, streets: dict[str, list[str]]) -> pl.DataFrame:
    """So that '12 Summer' is on Summer Street."""
    rows = parts["kind"].is_null().arg_true()
    pairs = [streets.get(name, [name, None]) for name in parts["street"].gather(rows).to_list()]
    for name, values in zip(("street", "kind"), zip(*pairs, strict=True), strict=False):
        parts = parts.with_columns(
            parts[name].clone().scatter(rows, pl.Series(values, dtype=pl.String))
        )
    return parts


def _along_streets(parts: pl.DataFrame) -> pl.DataFrame:
    """Each house once, with whether the one before it on its street `agrees` on the district."""
    houses = parts.select(STREET, NUMBER.fill_null(0), DISTRICT).drop_nulls().unique()
    return houses.sort(pl.all()).with_columns(
        agrees=pl.when(STREET.shift() == STREET).then(DISTRICT.shift() == DISTRICT)
    )


def _district_column(parts: pl.DataFrame, labels: list[pl.Series]) -> pl.Series | None:
    """The category that says most of which houses are neighbours, if any says much."""

    def information(column: pl.Series) -> float:
        agreement = _along_streets(parts.with_columns(district=column))["agrees"].drop_nulls()
        share = (int(agreement.sum()) + 0.1) / (len(agreement) + 10)
        by_chance = np.square(column.unique_counts().to_numpy() / len(column)).sum()
        is_named = not vocabulary.concepts(column.name).isdisjoint(PLACE_HEADERS)
        return float(share * np.log(share / by_chance)) + ENOUGH * 1.2 * is_named

    scores = {
        place: information(column)
        for place, column in enumerate(labels)
        if column.count() > FILLED * len(column)
        and 1 < column.n_unique() < len(column) / SALES_PER_DISTRICT
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return None if best is None or scores[best] < ENOUGH else labels[best]


def _districts_of_places(parts: pl.DataFrame) -> dict[str, str]:
    pairs = parts.select(PLACES, DISTRICT).explode("localities").drop_nulls()
    counts = pairs.group_by(pl.all()).len().sort("localities", "district")
    inner = counts.filter(pl.col("len") > DOMINANT * pl.sum("len").over("localities"))
    return dict(inner.drop("len").iter_rows())


def _houses(parts: pl.DataFrame) -> pl.DataFrame:
    """Along one street the district seldom changes. Along several of one name it keeps changing."""
    is_one = pl.col("agrees").mean().over("street").fill_null(1) > 0.5
    return _along_streets(parts).filter(is_one).drop("agrees").sort("number", maintain_order=True)
