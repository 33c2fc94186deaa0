import json

import pytest
from markets import unsold

from comparand.appraisal import Appraisal
from comparand.messages import Message, option
from comparand.web import job
from comparand.web.controls import LABELS
from comparand.web.server import STATIC


@pytest.mark.parametrize("path", ["/api/value", "/api/explain"])
def test_the_api_names_its_fields_and_claims_no_others(client, homes, path):
    sent = {"homes": json.loads(unsold(homes).head(2).write_json())}
    refusal = client.post(path, json=sent | {"as_of": "soon"}).json()["detail"]
    assert refusal.startswith("\"as_of\" 'soon' is not")
    notices = client.post(path, json=sent | {"as_of": "2021-06-30"}).json()["notices"]
    assert notices[-1].endswith("fit with --until (on the command line).")


def test_a_notice_names_a_field_of_the_api_but_no_control_of_the_page(client, market):
    sold = market.drop("truth").head(9)
    sent = client.post("/api/value", json={"homes": json.loads(sold.write_json())}).json()
    assert sent["notices"][-1].endswith('use "held_out" set to true.')
    shown = client.post("/app/homes", content=sold.write_csv()).json()
    assert "use --held-out (on the command line)." in shown["html"]


def test_the_page_names_its_controls(client, market):
    client.post("/app/sales", content=market.drop("truth").head(200).write_csv())
    refusal = client.post("/app/places", json={"budget": "plenty"}).json()["detail"]
    assert refusal == "“Budget” needs a number, not 'plenty'."


def test_each_control_that_a_message_can_name_is_on_the_page():
    page = "".join((STATIC / name).read_text("utf-8") for name in ("index.html", "app.js"))
    assert not [label for label in LABELS.values() if label not in page]


def test_a_fits_findings_and_report_claim_no_keyword(market, monkeypatch, capsys, tmp_path):
    notice = Message(f"Name it with {option('price')}, or {option('sheet')}.")
    monkeypatch.setattr(Appraisal, "findings", lambda _: [notice])
    market.drop("truth").head(100).write_csv(tmp_path / "sales.csv")
    job.run(str(tmp_path / "sales.csv"), "sales", str(tmp_path), {})
    expected = "Name it with “Price”, or --sheet (on the command line)."
    assert json.loads(capsys.readouterr().out.splitlines()[-1])["findings"] == [expected]
    assert expected in (tmp_path / "report.html").read_text("utf-8")
