"""Workbooks, typed tables, map layers and encodings give the right cells, or a clear error."""

import datetime as dt
import io
import json
import re
import sqlite3
import sys
import zipfile
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pyproj
import pytest
import shapely
import xlsxwriter
from polars.testing import assert_frame_equal

import comparand as cp
from comparand.errors import ComparandError, LimitError
from comparand.options import Reading
from comparand.reading.formats import limits, partitions
from comparand.reading.formats.files import from_bytes, read_raw
from comparand.reading.formats.geometry import LOT_AREA


def cells(source, **options):
    options = Reading(**options)
    raw = (
        from_bytes("upload", source, options)
        if isinstance(source, bytes)
        else read_raw(source, options)
    )
    return raw.cells.to_dict(as_series=False)


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


# Workbooks

ROWS = [["Price", "Area", "Town"], [100, 50, "Ely"], [200, 60, None], [300, 70, "Hull"]]
TABLE = {"Price": ["100", "200", "300"], "Area": ["50", "60", "70"], "Town": ["Ely", None, "Hull"]}


def workbook(rows=ROWS, corner=(0, 0), merges=None, more=lambda book, sheet: None):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet("Sales")
        for index, row in enumerate(rows):
            sheet.write_row(corner[0] + index, corner[1], row)
        for span, value in (merges or {}).items():
            sheet.merge_range(span, value, book.add_format())
        more(book, sheet)
    return data.getvalue()


def test_a_hidden_sheet_is_read_only_when_named():
    def hidden(book, _):
        sheet = book.add_worksheet("Old")
        sheet.write_column(0, 0, ["Price", *range(50)])
        sheet.hide()
        stray = book.add_worksheet("Stray")
        stray.write_row("XFC1048576", [1, 2])
        stray.write("A1", 1)
        stray.very_hidden()

    data = workbook(more=hidden)
    assert cells(data) == TABLE
    assert from_bytes("book", data, Reading()).notices == ()
    assert len(cells(data, sheet="old")["Price"]) == 50


def test_a_notice_names_the_sheet_option():
    data = workbook(more=lambda book, _: book.add_worksheet())
    assert from_bytes("book", data, Reading()).notices[0].options == ("sheet",)


@pytest.mark.parametrize("place", ["XFD1", "BZ1048576", "XFD1048576"])
def test_far_blanks_are_harmless_but_far_values_are_refused(place):
    def blank(book, sheet):
        sheet.write_blank(place, None, book.add_format({"bold": True}))

    assert cells(workbook(more=blank)) == TABLE
    stray = workbook(more=lambda _, sheet: sheet.write(place, "x"))
    with zipfile.ZipFile(io.BytesIO(stray)) as archive:
        unsized = {n: re.sub(rb"<dimension .*?>", b"", archive.read(n)) for n in archive.namelist()}
    for data in (stray, zipped(unsized)):
        with pytest.raises(LimitError, match="stray value"):
            cells(data)


def test_merged_cells_repeat_down_and_not_across():
    rows = [*ROWS, [400, 80], [500], [600]]
    merges = {
        "C2:E3": "Sales of 2024",
        "E6:E7": "Ely",
        "D9:E11": 80,
        "C13:E15": "Source: the deeds",
    }
    assert cells(workbook(rows, (4, 2), merges)) == {
        "Price": ["100", "200", "300", "400", "500", "600"],
        "Area": ["50", "60", "70", "80", "80", "80"],
        "Town": ["Ely", "Ely", "Hull", None, None, None],
    }


def test_a_header_of_two_rows_is_one_header():
    tall = workbook(ROWS, (1, 0), {"A1:A2": "Price", "B1:B2": "Area", "C1:C2": "Town"})
    assert cells(tall) == TABLE
    rows = [[None, "Area"], [None, "(m2)", "Beds", "Baths"], [100, 50, 3, 1], [200, 60, 4, 2]]
    assert cells(workbook(rows, merges={"A1:A2": "Price", "C1:D1": "Rooms"})) == {
        "Price": ["100", "200"],
        "Area (m2)": ["50", "60"],
        "Beds": ["3", "4"],
        "Baths": ["1", "2"],
    }


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7\n1 0 obj\n", "a PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "an image"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "an image"),
        (zipped({"word/document.xml": "<a/>"}), "a Word document"),
        (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "a Word document"),
        (zipped({"sales.csv": "price\n1"}), "Unpack it"),
        (b"7z\xbc\xaf\x27\x1c", "Unpack it"),
        (np.random.default_rng(0).bytes(5000), "a binary file"),
        (b'[{"price": 1}]', "is JSON"),
        (workbook()[:900], "cannot be opened"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b"SQLite format 3\0" + bytes(200), "GeoPackage"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_named_for_what_it_is(data, kind):
    with pytest.raises(ComparandError, match=kind) as error:
        cells(data)
    assert "encoding" not in error.value.options


# Frames and Parquet

DAYS = ["2020-01-05", None, "2021-03-01"]
EARLY = pd.to_datetime(DAYS) + pd.Timedelta(hours=1)
COLUMNS = {
    "month": (EARLY.to_period("M"), ["2020-01-15", None, "2021-03-15"]),
    "year": (EARLY.to_period("Y"), [2020, None, 2021]),
    "offset": (EARLY.tz_localize("+05:30"), DAYS),
    "west": ((EARLY + pd.Timedelta(hours=22)).tz_localize("-03:30"), DAYS),
    "zone": (EARLY.tz_localize("Asia/Tokyo"), DAYS),
    "label": (pd.Categorical(["a", None, "b"]), ["a", None, "b"]),
    "grade": (pd.Categorical([3, None, 1]), [3, None, 1]),
    "whole": (pd.array([2**60 + 1, None, 3], "Int64"), [2**60 + 1, None, 3]),
    "flag": (pd.array([True, None, False], "boolean"), [1, None, 0]),
    "money": ([Decimal("215.000"), None, Decimal("1.250")], [215, None, 1.25]),
    "long id": ([Decimal(10**20 + 1), None, Decimal(7)], [str(10**20 + 1), None, "7"]),
    "half": (np.array([1.5, np.nan, 2], np.float16), [1.5, None, 2]),
    "wait": (pd.to_timedelta([1, 2, 3], "D"), [None] * 3),
}
FRAME = pd.DataFrame({name: column for name, (column, _) in COLUMNS.items()})
ROUTES = {
    "pandas": lambda frame: frame,
    "Parquet": lambda frame: frame.to_parquet(),
    "Arrow": pa.Table.from_pandas,
    "stream": lambda frame: pa.Table.from_pandas(frame).to_reader(1),
}
every_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


@every_route
def test_typed_columns(route):
    assert cells(route(FRAME)) == {name: expected for name, (_, expected) in COLUMNS.items()}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "frequency", ["D", "B", "h", "min", "W", "W-WED", "W-MON", "W-THU", "Q", "Q-MAR"]
)
def test_a_period_is_its_middle_day(frequency):
    periods = pd.period_range("1969-11-20", periods=30, freq=frequency)
    found = pd.to_datetime(cells(pd.DataFrame({"p": periods}))["p"])
    middles = (periods.start_time + (periods.end_time - periods.start_time) / 2).normalize()
    assert abs(found - middles).max().days <= (1 if "Q" in frequency else 0)


def test_columns_that_only_pandas_has():
    zones = [pd.Timestamp("2020-01-05 01:00+09:00"), pd.NaT, pd.Timestamp("2021-03-01 23:00-08:00")]
    frame = pd.DataFrame(
        {
            "sparse": pd.arrays.SparseArray([0, 2, 0]),
            "zones": pd.Series(zones, dtype=object),
            "mixed": [1, np.nan, "two\ud800"],
            "wide": np.array([1, 2, 3], np.longdouble),
            "band": pd.cut([1, np.nan, 7], [0, 5, 10]),
            "months": pd.Categorical(COLUMNS["month"][0]),
        }
    )
    assert cells(frame) == {
        "sparse": [0, 2, 0],
        "zones": DAYS,
        "mixed": ["1", None, "two?"],
        "wide": [1, 2, 3],
        "band": ["(0, 5]", None, "(5, 10]"],
        "months": COLUMNS["month"][1],
    }


@every_route
def test_an_index_is_kept_if_it_is_named_or_dates(route):
    plain = {"sold": DAYS, "price": [1, 2, 3]}
    frame = pd.DataFrame({"sold": EARLY, "price": [1, 2, 3]})
    assert cells(route(frame.set_axis([7, 2, 9]))) == plain
    assert cells(route(frame.set_index("sold"))) == plain
    assert cells(route(frame.set_index("sold", drop=False))) == plain
    assert cells(route(frame.set_axis(EARLY))) == plain
    assert cells(route(frame[["price"]].set_axis(EARLY))) == {"date": DAYS, "price": [1, 2, 3]}
    assert cells(route(frame.set_index("sold", append=True))) == plain
    assert cells(route(frame.set_axis(pd.RangeIndex(10, 16, 2, name="id"))))["id"] == [10, 12, 14]


@every_route
def test_headers_of_two_levels(route):
    headers = pd.MultiIndex.from_tuples([("sale", "price"), ("area", "")])
    assert cells(route(pd.DataFrame([[1, 2]], columns=headers))) == {"sale price": [1], "area": [2]}


@pytest.mark.parametrize("name", ["^a.*$", "*"])
def test_a_header_is_never_a_pattern(name):
    records = [{name: dt.datetime(2020, 1, 5, 9), "area": 1.5}]
    frame = pd.DataFrame(records)
    polars = pl.DataFrame({name: [records[0][name]], "area": [1.5]})
    for source in (records, frame, frame.to_parquet(), polars, polars.lazy()):
        assert list(cells(source).values()) == [["2020-01-05"], [1.5]]


@pytest.mark.parametrize("thing", [3, {"price": [1]}, pd.Series([1]), np.ones((2, 2))])
def test_what_is_not_a_table_is_refused(thing):
    with pytest.raises(ComparandError, match="Expected a path"):
        cells(thing)


def test_parquet_reads_the_same_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "PARQUET_ROWS", 7)
    path = tmp_path / "homes[1].parquet"
    pd.concat([FRAME] * 10, ignore_index=True).rename_axis("id").to_parquet(path, row_group_size=4)
    pieces = [piece.read(Reading()).cells for piece in partitions.partition(path, Reading())]
    assert len(pieces) == 5
    assert_frame_equal(pl.concat(pieces, how="vertical_relaxed"), read_raw(path, Reading()).cells)


# Map layers

LOT = shapely.box(10.75, 59.91, 10.751, 59.9104).difference(
    shapely.box(10.7504, 59.9101, 10.7506, 59.9103)
)
SHAPES = [LOT, None, shapely.Polygon()]
FACTS = {"price": [100, 200, 300], "zip": ["0150", "Ås", None]}
KINDS = ["GeoJSON", "GeoPackage", "shapefile", "GeoParquet"]


def ground_area(polygon):
    return pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shapely.orient_polygons(polygon))[0]


def projected(shapes, crs):
    project = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform
    return shapely.transform(shapes, project, interleaved=False)


def write_layer(path, shapes, crs, facts=FACTS, **options):
    table = pa.table(facts | {"geometry": pa.array(shapely.to_wkb(shapes), pa.binary())})
    if path.suffix == ".parquet":
        column = {"encoding": "WKB", "crs": crs and pyproj.CRS(crs).to_json_dict()}
        notes = {"primary_column": "geometry", "columns": {"geometry": column}}
        pq.write_table(table.replace_schema_metadata({"geo": json.dumps(notes)}), path)
    else:
        kind = shapes[0].geom_type
        pyogrio.write_arrow(
            table, path, geometry_name="geometry", geometry_type=kind, crs=crs, **options
        )
    return path


def upload(folder, kind, shapes=SHAPES, crs="EPSG:4326", facts=FACTS):
    suffix = dict(zip(KINDS, ["geojson", "gpkg", "shp", "parquet"], strict=True))[kind]
    path = write_layer(folder / f"lots.{suffix}", shapes, crs, facts)
    if kind == "shapefile":
        return zipped({f"in/{p.name.upper()}": p.read_bytes() for p in folder.glob("lots.*")})
    return path.read_bytes()


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:25832", "EPSG:3035"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_polygon_gives_its_centre_and_ground_area(tmp_path, kind, crs):
    assert cells(upload(tmp_path, kind, projected(SHAPES, crs), crs)) == FACTS | {
        "latitude": [pytest.approx(59.9102, abs=1e-7), None, None],
        "longitude": [pytest.approx(10.7505, abs=1e-7), None, None],
        LOT_AREA: [pytest.approx(ground_area(LOT), rel=1e-6), None, None],
    }


def test_polygons_that_are_easy_to_mismeasure(tmp_path):
    astride = shapely.Polygon(
        [(179.999, -16), (-179.997, -16), (-179.997, -16.001), (179.999, -16.001)]
    )
    bow = shapely.Polygon([(0, 0), (0.001, 0.001), (0.001, 0), (0, 0.001)])
    found = cells(upload(tmp_path, "GeoParquet", [astride, bow, shapely.Point(500, 500)]))
    half_square = ground_area(shapely.box(0, 0, 0.001, 0.001)) / 2
    areas = [ground_area(shapely.box(0, -16.001, 0.004, -16)), half_square]
    assert found[LOT_AREA][:2] == pytest.approx(areas, rel=1e-6)
    assert found["longitude"] == pytest.approx([-179.999, 0.0005, None])


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("x", "y", "names"),
    [(-93.6, 42, ("longitude", "latitude")), (5e5, 18e4, ("easting", "northing"))],
)
def test_points_with_no_crs(tmp_path, kind, x, y, names):
    found = cells(upload(tmp_path, kind, [shapely.Point(x, y), None, shapely.Point()], None))
    assert found == FACTS | {names[0]: [x, None, None], names[1]: [y, None, None]}


def test_a_files_own_coordinates_are_kept(tmp_path):
    own = {"LATITUDE": [1, 2, 3], "Lon": [4, 5, 6]}
    assert list(cells(upload(tmp_path, "GeoPackage", facts=own))) == [*own, LOT_AREA]


@pytest.mark.parametrize("kind", ["point", "polygon"])
def test_geoarrow_coordinates(kind):
    corners = [{"x": x, "y": y} for x, y in LOT.exterior.coords]
    shape = {"x": 10.7505, "y": 59.9102} if kind == "point" else [corners]
    notes = {"primary_column": "g", "columns": {"g": {"encoding": kind}}}
    found = cells(pa.table({"g": [None, shape]}, metadata={"geo": json.dumps(notes)}))
    assert found["latitude"] == pytest.approx([None, 59.9102], abs=1e-7)


def test_a_geodataframe():
    geopandas = pytest.importorskip("geopandas")
    frame = geopandas.GeoDataFrame(FACTS, geometry=SHAPES, crs=4326).to_crs(25832)
    frame.to_parquet(native := io.BytesIO(), geometry_encoding="geoarrow", write_covering_bbox=True)
    for source in (
        frame,
        frame.to_arrow(),
        frame.to_arrow(geometry_encoding="geoarrow"),
        native.getvalue(),
    ):
        found = cells(source)
        assert list(found) == [*FACTS, "latitude", "longitude", LOT_AREA]
        assert found[LOT_AREA] == [pytest.approx(ground_area(LOT), rel=1e-6), None, None]


def test_a_shapefile_of_sales(tmp_path):
    ames = pl.read_csv(cp.ames()).head(300)
    points = projected(shapely.points(ames["Longitude"], ames["Latitude"]), 3417)
    path = write_layer(
        tmp_path / "sales.shp", points, "EPSG:3417", {"price": ames["Sale_Price"].to_list()}
    )
    sales = cp.read_sales(path)
    assert np.allclose(sales.facts["latitude"], ames["Latitude"], atol=1e-7, rtol=0)
    assert set(sales.paths) == set(tmp_path.iterdir())
    with pytest.raises(ComparandError, match="zip them together"):
        cells(path.read_bytes())
    path.with_suffix(".dbf").unlink()
    with pytest.raises(ComparandError, match=r"without its \.dbf"):
        cells(path)


@pytest.mark.parametrize(
    ("encoding", "given", "text"),
    [
        ("CP1250", "cp1250", "Łódź"),
        ("CP949", "cp949", "강남구"),
        ("GBK", None, "朝阳区"),
        ("CP1252", None, "Orléans"),
        ("UTF-8", None, "Łódź"),
    ],
)
def test_a_shapefile_with_and_without_its_code_page(tmp_path, encoding, given, text):
    path = write_layer(tmp_path / "a.shp", [LOT], "EPSG:4326", {text: [text]}, encoding=encoding)
    assert cells(path)[text] == [text]
    path.with_suffix(".cpg").unlink()
    assert cells(path, encoding=given)[text] == [text]


@pytest.mark.parametrize("kind", ["GeoPackage", "shapefile"])
def test_the_largest_layer_or_the_one_named(tmp_path, kind):
    for name, prices in (("few", [1]), ("many", [2, 3])):
        path = tmp_path / ("all.gpkg" if kind == "GeoPackage" else f"{name}.shp")
        write_layer(path, [LOT] * len(prices), "EPSG:4326", {"price": prices}, layer=name)
    files = {p.name: p.read_bytes() for p in tmp_path.iterdir()}
    data = files.get("all.gpkg") or zipped(files)
    raw = from_bytes("upload", data, Reading())
    assert (raw.cells["price"].to_list(), raw.notices[0].options) == ([2, 3], ("sheet",))
    assert cells(data, sheet="Few")["price"] == [1]
    with pytest.raises(ComparandError, match="no layer 'other'"):
        cells(data, sheet="other")


def test_a_layers_time_keeps_its_local_date(tmp_path):
    facts = {"sold": pa.array(EARLY.tz_localize("+05:30"))}
    assert cells(upload(tmp_path, "GeoPackage", facts=facts))["sold"] == DAYS


@pytest.mark.parametrize("kind", KINDS)
def test_layers_obey_the_limits_are_not_cut_and_ask_for_the_extra(tmp_path, monkeypatch, kind):
    (path := tmp_path / "upload").write_bytes(upload(tmp_path, kind))
    monkeypatch.setattr(partitions, "TEXT_BYTES", 10)
    assert partitions.partition(path, Reading()) == [partitions.Partition(path)]
    with monkeypatch.context() as patch, pytest.raises(LimitError, match="2 rows"):
        patch.setattr(limits, "MOST_ROWS", 2)
        cells(path)
    monkeypatch.setitem(sys.modules, "shapely", None)
    with pytest.raises(ComparandError, match="geo extra"):
        cells(path)


def test_references_to_other_files_are_not_followed(tmp_path):
    other = write_layer(tmp_path / "other.geojson", SHAPES, "EPSG:4326")
    linked = json.loads(other.read_text()) | {
        "crs": {"type": "link", "properties": {"href": str(other)}}
    }
    with pytest.raises(ComparandError, match="links are not followed"):
        cells(json.dumps(linked).encode())
    layer = f"<OGRVRTLayer name='other'><SrcDataSource>{other}</SrcDataSource></OGRVRTLayer>"
    vrt = f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"
    with pytest.raises(ComparandError, match="does not start as one"):
        cells(zipped({"a.shp": vrt, "a.shx": "", "a.dbf": ""}))
    package = write_layer(tmp_path / "a.gpkg", SHAPES, "EPSG:4326")
    with closing(sqlite3.connect(package)) as database:
        database.executescript("ALTER TABLE a RENAME TO b; CREATE VIEW a AS SELECT * FROM b")
    with pytest.raises(ComparandError, match="no table of features"):
        cells(package)


# Encodings


@pytest.mark.parametrize("rows", [30, 3000])
@pytest.mark.parametrize(
    ("encoding", "headers", "labels"),
    [
        ("cp950", "總價元,坪數,鄉鎮市區", "大安區,板橋區"),
        ("gbk", "总价,面积,区域", "朝阳,海淀"),
        ("cp1252", "Kaufpreis,Wohnfläche,Ort", "München,Gießen"),
        ("cp1252", "Hinta,Ala,Alue", "Töölö,Käpylä"),
        ("cp1252", "Kaupverð,Stærð,Bær", "Garðabær,Þorlákshöfn"),
        ("cp1252", "Price (£),Area m²,Town", "Ely,Hull"),
    ],
)
def test_encodings_are_recognised(encoding, headers, labels, rows):
    labels = labels.split(",")
    lines = [headers, *(f"{1000 * i},{i % 90}.5,{labels[i % 2]}" for i in range(rows))]
    found = cells("\n".join(lines).encode(encoding))
    assert found[headers.split(",")[2]][:2] == labels
    assert list(found) == headers.split(",")


@pytest.mark.parametrize(
    ("encoding", "headers"), [("cp949", "거래금액(만원),전용면적"), ("cp1251", "Цена,Площадь")]
)
def test_another_encoding_is_asked_for_and_never_guessed_past(tmp_path, encoding, headers):
    lines = [headers, *(f"{20_000 + 1000 * i},{50 + i}.5" for i in range(60))]
    (path := tmp_path / "sales.csv").write_bytes("\n".join(lines).encode(encoding))
    with pytest.raises(ComparandError) as error:
        cp.read_sales(path)
    assert "encoding" in error.value.options
    assert cp.read_sales(path, encoding=encoding).roles.price == headers.split(",")[0]
