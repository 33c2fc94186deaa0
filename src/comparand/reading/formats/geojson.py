"""GeoJSON to a table. GDAL is not used, because it would fetch a CRS that the file links to."""

import json
import re
from typing import Any

import numpy as np

from comparand.errors import ComparandError
from comparand.messages import option
from comparand.reading.formats import encodings, geometry, limits, series
from comparand.reading.formats.raw import Raw

OPENING = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_CRS_CODE = re.compile(r"(EPSG|ESRI|IGNF|OGC)[:/](?:[\d.]*[:/])?(\w+)$", re.IGNORECASE)


def read(source: str, data: bytes, encoding: str | None) -> Raw:
    if not re.search(rb'"type"\s*:\s*"Feature', data):
        raise _not_features(source)
    geometry.require_extra(source)
    limits.check(source, len(data), limits.MOST_JSON_BYTES, "bytes of GeoJSON")
    document = _parsed(source, data, encoding)
    features = document.get("features", [document]) if isinstance(document, dict) else document
    if not isinstance(features, list) or not all(map(_is_feature, features)):
        raise _not_features(source)
    rows = [feature.get("properties") or {} for feature in features]
    names = dict.fromkeys(name for row in rows for name in row)
    limits.check_shape(source, len(rows), len(names))
    columns = [(name, series.from_objects([row.get(name) for row in rows])) for name in names]
    ids = [feature.get("id") for feature in features]
    # Most programs number the features, which says nothing of the homes.
    if "id" not in names and any(
        str(x) not in ("None", str(i), str(i + 1)) for i, x in enumerate(ids)
    ):
        columns.insert(0, ("id", series.from_objects(ids)))
    shapes = np.fromiter((feature.get("geometry") for feature in features), object)
    crs = _crs(source, document.get("crs")) if isinstance(document, dict) else None
    return series.as_raw(source, geometry.located(source, columns, shapes, crs))


def _parsed(source: str, data: bytes, encoding: str | None) -> Any:
    import shapely

    def compact(member: dict[str, Any]) -> dict[str, Any]:
        # Converted as each is met, since lists of floats take ten times the memory.
        if member.get("type") == "Feature" and (shape := member.get("geometry")) is not None:
            try:
                member["geometry"] = shapely.force_2d(shapely.geometry.shape(shape))
            except (
                shapely.errors.ShapelyError,
                AttributeError,
                LookupError,
                TypeError,
                ValueError,
            ):
                member["geometry"] = None
        return member

    try:
        text = data.decode(encoding or encodings.detect(data, source))
        with np.errstate(invalid="ignore"):
            return json.loads(text.removeprefix("\ufeff"), object_hook=compact)
    except (LookupError, UnicodeError):
        raise ComparandError(
            f"{source} is not text in {encoding!r}. Correct {option('encoding')}, or leave it out."
        ) from None
    except (ValueError, RecursionError) as error:
        raise ComparandError(f"{source} is damaged GeoJSON ({error}). Export it again.") from None


def _is_feature(member: Any) -> bool:
    is_object = isinstance(member, dict) and member.get("type") == "Feature"
    return is_object and isinstance(member.get("properties") or {}, dict)


def _crs(source: str, member: Any) -> str | None:
    """Files from before the 2016 standard, and many since, name a CRS other than WGS84."""
    match member:
        case None:
            return None
        case {"properties": {"name": str(name)}} if code := _CRS_CODE.search(name):
            return f"{code[1]}:{code[2]}"
        case {"properties": {"code": int(number)}}:
            return f"EPSG:{number}"
    raise ComparandError(
        f"{source} does not give its coordinate system as a code such as EPSG:27700, and links "
        "are not followed. Export it in WGS84 (EPSG:4326)."
    )


def _not_features(source: str) -> ComparandError:
    return ComparandError(
        f"{source} is JSON, but not a collection of GeoJSON features. Export the table as CSV, "
        "xlsx, Parquet or GeoJSON."
    )
