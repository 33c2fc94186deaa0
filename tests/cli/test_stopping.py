"""Commands that are cut short, by a signal or by the disk."""

import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
import pytest

COMMAND = [sys.executable, "-m", "comparand"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
MID_WRITE = """
import signal, sys, time
from comparand import cli
from comparand.writing import whole_file

class Swallower:
    def __del__(self):
        signal.raise_signal(int(sys.argv[1]))

def run(_):
    with whole_file("out/file") as scratch:
        scratch.write_text("half")
        {}
        for _ in range(3000):
            time.sleep(0.01)

cli.run = run
cli.main()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("how", ["signal.raise_signal(int(sys.argv[1]))", "Swallower()"])
def test_a_signal_during_a_write_leaves_nothing(tmp_path, number, how):
    command = [sys.executable, "-c", MID_WRITE.format(how), str(int(number))]
    done = subprocess.run(command, cwd=tmp_path, timeout=20, **PIPES)
    assert (done.returncode, done.stderr) == (128 + number, "")
    assert not any((tmp_path / "out").iterdir())


@pytest.mark.parametrize("name", ["fit", "appraise"])
def test_ctrl_c_stops_a_fit_quietly(comparand, name):
    with subprocess.Popen([*COMMAND, name, "sales.csv", "--out", "out"], **PIPES) as job:
        job.stderr.readline()
        time.sleep(0.2)
        job.send_signal(signal.SIGINT)
        assert "Traceback" not in job.stderr.read()
    assert job.returncode == 130
    assert not Path("out").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_the_server_ends_its_fit_and_removes_its_files(tmp_path, number):
    command, environment = [*COMMAND, "serve", "--port", "0"], os.environ | {"TMPDIR": tmp_path}
    with subprocess.Popen(command, env=environment, start_new_session=True, **PIPES) as server:
        try:
            with httpx.Client(base_url=server.stderr.readline().split()[-1], timeout=60) as page:
                page.post("/app/sales?demo=true")
                page.post("/app/fit")
            (fit,) = psutil.Process(server.pid).children()
        finally:
            os.killpg(server.pid, number)
        assert server.stderr.read() == ""
    assert server.returncode == 128 + number
    assert not fit.is_running()
    assert not any(tmp_path.glob("comparand-*"))


@pytest.mark.parametrize(
    ("line", "name", "limit"),
    [
        ("value model.comparand sales.csv --out", "v.csv", 1000),
        ("value model.comparand sales.csv --out", "v.parquet", 1000),
        ("value model.comparand sales.csv --out", "v.xlsx", 1000),
        ("value model.comparand one.csv --out", "v.xlsx", 1000),
        ("value model.comparand one.csv --out", "v.xlsx", 4000),
        ("upgrade model.comparand --out", "copy", 1000),
        ("explain model.comparand homes.csv --report", "page.html", 1000),
        ("appraise sales.csv --quick --out .", "report.html", 1000),
    ],
)
def test_an_output_that_does_not_fit_gets_one_message(comparand, line, name, limit):
    Path("one.csv").write_text("\n".join(Path("homes.csv").read_text().splitlines()[:2]))
    line += "" if line.endswith(".") else f" {name}"
    assert comparand(line).status == 0
    before = {path: path.read_bytes() for path in Path().iterdir()}
    done = subprocess.run(
        [*COMMAND, *line.split()],
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        **PIPES,
    )
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert re.match(f"comparand: Cannot write {name}: it is larger", done.stderr.splitlines()[-1])
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_disk_too_full_for_the_compilers_cache_stops_nothing(comparand, tmp_path):
    done = subprocess.run(
        [*COMMAND, "explain", "model.comparand", "homes.csv"],
        env=os.environ | {"NUMBA_CACHE_DIR": tmp_path / "cache", "PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        **PIPES,
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_standard_output_on_a_full_disk(comparand, flags):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "inspect", "sales.csv", *flags]
        done = subprocess.run(command, **PIPES | {"stdout": full})
    assert done.returncode == 2
    assert re.fullmatch(r"comparand: .* standard output: the disk is full.*\n", done.stderr)
