"""The HTTP API under a bounded load on loopback."""

import http.client
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import polars as pl

import comparand as cp
from benchmarks.measure import table


def latencies(port, bodies):
    connection, seconds = http.client.HTTPConnection("127.0.0.1", port), []
    for body in bodies:
        start = time.perf_counter()
        connection.request("POST", "/api/value", body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        response.read()
        seconds.append(time.perf_counter() - start if response.status == 200 else None)
    return seconds


def run(data, scratch, options):
    rows = []
    for name in ("ames", "king"):
        cp.fit(data / "markets" / name / "train.csv").save(scratch / "served")
        homes = (
            pl.read_csv(data / "markets" / name / "test.csv", infer_schema_length=None)
            .drop("price")
            .to_dicts()
        )
        command = [
            sys.executable,
            "-m",
            "comparand",
            "serve",
            "--port",
            "0",
            "--model",
            scratch / "served",
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                port = urlsplit(server.stderr.readline().split()[-1]).port
                latencies(port, [json.dumps({"homes": homes[:1]})])
                for size, clients, count in ((1, 1, 200), (1, 4, 50), (500, 1, 20)):
                    bodies = [json.dumps({"homes": homes[k : k + size]}) for k in range(count)]
                    start = time.perf_counter()
                    with ThreadPoolExecutor(clients) as pool:
                        found = [
                            s
                            for part in pool.map(latencies, [port] * clients, [bodies] * clients)
                            for s in part
                        ]
                    rate, good = len(found) / (time.perf_counter() - start), [s for s in found if s]
                    times = {
                        "median ms": 1000 * statistics.median(good),
                        "95% ms": 1000 * statistics.quantiles(good, n=20)[-1],
                    }
                    load = {"market": name, "homes": size, "clients": clients}
                    rows.append(
                        {
                            **load,
                            **times,
                            "requests a second": rate,
                            "errors": len(found) - len(good),
                        }
                    )
            finally:
                server.terminate()
    table("The HTTP API", rows)
