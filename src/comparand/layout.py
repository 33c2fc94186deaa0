"""How a sales file was read. A model stores this, and reads every homes file the same way."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from comparand.schema import Stored

Kind = Literal["number", "text", "date", "year", "id"]
"""A `year` is a date read as a decimal year, so that it can be an attribute."""
TEXTS = ("address", "description")
"""The roles whose text is handed over as written. They take no part in screening, and have no `Column`."""


@dataclass(frozen=True)
class Column:
    name: Annotated[str, Stored("name")]
    kind: Annotated[Kind, Stored("kind")]
    header: Annotated[str, Stored("header")]
    """The column of the file. It differs from `name` for one part of a compound field."""
    part: Annotated[str | None, Stored("part")] = None
    decimal: Annotated[str, Stored("decimal")] = "."
    unit: Annotated[str | None, Stored("unit")] = None
    day_first: Annotated[bool | None, Stored("day_first")] = None
    scores: Annotated[dict[str, float] | None, Stored("scores")] = None
    words: Annotated[dict[str, float], Stored("words")] = field(default_factory=dict)
    """What may stand round a number, each with the factor that it means."""
    blank: Annotated[float | None, Stored("blank")] = None
    """What an empty cell means: 0 in a column that holds only a yes or nothing."""


@dataclass(frozen=True)
class Roles:
    """The header that plays each part, or None."""

    price: Annotated[str | None, Stored("price")] = None
    unit_price: Annotated[str | None, Stored("unit_price")] = None
    area: Annotated[str | None, Stored("area")] = None
    date: Annotated[str | None, Stored("date")] = None
    year: Annotated[str | None, Stored("year")] = None
    month: Annotated[str | None, Stored("month")] = None
    day: Annotated[str | None, Stored("day")] = None
    latitude: Annotated[str | None, Stored("latitude")] = None
    longitude: Annotated[str | None, Stored("longitude")] = None
    id: Annotated[str | None, Stored("id")] = None
    address: Annotated[str | None, Stored("address")] = None
    description: Annotated[str | None, Stored("description")] = None


@dataclass(frozen=True)
class Bounds:
    """A box in degrees, with a wide margin round the sales."""

    south: Annotated[float, Stored("south")]
    west: Annotated[float, Stored("west")]
    north: Annotated[float, Stored("north")]
    east: Annotated[float, Stored("east")]


@dataclass(frozen=True)
class Layout:
    roles: Annotated[Roles, Stored("roles")]
    columns: Annotated[tuple[Column, ...], Stored("columns")]
    """Those of the features and of the roles other than `TEXTS`, and no others."""
    features: Annotated[tuple[str, ...], Stored("features")]
    ids_name_homes: Annotated[bool, Stored("ids_name_homes")]
    """Whether two rows with one id are one home. Not so for a row number."""
    ids_are_private: Annotated[bool, Stored("ids_are_private")]
    """Whether the ids are addresses or names, which a model holds only as hashes among its ids."""
    crs: Annotated[str | None, Stored("crs")] = None
    distance_bands: Annotated[tuple[float, ...] | None, Stored("distance_bands")] = None
    """Set only under the Guangzhou scores: the centre, then two limits in km, if there are any."""
    units: Annotated[dict[str, str], Stored("units")] = field(default_factory=dict)
    """By column's name, where the sales' cells, headers or sizes tell. Homes are converted to these."""
    uses: Annotated[tuple[str, ...], Stored("uses")] = ()
    """The headers whose labels said that the sales are homes. There, a shop or land may say so too."""
    bounds: Annotated[Bounds | None, Stored("bounds")] = None
    home_types: Annotated[tuple[str, ...], Stored("home_types")] = ()
    """The recipe's conditions that a row must meet to be a home."""
    combined: Annotated[dict[str, list[str]], Stored("combined")] = field(default_factory=dict)
    """Columns that are made by putting others together, as an address is."""
    recipe: Annotated[str, Stored("recipe")] = ""
    """The whole recipe, as TOML. Empty for a model from before there were recipes."""

    def headers_of(self, role: str) -> list[str]:
        """The column that plays a role, or those that are put together for it."""
        name = getattr(self.roles, role)
        return self.combined.get(name, [name]) if name else []
