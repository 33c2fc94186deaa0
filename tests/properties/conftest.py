"""Each property of the values is tested through every door: Python, the command line and HTTP."""

import json

import numpy as np
import polars as pl
import pytest
from fastapi.testclient import TestClient
from markets import suburb

import comparand as cp
from comparand.cli import run
from comparand.web.server import create_app

FIGURES = dict.fromkeys(("value", "low", "high", "fsd", "confidence"), pl.Float64)
TYPES = FIGURES | {"note": pl.String}


class Python:
    """A door raises ComparandError for a refusal, and keeps the last values' `notices`."""

    def __init__(self, folder, capsys):
        self.folder, self.capsys, self.notices = folder, capsys, []

    def value(self, model, homes, **options):
        values = model.value(homes, **options)
        self.notices = list(values.notices)
        return values.table.select(list(TYPES))

    def explain(self, model, homes, **options):
        return model.explain(homes, **options).to_dict()


class CommandLine(Python):
    def value(self, model, homes, **options):
        out = self.folder / "values.csv"
        self.notices = self._run("value", model, homes, options | {"out": out})["notices"]
        return pl.read_csv(out, columns=list(TYPES), schema_overrides=TYPES)

    def explain(self, model, homes, **options):
        return self._run("explain", model, homes, options)

    def _run(self, command, model, homes, options):
        model.save(self.folder / "model")
        homes.write_csv(self.folder / "homes.csv")
        words = [command, self.folder / "model", self.folder / "homes.csv", "--json"]
        for name, given in options.items():
            words += [f"--{name.replace('_', '-')}", *([] if given is True else [given])]
        status, (out, err) = run(list(map(str, words))), self.capsys.readouterr()
        if status == 2:
            raise cp.ComparandError(" ".join(err.split()))
        return json.loads(out)


class Http(Python):
    def value(self, model, homes, **options):
        answer = self._post("value", model, homes, options)
        self.notices = answer["notices"]
        return pl.DataFrame(answer["values"], schema=TYPES)

    def explain(self, model, homes, **options):
        return self._post("explain", model, homes, options)

    def _post(self, route, model, homes, options):
        with TestClient(create_app(model), "http://127.0.0.1:8000") as client:
            body = {"homes": json.loads(homes.write_json()), **options}
            response = client.post(f"/api/{route}", json=body)
        if response.status_code in (400, 422):
            raise cp.ComparandError(response.text)
        return response.json()


@pytest.fixture(params=[Python, CommandLine, Http], ids=lambda kind: kind.__name__)
def door(request, tmp_path, capsys):
    return request.param(tmp_path, capsys)


@pytest.fixture(scope="session")
def sales():
    """A sixth of the homes sell twice: half of them years apart, and half as flips that gain 25%."""
    first, random = suburb(3000).drop("truth"), np.random.default_rng(5)

    def resold(homes, days, gain):
        noise = np.exp(random.normal(0, 0.04, len(homes)))
        return homes.with_columns(
            (pl.col("price") * gain * noise).round(), pl.col("sale_date") + pl.duration(days=days)
        )

    early = first.filter(pl.col("sale_date").dt.year() < 2022)
    flipped = early[:250].with_columns((pl.col("price") * 0.9).round())
    rest = first.join(flipped, "parcel_id", how="anti")
    return pl.concat(
        [rest, flipped, resold(flipped, 120, 1.25), resold(early[250:500], 700, 1.166)]
    )


@pytest.fixture(scope="session")
def model(sales):
    return cp.fit(sales)


@pytest.fixture(scope="session")
def homes():
    return suburb(1000, seed=1, first_id=10**6)
