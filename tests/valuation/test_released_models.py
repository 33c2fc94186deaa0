"""What a user saved with a release opens, whole, in this one."""

import dataclasses
import json
import typing
import zipfile

import numpy as np
import polars as pl
import pytest
from markets import ROOT
from polars.testing import assert_frame_equal
from reference.saved_models import CASES, FIGURES, FOLDER, TERMS

import comparand as cp
from comparand.cli import run
from comparand.valuation.fitted import Fitted
from comparand.valuation.storage.fields import stored_fields
from comparand.valuation.storage.migrations import FORMAT

FILES = sorted(FOLDER.glob("*.comparand"))


@pytest.fixture(scope="module", params=FILES, ids=lambda path: path.stem)
def released(request):
    return request.param, cp.load(request.param)


def test_every_format_has_every_case():
    names = {f"format_{number}_{case}" for number in range(1, FORMAT + 1) for case in CASES}
    assert {path.stem for path in FILES} == names - {"format_1_texts"}


def without_address(model):
    """Format 1 did not hold it."""
    sales = model.fitted.training_set
    layout = dataclasses.replace(
        sales.layout, roles=dataclasses.replace(sales.layout.roles, address=None)
    )
    facts = sales.facts.with_columns(address=pl.lit(None, pl.String))
    sales = dataclasses.replace(sales, layout=layout, facts=facts)
    return dataclasses.replace(model, fitted=dataclasses.replace(model.fitted, training_set=sales))


def test_it_keeps_all_its_sales_and_settings(released, tmp_path):
    path, model = released
    sales, options = CASES[path.stem.split("_", 2)[2]](tmp_path)
    fresh = cp.fit(sales, **options)
    if path.stem.startswith("format_1"):
        fresh = without_address(fresh)
    old, new = model.fitted.training_set, fresh.fitted.training_set
    assert_frame_equal(old.facts, new.facts)
    assert_frame_equal(old.attributes, new.attributes, check_column_order=False)
    # Format 1 had no recipe, and the others' comments may be reworded.
    assert bool(old.layout.recipe) != path.stem.startswith("format_1")
    new = dataclasses.replace(new, layout=dataclasses.replace(new.layout, recipe=old.layout.recipe))
    assert (old.layout, old.effort, old.seed) == (new.layout, new.effort, new.seed)
    assert len(set(model.fitted.parcel_index.parcels)) == len(
        set(fresh.fitted.parcel_index.parcels)
    )


def test_it_still_gives_its_values(released):
    path, model = released
    expected, is_refitted = pl.read_csv(path.with_suffix(".csv")), path.stem.startswith("format_1")
    # Format 1 held out every sold parcel, and these homes are its sales.
    values = model.value(expected.drop(FIGURES), held_out=is_refitted, **TERMS)
    assert any("fitted again" in notice for notice in values.notices) == is_refitted
    changes = np.abs(np.log(values.table.select(FIGURES) / expected.select(FIGURES)))
    if is_refitted:
        assert np.median(changes) < 0.03
        assert values["value"].is_between(expected["low"], expected["high"]).all()
    else:
        assert changes.max() < 2e-4


def test_upgrade_saves_the_refitted_model_and_leaves_the_old_file(tmp_path):
    old, new = FOLDER / "format_1_hashed_ids.comparand", tmp_path / "new.comparand"
    before, homes = old.read_bytes(), pl.read_csv(old.with_suffix(".csv")).drop(FIGURES)
    assert run(["upgrade", str(old), "--out", str(old)]) == 2
    assert run(["upgrade", str(old), "--out", str(new)]) == 0
    assert old.read_bytes() == before
    assert not cp.load(new).notices
    assert cp.load(new).value(homes).table.equals(cp.load(old).value(homes).table)
    with zipfile.ZipFile(new) as archive:
        assert json.loads(archive.read("manifest.json"))["format"] == FORMAT
        assert (
            "Elm"
            not in pl.read_parquet(archive.read("model/training_set/facts.parquet")).write_json()
        )


def schema(kind, path="model", axes=""):
    """A line for each thing that a model file holds."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        for _, its_kind, mark in stored_fields(kind):
            yield from schema(its_kind, f"{path}/{mark.key}", mark.axes)
    elif type(None) in arguments:
        yield from schema(arguments[0], f"{path}?", axes)
    elif origin is tuple:
        yield from schema(arguments[0], f"{path}[]", axes)
    else:
        yield f"{path}: {(origin or kind).__name__}{f' ({axes})' * bool(axes)}"


def test_the_schema_changes_only_with_the_format():
    """If this fails, add a migration, a new snapshot and new saved models."""
    snapshot = ROOT / "tests" / "reference" / f"schema_{FORMAT}.txt"
    assert sorted(schema(Fitted)) == snapshot.read_text().splitlines()
