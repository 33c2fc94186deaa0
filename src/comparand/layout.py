"""How a sales file was read. A model stores this, and reads every homes file the same way."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "text", "date", "id"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    header: str
    """The column of the file. It differs from `name` for one part of a compound field."""
    part: str | None = None
    decimal: str = "."
    unit: str | None = None
    day_first: bool | None = None
    scores: dict[str, float] | None = None


@dataclass(frozen=True)
class Roles:
    """The header that plays each part, or None."""

    price: str | None = None
    unit_price: str | None = None
    area: str | None = None
    date: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    latitude: str | None = None
    longitude: str | None = None
    id: str | None = None


@dataclass(frozen=True)
class Layout:
    roles: Roles
    columns: tuple[Column, ...]
    """Those of the roles and the features, and no others."""
    features: tuple[str, ...]
    ids_name_homes: bool
    """Whether two rows with one id are one home. Not so for a row number."""
    ids_are_private: bool
    """Whether the ids are addresses or names, which a model must not hold."""
    crs: str | None = None
    distance_bands: tuple[float, ...] | None = None
    """Set only under the Guangzhou scores: the centre, then two limits in km, if there are any."""
