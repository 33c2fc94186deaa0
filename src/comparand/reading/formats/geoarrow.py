"""The geometry in an Arrow table, as GeoParquet and GeoArrow describe it."""

import json
from typing import Any

import numpy as np

from comparand.reading.formats import geometry, series

Described = dict[str, dict[str, Any]]


def find(schema: Any) -> Described:
    """The columns that belong to the geometry, the main one first, with its encoding and CRS."""
    found: Described = {}
    if notes := json.loads((schema.metadata or {}).get(b"geo", b"{}")):
        main = notes["columns"][notes["primary_column"]]
        if notes["primary_column"] in schema.names:
            # A CRS that is left out is WGS84; a null one is not known.
            found[notes["primary_column"]] = {"crs": "OGC:CRS84"} | main
            boxes = dict(main.get("covering", {})).get("bbox", {}).values()
            for name in [*notes["columns"], *(path[0] for path in boxes)]:
                found.setdefault(name, {})
    for field in schema:
        name, settings = series.extension(field)
        if name.startswith("geoarrow.") and name != "geoarrow.box":
            found.setdefault(field.name, {"encoding": name.removeprefix("geoarrow."), **settings})
    return found


def read(source: str, table: Any, described: Described) -> tuple[geometry.Shapes, Any]:
    """The main geometry, and its CRS."""
    geometry.require_extra(source)
    import shapely

    name, notes = next(iter(described.items()))
    column, encoding = series.storage(table[name]), notes["encoding"].upper()
    if encoding in ("WKB", "WKT"):
        parse = shapely.from_wkb if encoding == "WKB" else shapely.from_wkt
        return parse(column.to_numpy(), on_invalid="fix"), notes.get("crs")
    shapes = np.full(len(column), None)
    present = column.is_valid().to_numpy()
    shapes[present] = _from_lists(
        column.drop_null().combine_chunks(), shapely.GeometryType[encoding]
    )
    return shapes, notes.get("crs")


def _from_lists(array: Any, kind: Any) -> Any:
    import pyarrow as pa
    import shapely

    offsets: list[Any] = []
    while pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        offsets.insert(0, array.offsets.to_numpy())
        array = array.values
    if pa.types.is_struct(array.type):
        points = np.column_stack([array.field("x"), array.field("y")])
    else:
        points = np.asarray(array.flatten()).reshape(-1, array.type.list_size)[:, :2]
    return shapely.from_ragged_array(kind, np.ascontiguousarray(points), offsets or None)
