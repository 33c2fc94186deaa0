import errno
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import polars as pl
import pytest

from comparand import ComparandError
from comparand.writing import scratch as scratches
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


@pytest.mark.parametrize(
    ("code", "windows_code", "cause"),
    [
        (errno.ENOSPC, None, "the disk is full"),
        (errno.EDQUOT, None, "your disk quota"),
        (errno.EACCES, None, "you have no permission"),
        (errno.EROFS, None, "the disk is read-only"),
        (errno.EACCES, 32, "it is open in another program"),
        (errno.EIO, None, os.strerror(errno.EIO)),
    ],
)
def test_each_cause_has_its_own_message(tmp_path, monkeypatch, code, windows_code, cause):
    def refuse(*_):
        error = OSError(code, os.strerror(code))
        error.winerror = windows_code
        raise error

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(ComparandError, match=f"out.csv: {cause}"):
        write_table(TABLE, tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_read_only_file_is_left_alone(tmp_path):
    (tmp_path / "out.csv").touch(0o444)
    with pytest.raises(ComparandError, match="the file is read-only"):
        write_table(TABLE, tmp_path / "out.csv")


WRITER = """
import sys
from comparand.writing import whole_file
with whole_file(sys.argv[1]) as scratch:
    scratch.write_text("theirs")
    print(flush=True)
    input()
"""


@pytest.fixture
def writer(tmp_path):
    """Another run, in the middle of a write."""
    command = [sys.executable, "-c", WRITER, tmp_path / "theirs"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def age(folder):
    then = time.time() - 2 * scratches.LONGEST_PAUSE
    for path in folder.rglob("*"):
        os.utime(path, (then, then))


def left_after_a_write(folder):
    write_table(TABLE, folder / "out.csv")
    return list(folder.glob(".*"))


def test_a_write_clears_what_a_killed_run_left(tmp_path, writer):
    writer.kill()
    writer.wait()
    assert any(tmp_path.glob(".*"))
    assert not left_after_a_write(tmp_path)


def test_a_run_that_still_writes_is_left_alone_however_slow(tmp_path, writer):
    assert left_after_a_write(tmp_path)
    age(tmp_path)
    assert left_after_a_write(tmp_path)
    writer.communicate(b"\n")
    assert (tmp_path / "theirs").read_text() == "theirs"


def test_without_a_lock_to_go_by_only_the_old_are_cleared(tmp_path, writer, monkeypatch):
    writer.kill()
    writer.wait()
    monkeypatch.setattr(scratches.socket, "gethostname", lambda: "another machine")
    (tmp_path / ".0123456789ab.partial").write_text("an earlier release's")
    (tmp_path / ".notes.partial").write_text("the user's")
    assert len(left_after_a_write(tmp_path)) == 3
    age(tmp_path)
    assert left_after_a_write(tmp_path) == [tmp_path / ".notes.partial"]
