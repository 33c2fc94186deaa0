import json

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markets import unsold

import comparand as cp
from comparand.web import guard
from comparand.web.server import create_app

TOKEN = "a-long-enough-secret"


@pytest.fixture
def rows(homes):
    return json.loads(unsold(homes).head(20).write_json())


def test_values_and_grids_equal_a_files(client, model, homes, rows, tmp_path):
    unsold(homes).head(20).write_csv(tmp_path / "homes.csv")
    expected = model.value(tmp_path / "homes.csv", level=0.8).to_dict()["values"]
    as_text = [{name: f" {cell}" for name, cell in row.items()} for row in rows]
    for sent in (rows, as_text):
        assert (
            client.post("/api/value", json={"homes": sent, "level": 0.8}).json()["values"]
            == expected
        )
    grid = client.post("/api/explain", json={"homes": rows, "row": 3}).json()
    assert grid == model.explain(tmp_path / "homes.csv", 3).to_dict()


def test_the_schema_has_the_models_columns(client):
    home = client.get("/openapi.json").json()["components"]["schemas"]["Valuing"]["properties"][
        "homes"
    ]["items"]
    assert home["properties"]["kind"]["examples"] == ["bungalow", "house", "terrace"]
    assert "price" not in home["properties"]
    assert client.get("/api/health").json() == {"status": "ok", "model": True}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({}, "homes"),
        ({"homes": []}, "homes"),
        ({"homes": [{"area": [1]}]}, "area"),
        ({"homes": [{"colour": 1}]}, "area"),
        ({"homes": [{"area": 90}], "level": 90}, "level"),
        ({"homes": [{"area": 90}], "as_of": "soon"}, "as_of"),
        ({"homes": [{"area": 90}], "scores": "a/path"}, "scores"),
    ],
)
def test_a_bad_request_names_the_field(client, body, field):
    response = client.post("/api/value", json=body)
    assert response.status_code in (400, 422)
    assert field in response.text


cells = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
names = st.sampled_from(
    [
        "area",
        "AREA",
        "age",
        "kind",
        "latitude",
        "longitude",
        "parcel_id",
        "price",
        "sale_date",
        "*",
        "",
    ]
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.dictionaries(names, cells), min_size=1, max_size=3),
    st.sampled_from(["value", "explain"]),
)
def test_no_home_causes_a_server_error(client, sent, path):
    response = client.post(
        f"/api/{path}",
        content=json.dumps({"homes": sent}),
        headers={"content-type": "application/json"},
    )
    assert response.status_code < 500


@pytest.mark.parametrize(
    "headers", [{"host": "rebound.example"}, {"origin": "http://other.example"}, {"origin": "null"}]
)
def test_other_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/health", headers=headers).status_code == 403


def test_listening_elsewhere_needs_a_token():
    with pytest.raises(cp.ComparandError, match="needs a token"):
        cp.serve(host="0.0.0.0")
    client = TestClient(create_app(token=TOKEN), "http://lender.example")
    assert [
        client.get("/api/health", headers={"authorization": f"Bearer {t}"}).status_code
        for t in ("", "x", TOKEN)
    ] == [401, 401, 200]
    assert client.get(f"/?token={TOKEN}").url.query == b""
    assert client.get("/api/health").status_code == 200


def test_uploads_are_capped_even_without_a_length(client, monkeypatch):
    monkeypatch.setattr(guard, "MOST_UPLOAD_BYTES", 100)
    assert client.post("/app/sales", content=b"x" * 101).status_code == 413
    assert client.post("/app/sales", content=iter([b"x" * 60] * 2)).status_code == 413


def test_one_browser_never_sees_anothers_file(app, client, market):
    assert (
        "400 rows"
        in client.post("/app/sales", content=market.head(400).write_csv()).json()["lines"][0]
    )
    other = TestClient(app, "http://127.0.0.1:8000")
    assert other.get("/app/state").json()["reading"] is None
    assert other.get("/app/files/values.csv").status_code == 409
    assert client.get("/app/files/your file").status_code == 404


@pytest.mark.parametrize("path", ["/api/value", "/api/explain"])
def test_a_notice_speaks_of_the_requests_own_fields(client, rows, path):
    home = {name: cell for name, cell in rows[0].items() if name != "area"}
    notices = client.post(path, json={"homes": [home]}).json()["notices"]
    assert notices[0].startswith("Not given in homes: area")


@pytest.mark.parametrize("route", ["/api/value", "/api/explain"])
def test_a_request_cannot_name_an_index_file(client, rows, route, tmp_path):
    (path := tmp_path / "index.csv").write_text("year,hpi\n2020,100\n2021,105\n2025,120\n")
    response = client.post(route, json={"homes": rows, "index": str(path)})
    assert response.is_client_error
    assert "index" in response.text
