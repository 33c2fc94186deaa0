"""Attributes that a file holds without a column for them: in its addresses, ids and dates."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import polars as pl

from comparand.arrays import Floats
from comparand.reading import vocabulary
from comparand.sales import Homes
from comparand.schema import Stored
from comparand.valuation.inputs.gazetteer import Gazetteer, parsed
from comparand.valuation.inputs.parcel_numbers import ParcelNumbers

AGE = "age, if new"
OF_ADDRESS = "address: "
DISTRICT, STREET = OF_ADDRESS + "district", OF_ADDRESS + "street"
PARCEL_GROUP = "parcel number: start"
ADDRESS_ORDER, PARCEL_ORDER = "address: order", "parcel number: order"
"""No attributes, but text that sorts neighbours together."""
# By trial.
NEWEST, OLDEST = -0.5, 2.0
"""Years since the start of the year built. Past these, the year built says all there is."""
BLOCK = 50
"""So many house numbers make a stretch of street."""
RARE = 0.01
"""An attribute that sets fewer of the sales apart is not kept."""
SHARED = 0.1
"""Nor is a place, unless it is shared by so many."""


@dataclass(frozen=True)
class Derived:
    homes: Homes
    """With the derived attributes among their own."""
    addresses: pl.DataFrame | None
    """Parsed and located. None unless the sales have addresses."""

    @property
    def address_keys(self) -> pl.DataFrame:
        """The same for every spelling of one home's `address`, and of that without its town: `house`.
        With the area instead of the town, it is `flat`.

        Null where there is no house number.
        """
        if self.addresses is None:
            return pl.DataFrame(
                schema=dict.fromkeys(("address", "house", "flat"), pl.String)
            ).clear(len(self.homes))
        unit, town = pl.col("suffix", "block", "unit"), pl.col("district", "locality")
        house = pl.concat_str("street", "number", unit.fill_null(""), separator="\t")
        return self.addresses.select(
            address=pl.concat_str(house, town.fill_null(""), separator="\t"),
            house=house,
            flat=pl.concat_str(
                house, self.homes.facts["area"].round(1).fill_null(0), separator="\t"
            ),
        )


@dataclass(frozen=True)
class Deriver:
    built: Annotated[str | None, Stored("built")]
    """The column of the year built."""
    gazetteer: Annotated[Gazetteer | None, Stored("gazetteer")]
    parcel_numbers: Annotated[ParcelNumbers | None, Stored("parcel_numbers")]
    sources: Annotated[dict[str, str], Stored("sources")]
    """The attributes that are derived, each with the header that it comes from."""

    @classmethod
    def fit(cls, sales: Homes, years: Floats) -> tuple["Deriver", Derived]:
        numbers = [c.name for c in sales.attributes if c.dtype.is_numeric()]
        labels = [c for c in sales.attributes if not c.dtype.is_numeric()]
        built = vocabulary.YEAR_BUILT.first(numbers) if sales.has("date") else None
        parts = parsed(sales) if sales.has("address") else None
        gazetteer = None if parts is None else Gazetteer.fit(parts, labels)
        # On a map, the parcel numbers were found to add nothing.
        parcel_numbers = None if sales.has("latitude") else ParcelNumbers.fit(sales)
        trial = cls(built, gazetteer, parcel_numbers, {})
        located = None if parts is None or not gazetteer else gazetteer.locate(parts, sales)
        columns = trial._columns(sales, years, located)
        sources = {
            column.name: source
            for source, table in columns
            for column in table
            if column.name not in (*sales.layout.features, ADDRESS_ORDER, PARCEL_ORDER)
            and _tells_apart(column)
        }
        deriver = replace(trial, sources=sources)
        return deriver, deriver._with_columns(sales, columns, located)

    @property
    def implied(self) -> str | None:
        """The column that an address stands in for."""
        return self.gazetteer.column if self.gazetteer else None

    def derive(self, homes: Homes, years: Floats) -> Derived:
        """`years` are the dates of value."""
        located = self.gazetteer.locate(parsed(homes), homes) if self.gazetteer else None
        return self._with_columns(homes, self._columns(homes, years, located), located)

    def _with_columns(
        self, homes: Homes, columns: list[tuple[str, pl.DataFrame]], located: pl.DataFrame | None
    ) -> Derived:
        if self.gazetteer and located is not None:
            homes = _with_district(homes, self.gazetteer.column, located["district"])
        wanted = (*self.sources, ADDRESS_ORDER, PARCEL_ORDER)
        found = [column for _, table in columns for column in table if column.name in wanted]
        if not found:
            return Derived(homes, located)
        lacking = [pl.Series(name, homes.lacks(source)) for name, source in self.sources.items()]
        homes = replace(
            homes,
            table=pl.DataFrame({column.name: column for column in (*homes.table, *found)}),
            omitted=pl.DataFrame([*homes.omitted, *lacking]),
        )
        return Derived(homes.with_attributes([*homes.layout.features, *self.sources]), located)

    def _columns(
        self, homes: Homes, years: Floats, located: pl.DataFrame | None
    ) -> list[tuple[str, pl.DataFrame]]:
        """Every column that can be derived, by the header that it comes from."""
        found = []
        if self.built and self.built in homes.table:
            found.append((self.built, _age(homes.table[self.built].to_numpy(), years)))
        if self.gazetteer and located is not None:
            found.append((homes.roles.address or "", _of_address(located, self.gazetteer)))
        if self.parcel_numbers:
            order = self.parcel_numbers.aligned(homes)
            group = order.str.head(self.parcel_numbers.group)
            table = pl.DataFrame({PARCEL_GROUP: group, PARCEL_ORDER: order})
            found.append((homes.roles.id or "", table))
        return found


def _age(built: Floats, years: Floats) -> pl.DataFrame:
    """A new home sells at a premium, and one that is not yet finished for little more than its lot."""
    ages = 1970 + years - built
    ages = np.where((built > 1000) & (ages > -10), np.clip(ages, NEWEST, OLDEST), np.nan)
    return pl.DataFrame({AGE: ages}, nan_to_null=True)


def _of_address(located: pl.DataFrame, gazetteer: Gazetteer) -> pl.DataFrame:
    district, places, number, unit = map(pl.col, ("district", "localities", "number", "unit"))
    # In the country, the finest place stands for the street.
    street = pl.coalesce("street", places.list.first())
    is_given = street.is_not_null() | number.is_not_null() | district.str.len_bytes().gt(0)
    house = number.cast(pl.Int64, strict=False).cast(pl.String)
    block = (number // BLOCK).cast(pl.String)
    within = district.fill_null("")
    form = (
        pl.when(unit.is_not_null())
        .then(pl.lit("with a unit"))
        .when(pl.col("suffix").is_not_null())
        .then(pl.lit("a number and more"))
        .when(number.is_not_null())
        .then(pl.lit("a plain number"))
        .otherwise(pl.lit("no number"))
    )
    path = [street.fill_null(""), house.fill_null("")]
    columns = {
        STREET: pl.concat_str(street, within, separator=", "),
        "address: block": pl.concat_str(street, block.fill_null(""), within, separator=", "),
        "address: building": pl.concat_str(street, house.fill_null(""), within, separator=", "),
        "address: kind of street": pl.col("kind").fill_null("other"),
        "address: unit or letter": form,
        "address: number": number.fill_null(0).log1p(),
        "address: floor": pl.col("floor").fill_null(0),
        "address: unit": unit.str.extract(r"([0-9]{1,4})")
        .cast(pl.Float64)
        .clip(0, 30)
        .fill_null(0),
    }
    if gazetteer.names_places:
        inner = places.list.filter(pl.element() != "").list.set_difference(pl.concat_list(within))
        town = inner.list.last().fill_null("")
        columns |= {
            DISTRICT: district,
            "address: town": pl.concat_str(town, district, separator=", "),
        }
        path.insert(0, inner.list.reverse().list.join("\t").fill_null(""))
    columns[ADDRESS_ORDER] = pl.concat_str(path, separator="\t")
    return located.select(pl.when(is_given).then(e).alias(name) for name, e in columns.items())


def _with_district(homes: Homes, name: str | None, districts: pl.Series) -> Homes:
    """A home that gives only its address is in the district of its neighbours."""
    if name is None or not homes.table[name].null_count():
        return homes
    return replace(homes, table=homes.table.with_columns(homes.table[name].fill_null(districts)))


def _tells_apart(column: pl.Series) -> bool:
    counts = column.drop_nulls().unique_counts().to_numpy()
    is_varied = counts.sum() - counts.max(initial=0) >= max(RARE * len(column), 5)
    return bool(
        is_varied and (column.dtype.is_numeric() or len(counts) < (1 - SHARED) * sum(counts))
    )
