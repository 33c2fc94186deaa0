"""Distances and maps on the sphere."""

import numpy as np

from comparand.arrays import Floats

EARTH_RADIUS_KM = 6371.0088

Point = tuple[float, float]
"""Latitude and longitude, in degrees."""


def distance_km(latitude: Floats, longitude: Floats, origin: Point) -> Floats:
    """Great-circle distances from one point."""
    lat, lat0 = np.radians(latitude), np.radians(origin[0])
    across = np.sin(np.radians(longitude - origin[1]) / 2) ** 2
    haversine = np.sin((lat - lat0) / 2) ** 2 + np.cos(lat) * np.cos(lat0) * across
    return np.asarray(2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1))))


def plane_km(latitude: Floats, longitude: Floats, origin: Point) -> Floats:
    """Kilometres east and north of `origin`, by the azimuthal equidistant projection."""
    lat, lat0 = np.radians(latitude), np.radians(origin[0])
    lon = np.radians(longitude - origin[1])
    bearing = np.arctan2(
        np.sin(lon) * np.cos(lat),
        np.cos(lat0) * np.sin(lat) - np.sin(lat0) * np.cos(lat) * np.cos(lon),
    )
    distance = distance_km(latitude, longitude, origin)
    return np.column_stack([distance * np.sin(bearing), distance * np.cos(bearing)])


def middle(latitude: Floats, longitude: Floats) -> Point:
    """The median position, which a few wrongly geocoded homes cannot move."""
    return float(np.nanmedian(latitude)), float(np.nanmedian(longitude))
