"""However the bundled sales are saved, they read the same."""

import gzip
import zipfile

import polars as pl
import pyproj
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import comparand as cp
from comparand.errors import LimitError
from comparand.reading.formats import limits
from comparand.writing import write_table

DAY = pl.date("Year_Sold", "Mo_Sold", 15).alias("Sale_Date")
AMES = pl.read_csv(cp.ames()).with_columns(pl.col("Neighborhood").replace("Somerset", "Côte d’Été"))
AMES = AMES.with_columns(DAY).drop("Year_Sold", "Mo_Sold")
TEXT = AMES.write_csv()
GAPS = "," * (AMES.width - 1)


def dated(spelling):
    return AMES.with_columns(pl.col("Sale_Date").dt.strftime(spelling)).write_csv().encode()


VARIANTS = {
    "semicolons": lambda: AMES.write_csv(separator=";", decimal_comma=True).encode(),
    "tabs in UTF-16": lambda: AMES.write_csv(separator="\t").encode("utf-16"),
    "pipes": lambda: AMES.write_csv(separator="|", quote_style="always").encode(),
    "cp1252": lambda: TEXT.encode("cp1252"),
    "byte-order mark": lambda: TEXT.encode("utf-8-sig"),
    "typeset minus signs": lambda: TEXT.replace(",-", ",−").encode(),
    "CRLF": lambda: TEXT.replace("\n", "\r\n").encode(),
    "CR": lambda: TEXT.replace("\n", "\r").encode(),
    "gzip": lambda: gzip.compress(TEXT.encode()),
    "title and total": lambda: f"Sales, 2006 to 2010\n\nRun on: 1 May\n{TEXT}\nTotal,,9\n".encode(),
    "padded title": lambda: (
        f"Sale price report{GAPS}\n{GAPS}\n{TEXT}{GAPS}\nTOTAL{GAPS}\n".encode()
    ),
    "notice below": lambda: TEXT.replace(
        "\n", "\nSome listings are not in this download\n", 1
    ).encode(),
    "trailing separators": lambda: TEXT.replace("\n", ",\n").encode(),
    "upper case": lambda: TEXT.upper().encode(),
    "lower case": lambda: TEXT.lower().encode(),
    "day first": lambda: dated("%d/%m/%Y"),
    "month first": lambda: dated("%-m/%-d/%y"),
    "month names": lambda: dated("%B-%d-%Y"),
    "months": lambda: dated("%m-%Y"),
}


@pytest.fixture(scope="module")
def clean():
    return cp.read_sales(AMES)


def assert_same(sales, clean):
    def folded(table):
        return table.with_columns(pl.selectors.string().str.to_lowercase()).rename(str.lower)

    assert_frame_equal(sales.facts, clean.facts)
    assert_frame_equal(folded(sales.attributes), folded(clean.attributes))
    assert len(sales.everyone) == 2930


@pytest.mark.parametrize("name", VARIANTS)
def test_text_variants(tmp_path, clean, name):
    (tmp_path / "sales.csv").write_bytes(VARIANTS[name]())
    assert_same(cp.read_sales(tmp_path / "sales.csv"), clean)


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_other_formats(tmp_path, clean, suffix):
    write_table(AMES, tmp_path / f"sales{suffix}")
    assert_same(cp.read_sales(tmp_path / f"sales{suffix}"), clean)


def test_several_files_and_pandas(tmp_path, clean):
    AMES[:1000].write_csv(tmp_path / "a.csv")
    AMES[1000:].select(reversed(AMES.columns)).rename(str.upper).write_csv(tmp_path / "b.csv")
    assert_same(cp.read_sales(tmp_path / "*.csv"), clean)
    assert_same(cp.read_sales(AMES.to_pandas()), clean)


def test_a_workbook_with_a_cover_sheet_a_title_and_a_late_text_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Notes")
        sheet = book.add_worksheet("Sales")
        sheet.write(1, 1, "Sales of 2024")
        sheet.write_row(3, 1, ["Price", "Area", "Zip"])
        for row in range(1500):
            sheet.write_row(4 + row, 1, ["$1,200" if row == 1499 else 1000 + row, 50.5, "02100"])
    sales = cp.read_sales(tmp_path / "book.xlsx")
    assert sales.table.row(-1) == (1200, 50.5, "02100")
    assert len(sales) == 1500


def written(tmp_path, text, **options):
    (tmp_path / "sales.csv").write_text(text)
    return cp.read_sales(tmp_path / "sales.csv", **options)


def test_a_data_row_is_never_taken_for_the_header(tmp_path):
    text = "215000,2020-01-05,flat\n99000,2020-02-17,house\n"
    with pytest.raises(cp.ComparandError, match="columns="):
        written(tmp_path, text)
    assert written(tmp_path, text, columns="price,date,kind").facts["price"].to_list() == [
        215000,
        99000,
    ]


def test_ragged_rows_keep_their_place_and_shifted_ones_are_listed(tmp_path):
    rows = ['1000,50,5" step,a', "2000,60", "3000,1,200,x,b", "4000,70,y,c", "5000,80,z,d"]
    sales = written(tmp_path, "\n".join(["price,area,note,kind", *rows]))
    assert sales.facts.select("row", "price").rows() == [(1, 1000), (2, 2000), (4, 4000), (5, 5000)]
    assert "shifted" in sales.excluded["reason"].item()


def test_an_unclosed_quotation_mark_does_not_swallow_rows(tmp_path):
    rows = ["1000,50,a,b"] * 9 + ['1000,50,a,"b'] + ["1000,50,a,b"] * 9
    with pytest.raises(cp.ComparandError, match="quotation mark"):
        written(tmp_path, "\n".join(["price,area,note,kind", *rows]))


def test_projected_coordinates(clean):
    x, y = pyproj.Transformer.from_crs(4326, 3417, always_xy=True).transform(
        AMES["Longitude"], AMES["Latitude"]
    )
    projected = AMES.drop("Latitude", "Longitude").with_columns(X=pl.Series(x), Y=pl.Series(y))
    assert_frame_equal(
        cp.read_sales(projected, crs="EPSG:3417").facts, clean.facts, abs_tol=1e-7, rel_tol=0
    )
    assert "crs=" in cp.read_sales(projected).to_dict()["check"][0]


def projected(crs, latitude, longitude):
    step = pl.int_range(30, eager=True) / 1000
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(
        longitude + step, latitude + step
    )
    return pl.DataFrame(
        {"price": 1000, "east": x, "north": y, "lat": latitude + step, "lon": longitude + step}
    )


@pytest.mark.parametrize(
    ("crs", "place", "names"),
    [
        ("EPSG:2263", (40.8, -73.9), {"east": "X", "north": "Y"}),
        ("EPSG:4548", (39.9, 116.4), {"east": "X", "north": "Y"}),
        ("EPSG:4548", (39.9, 116.4), {"east": "Y", "north": "X"}),
    ],
)
def test_projected_coordinates_beside_degrees_and_either_way_round(crs, place, names):
    table = projected(crs, *place).rename(names)
    found = cp.read_sales(table, crs=crs).facts.select("latitude", "longitude")
    assert found.row(0) == pytest.approx(place)


@pytest.mark.parametrize(
    ("table", "crs", "message"),
    [
        (projected(2263, 40.8, -73.9).drop("east", "north"), "EPSG:2263", "already in degrees"),
        (projected(4548, 39.9, 116.4), "EPSG:27700", "do not lie where"),
        (projected(2180, 52.2, 21.0).rename({"east": "Y", "north": "X"}), "EPSG:2180", "fits both"),
    ],
)
def test_a_system_that_does_not_fit_is_refused(table, crs, message):
    with pytest.raises(cp.ComparandError, match=message):
        cp.read_sales(table, crs=crs)


def test_points_and_compass_letters(clean):
    y, x = pl.col("Latitude"), pl.col("Longitude")
    for columns in (
        {"Location": pl.format("POINT ({} {})", x, y)},
        {"lat": pl.format("{}° N", y), "lon": pl.format("{} W", -x)},
    ):
        table = AMES.with_columns(**columns).drop("Latitude", "Longitude")
        assert_frame_equal(cp.read_sales(table).facts, clean.facts)


def test_a_homes_file_may_be_saved_another_way(tmp_path, model, homes):
    table = homes.drop("price", "truth").head(30)
    other = table.rename({"latitude": "Lat", "longitude": "LNG", "area": "Area (m²)", "age": "AGE"})
    other.write_csv(tmp_path / "homes.csv", separator=";", decimal_comma=True)
    assert_frame_equal(model.value(tmp_path / "homes.csv").table, model.value(table).table)


@pytest.mark.parametrize(
    ("limit", "value", "what"),
    [
        ("MOST_ROWS", 100, "rows"),
        ("MOST_COLUMNS", 10, "columns"),
        ("MOST_CELLS", 999, "cells"),
        ("MOST_BYTES", 999, "bytes"),
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_limits(tmp_path, monkeypatch, suffix, limit, value, what):
    write_table(AMES.head(200), tmp_path / f"sales{suffix}")
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(LimitError, match=f"more than {value} {what}"):
        cp.read_sales(tmp_path / f"sales{suffix}")


def test_archives_are_measured_before_they_are_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 10**5)
    (tmp_path / "big.csv.gz").write_bytes(gzip.compress(b"0" * 10**6))
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b"0" * 10**6)
    for name in ("big.csv.gz", "big.xlsx"):
        with pytest.raises(LimitError, match="unpacked"):
            cp.read_sales(tmp_path / name)
