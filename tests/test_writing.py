import zipfile

import polars as pl
import pytest

from comparand import ComparandError
from comparand.writing import whole_file, write_table

TEXTS = ["=1+1", "+1", "-2", "@SUM(A1)", "{=1+1}", "00123", "https://example.com", "朝阳"]
TABLE = pl.DataFrame({"id": TEXTS, "value": [-1.5] * len(TEXTS)})


def test_csv_guards_text_and_leaves_numbers(tmp_path):
    write_table(TABLE, tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1:]
    assert lines == [
        f"{prefix}{text},-1.5" for prefix, text in zip(["'"] * 4 + [""] * 4, TEXTS, strict=True)
    ]


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    write_table(TABLE, tmp_path / "out.xlsx")
    assert pl.read_excel(tmp_path / "out.xlsx").equals(TABLE)
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_parquet_is_exact(tmp_path):
    write_table(TABLE, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(TABLE)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(target) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_overwritten_even_by_another_name(tmp_path):
    (tmp_path / "sales.csv").write_text("sales")
    (tmp_path / "link.csv").symlink_to(tmp_path / "sales.csv")
    with pytest.raises(ComparandError, match="overwrite an input"):
        write_table(TABLE, tmp_path / "sales.csv", [tmp_path / "link.csv"])
