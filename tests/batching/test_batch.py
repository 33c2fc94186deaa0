import json
import os
import re
import resource
import secrets
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import polars as pl
import psutil
import pytest
from distributed import Client
from markets import simulate, unsold
from polars.testing import assert_frame_equal

import comparand as cp
from comparand.messages import as_flag, worded
from comparand.options import Reading
from comparand.reading.formats import partitions

HOMES = unsold(simulate(3000, seed=5, first_id=10**7))
BATCH = [sys.executable, "-m", "comparand", "batch", "--out", "out", "--workers", "1", "model"]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A real scheduler and two workers, on loopback."""
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    shared = [
        "--scheduler-file",
        file,
        "--host",
        "127.0.0.1",
        "--dashboard-address",
        "127.0.0.1:0",
        "--no-dashboard",
    ]
    roles = (["scheduler", "--port", "0"], ["worker", "--nworkers", "2", "--nthreads", "1"])
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *shared], stderr=subprocess.DEVNULL)
        for role in roles
    ]
    try:
        with Client(scheduler_file=file, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield client
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


@pytest.fixture
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(partitions, "PARQUET_ROWS", 700)
    monkeypatch.setattr(partitions, "TEXT_BYTES", 40_000)
    model.save("model")
    HOMES.write_parquet("a.parquet")
    notes = HOMES.with_columns(remark=pl.lit('two\nlines, "quoted"')).write_csv()
    (tmp_path / "b.csv").write_text(
        f"Homes on the book\n\n{notes}".replace("\nP10003", "\n\nP10003")
    )
    return tmp_path


def run(client, inputs=("a.parquet", "b.csv"), model="model", **options):
    return cp.batch(model, inputs, out="out", scheduler=client.scheduler.address, **options)


def assert_complete(model, sources, homes=HOMES, **terms):
    found = pl.read_parquet("out/*.parquet").sort("source", "row")
    expected = model.value(homes, **terms).table
    assert_frame_equal(
        found,
        pl.concat(expected.select(pl.lit(name).alias("source"), pl.all()) for name in sources),
        check_exact=True,
    )


def test_pieces_of_a_text_file_hold_every_row_once(folder):
    pieces = [
        piece.read(Reading()).cells for piece in partitions.partition(folder / "b.csv", Reading())
    ]
    assert len(pieces) > 4
    assert pl.concat(pieces)["parcel_id"].equals(HOMES["parcel_id"])


def test_rows_are_chosen_joined_and_carried_as_in_value(folder, scheduler, model):
    HOMES.drop("area").write_parquet("a.parquet")
    HOMES.select("parcel_id", "area").reverse().write_csv("areas.csv")
    options = {"where": ["kind=house"], "carry": ["kind"], "join": ["areas.csv"]}
    first = run(scheduler, ["a.parquet"], **options)
    first.parts[-1].unlink()
    run(scheduler, ["a.parquet"], **options)
    assert_complete(model, ["a.parquet"], where=options["where"], carry=options["carry"])


def test_values_equal_values_and_a_rerun_does_only_what_is_missing(folder, scheduler, model):
    first = run(scheduler)
    assert (first.rows, first.reused) == (6000, 0)
    first.parts[-2].unlink()
    assert run(scheduler).reused == len(first.parts) - 1
    assert_complete(model, ["a.parquet", "b.csv"])
    os.utime("b.csv", (0, 0))
    assert run(scheduler).reused == 5
    assert run(scheduler, level=0.5).reused == 0
    assert_complete(model, ["a.parquet", "b.csv"], level=0.5)


def test_a_bad_partition_is_named_and_costs_no_other(folder, scheduler, model):
    (folder / "cut.parquet").write_bytes((folder / "a.parquet").read_bytes()[:500])
    (folder / "other.csv").write_text("colour,shade\nred,dark\n")
    with pytest.raises(cp.ComparandError, match=r"cut\.parquet.*other\.csv.*none of the columns"):
        run(scheduler, ["a.parquet", "cut.parquet", "other.csv"])
    assert_complete(model, ["a.parquet"])


def test_each_home_goes_to_its_own_markets_model(folder, scheduler):
    sales = simulate(900).drop("truth")
    sales.filter((pl.col("kind") != "bungalow") | (pl.int_range(pl.len()) < 30)).write_csv(
        "sales.csv"
    )
    result = run(scheduler, ["a.parquet"], "sales.csv", by="kind")
    values = result.scan().collect()["value"]
    own = cp.fit(sales.filter(kind="terrace")).value(HOMES.filter(kind="terrace"))["value"]
    assert values.filter(HOMES["kind"] == "terrace").equals(own)
    assert values.filter(HOMES["kind"] == "bungalow").count() == 0
    assert run(scheduler, ["a.parquet"], "sales.csv", by="kind").reused == 5


def test_killing_a_worker_loses_and_repeats_no_row(folder, scheduler, model):
    victim, many = next(iter(scheduler.run(os.getpid).values())), pl.concat([HOMES] * 10)
    many.write_parquet("a.parquet")

    def kill():
        wait_for(lambda: any(folder.glob("out/*.parquet")))
        os.kill(victim, signal.SIGKILL)

    killer = threading.Thread(target=kill)
    killer.start()
    run(scheduler, ["a.parquet"])
    killer.join()
    assert_complete(model, ["a.parquet"], many)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_whole_job_and_rerunning_it(folder, model, number):
    names = [f"h{k:02}.parquet" for k in range(40)]
    for name in names:
        HOMES.write_parquet(name)
    command = [*BATCH, *names]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE) as job:
        wait_for(lambda: any(folder.glob("out/*.parquet")))
        workers = psutil.Process(job.pid).children()
        # As a terminal does, to the workers too.
        os.killpg(job.pid, number)
        said = job.communicate(timeout=60)[1]
    wait_for(lambda: not any(map(is_alive, workers)))
    if number != signal.SIGKILL:
        assert (job.returncode, said) == (128 + number, b"")
        assert not any(folder.glob("out/.*"))
    done = len(list(folder.glob("out/*.parquet")))
    assert 0 < done < len(names)
    assert json.loads(subprocess.check_output([*command, "--json"]))["reused"] == done
    assert not any(folder.glob("out/.*"))
    assert_complete(model, names)


def test_a_part_that_does_not_fit_stops_the_job_with_one_message(folder):
    # The model must fit under the limit, and the part must not.
    limit = Path("model").stat().st_size + 10_000
    ids = [secrets.token_hex(limit // len(HOMES) + 50) for _ in range(len(HOMES))]
    HOMES.with_columns(parcel_id=pl.Series(ids)).write_parquet("a.parquet")
    done = subprocess.run(
        [*BATCH, "a.parquet"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert re.fullmatch(r"comparand: Cannot write .*parquet: it is larger than .*\n", done.stderr)
    assert not any(folder.glob("out/*"))


def test_a_workers_error_keeps_its_options(folder, scheduler):
    with pytest.raises(cp.ComparandError) as caught:
        run(scheduler, ["a.parquet"], as_of="soon")
    assert "a.parquet: --as-of 'soon'" in worded(caught.value.message, as_flag)
