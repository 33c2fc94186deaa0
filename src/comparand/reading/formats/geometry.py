"""Points and polygons to columns of coordinates and ground area."""

import importlib
import re
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from comparand.errors import ComparandError
from comparand.reading.formats.series import Named
from comparand.reading.headers import key

Shapes: TypeAlias = NDArray[Any]
"""shapely's geometries, with None for a missing one."""
Numbers: TypeAlias = NDArray[np.float64]

LOT_AREA = "polygon lot area (m2)"
_OWN = {"latitude": ("lat",), "longitude": ("lon", "lng", "long")}
"""A file's own column in these spellings would tie with an added one."""
_EQUAL_AREA = "+proj=cea +ellps=WGS84"


def require_extra(source: str, *more: str) -> None:
    try:
        for module in ("shapely", "pyproj", *more):
            importlib.import_module(module)
    except ImportError:
        raise ComparandError(
            f"{source} holds map geometry, which needs the geo extra: pip install 'comparand[geo]'."
        ) from None


def located(source: str, columns: Named, shapes: Shapes, crs: Any) -> Named:
    """The columns, then those of the geometry that the file does not already have."""
    taken = {key(name) for name, _ in columns}
    return columns + [
        (name, pl.Series(np.where(np.isfinite(values), values, np.nan)))
        for name, values in _measures(source, shapes, crs).items()
        if taken.isdisjoint((key(name), *_OWN.get(name, ())))
    ]


def _measures(source: str, shapes: Shapes, crs: Any) -> dict[str, Numbers]:
    import pyproj
    import shapely

    points, owners = shapely.get_coordinates(shapes, return_index=True)
    shapes = _without(shapes, owners[~np.isfinite(points).all(axis=1)])
    points = shapely.get_coordinates(shapes)
    if not len(points):
        return {}
    # Most, not all: one slip must not change what the others mean.
    in_degrees = (np.abs(points) <= (360, 90)).all(axis=1).mean() > 0.5
    try:
        system = _system(source, crs)
        if not in_degrees and (system is None or system.is_geographic):
            easting, northing = _centres(shapes)
            return {"easting": easting, "northing": northing}
        if system is not None:
            to_degrees = pyproj.Transformer.from_crs(system, "OGC:CRS84", always_xy=True)
            shapes = shapely.transform(shapes, to_degrees.transform, interleaved=False)
    except pyproj.exceptions.ProjError:
        raise ComparandError(
            f"{source} has a coordinate system that is not known, {str(crs)[:60]!r}. "
            "Export it in WGS84 (EPSG:4326)."
        ) from None
    return _on_the_ground(shapes)


def _system(source: str, crs: Any) -> Any:
    """None unless it places the coordinates on the Earth."""
    import pyproj

    if not crs:
        return None
    # PROJ would open the files or addresses that a definition names.
    if re.search(r"nadgrids=(?!@null)|geoidgrids|init=(?!epsg:)|file=|\bgrids=", str(crs), re.I):
        raise pyproj.exceptions.CRSError(source)
    system = pyproj.CRS.from_user_input(crs).to_2d()
    if system.is_bound and "PARAMETERFILE" in system.to_wkt():
        system = system.source_crs
    is_placed = system.is_projected or system.is_geographic
    return system if is_placed and not system.name.lower().startswith("undefined") else None


def _on_the_ground(shapes: Shapes) -> dict[str, Numbers]:
    import pyproj
    import shapely

    points, owners = shapely.get_coordinates(shapes, return_index=True)
    shapes = _without(shapes, owners[~(np.abs(points) <= (360, 90)).all(axis=1)])
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    longitude, latitude = _centres(shapes)
    is_polygon = shapely.get_dimensions(shapes) == 2
    found = {"latitude": latitude, "longitude": longitude}
    if (is_polygon & ~shapely.is_empty(shapes)).any():
        # Each is measured from a meridian of its own, so that none is cut at 180 degrees.
        meridians = np.zeros(len(shapes))
        meridians[owners] = points[:, 0]
        project = pyproj.Proj(_EQUAL_AREA)
        metres = np.column_stack(project(_wrapped(points[:, 0] - meridians[owners]), points[:, 1]))
        flat = shapely.set_coordinates(shapes.copy(), metres)
        # The halves of an outline that crosses itself would cancel.
        crossed = is_polygon & ~shapely.is_valid(flat)
        flat[crossed] = shapely.make_valid(flat[crossed])
        east, north = project(*_centres(flat), inverse=True)
        longitude[is_polygon] = (east + meridians)[is_polygon]
        latitude[is_polygon] = north[is_polygon]
        area = shapely.area(flat)
        found[LOT_AREA] = np.where(area > 0, area, np.nan)
    return found | {"longitude": _wrapped(longitude)}


def _without(shapes: Shapes, rows: NDArray[np.intp]) -> Shapes:
    kept = shapes.copy()
    kept[rows] = None
    return kept


def _centres(shapes: Shapes) -> tuple[Numbers, Numbers]:
    import shapely

    # A point's bounds are its coordinates, and an empty one's are NaN.
    corners = shapely.bounds(shapely.centroid(shapes))
    return corners[:, 0].copy(), corners[:, 1].copy()


def _wrapped(longitude: Numbers) -> Numbers:
    with np.errstate(invalid="ignore"):
        return longitude - 360 * np.round(longitude / 360)
