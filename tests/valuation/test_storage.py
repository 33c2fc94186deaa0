import json
import zipfile

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markets import simulate, unsold
from polars.testing import assert_frame_equal

import comparand as cp


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.comparand"
    model.save(path)
    return path


def test_a_loaded_model_gives_identical_values_and_grids(model, saved, market, homes):
    loaded, table = cp.load(saved), pl.concat([unsold(homes), unsold(market)])
    for options in ({}, {"own_sales": True, "as_of": "2025-01-01"}):
        assert_frame_equal(
            loaded.value(table, **options).table,
            model.value(table, **options).table,
            check_exact=True,
        )
    assert loaded.explain(table, 5).to_dict() == model.explain(table, 5).to_dict()


@pytest.mark.parametrize("options", [{}, {"id": "address"}])
def test_the_file_holds_no_code_and_no_names(tmp_path, options):
    row = pl.int_range(pl.len())
    sales = (
        simulate(80)
        .drop("truth", "parcel_id")
        .with_columns(
            owner=pl.format("Secret {}", row % 9),
            address=pl.format("c/o Secret Person, {} Elm Road", row),
            remarks=pl.format(
                "A bright home with a garden, number {} of its kind in the whole of the town. Secret is selling it.",
                row,
            ),
        )
    )
    model = cp.fit(sales, **options)
    assert (model.layout.roles.address, model.layout.roles.description) == ("address", "remarks")
    model.save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        for name in archive.namelist():
            assert name.endswith((".json", ".npy", ".parquet"))
            data = archive.read(name)
            text = pl.read_parquet(data).write_json().encode() if name.endswith("parquet") else data
            assert b"secret" not in text.lower()


@given(share=st.floats(0, 0.999))
def test_a_truncated_file_is_named_as_damaged(saved, share):
    data, path = saved.read_bytes(), saved.with_name("cut")
    path.write_bytes(data[: int(share * len(data))])
    with pytest.raises(cp.ComparandError, match="damaged"):
        cp.load(path)


@given(share=st.floats(0, 0.9999))
def test_a_flipped_byte_never_changes_a_value_in_silence(model, saved, homes, share):
    data, path = bytearray(saved.read_bytes()), saved.with_name("flipped")
    data[int(share * len(data))] ^= 0xFF
    path.write_bytes(data)
    try:
        loaded = cp.load(path)
    except cp.ComparandError as error:
        assert "damaged" in str(error)
    else:
        assert loaded.value(unsold(homes)).table.equals(model.value(unsold(homes)).table)


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "new", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"product": "comparand", "format": 999}))
    with pytest.raises(cp.ComparandError, match="Upgrade"):
        cp.load(tmp_path / "new")
