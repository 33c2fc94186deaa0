"""Projected coordinates to degrees, with the `geo` extra."""

from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from comparand.errors import ComparandError
from comparand.messages import option

MARGIN_DEGREES = 1.0
"""Systems are often used a little beyond their stated area."""


@lru_cache
def _transformer(crs: str) -> Any:
    try:
        import pyproj
    except ImportError:
        raise ComparandError(
            "Projected coordinates need the geo extra: pip install 'comparand[geo]'."
        ) from None
    try:
        return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True), pyproj.CRS(crs)
    except pyproj.exceptions.ProjError:
        raise ComparandError(
            f"{option('crs', crs)} is not known. Give a code such as EPSG:2263."
        ) from None


def is_projected(crs: str) -> bool:
    return bool(_transformer(crs)[1].is_projected)


def calls_northing_x(crs: str) -> bool:
    """As the surveyors' systems of China, Poland and Germany do."""
    first = _transformer(crs)[1].axis_info[0]
    return bool(first.direction == "north" and first.abbrev.upper() == "X")


def area_of_use(crs: str) -> str:
    area = _transformer(crs)[1].area_of_use
    return str(area.name).rstrip(".")[:120] if area else "the world"


def in_degrees(northing: pl.Series, easting: pl.Series, crs: str) -> tuple[pl.Series, pl.Series]:
    """Latitudes and longitudes."""
    # Lists, since pyproj takes an array of one element for a scalar.
    axes = (axis.fill_null(np.nan).to_list() for axis in (easting, northing))
    degrees = np.array(_transformer(crs)[0].transform(*axes))
    degrees[:, ~np.isfinite(degrees).all(axis=0)] = np.nan
    return pl.Series("latitude", degrees[1]).fill_nan(None), pl.Series(
        "longitude", degrees[0]
    ).fill_nan(None)


def lie_in_area_of_use(northing: pl.Series, easting: pl.Series, crs: str) -> bool:
    """Whether most of the points do."""
    latitude, longitude = in_degrees(northing, easting, crs)
    area = _transformer(crs)[1].area_of_use
    west, south, east, north = area.bounds if area else (-180, -90, 180, 90)
    width = (east - west) % 360 or 360
    is_inside = latitude.is_between(south - MARGIN_DEGREES, north + MARGIN_DEGREES) & (
        (longitude - west + MARGIN_DEGREES) % 360 <= width + 2 * MARGIN_DEGREES
    )
    return bool(is_inside.sum() > ((northing != 0) & (easting != 0)).sum() / 2)
