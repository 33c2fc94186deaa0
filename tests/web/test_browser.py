"""The web app and the report in a real browser."""

import shutil
import subprocess
import sys

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "</script><img src=x onerror=console.error(1)><a href='//x.example'>a</a>"
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no Chromium")


@pytest.fixture
def address():
    command = [sys.executable, "-m", "comparand", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()


def test_from_upload_to_a_valued_home_with_markup_kept_as_text(address, market):
    sales = (
        market.drop("truth")
        .head(300)
        .with_columns(
            pl.col("kind").replace("house", MARKUP),
            pl.format("={}", "parcel_id").alias("parcel_id"),
        )
    )
    sales = sales.rename({"age": "<img src=y>age", "price": "Y1"})
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_context()
        errors, requests = [], []
        context.on(
            "console", lambda message: message.type == "error" and errors.append(message.text)
        )
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(address)
        page.set_input_files(
            "#sales",
            {
                "name": "<img src=z>.csv",
                "mimeType": "text/csv",
                "buffer": sales.write_csv().encode(),
            },
        )
        expect(page.locator("#reading .error")).to_contain_text("no price column", timeout=30_000)
        page.select_option("#roles [name=price]", "Y1")
        expect(page.locator("#lines")).to_contain_text(
            "300 rows of <img src=z>.csv", timeout=30_000
        )
        page.click("#fit")
        expect(page.locator("#progress")).to_be_visible()
        expect(page.locator("#home")).to_be_visible(timeout=240_000)

        page.fill("#home [name=area]", "120 m²")
        page.click("text=Value it")
        expect(page.locator("#home .result")).to_contain_text("is worth", timeout=60_000)
        expect(page.locator("#home .result svg").first).to_be_visible()
        page.evaluate("document.querySelectorAll('#home [name]').forEach(x => x.value = '')")
        page.click("text=Value it")
        expect(page.locator("#home .error")).to_contain_text("at least one fact")
        page.fill("#places [name=want]", "beds>=3")
        page.select_option("#places [name=area]", "kind")
        page.click("#places button")
        expect(page.locator("#places .result")).to_contain_text(MARKUP, timeout=60_000)
        assert ",'=P1000," in context.request.get(address + "app/files/values.csv").text()
        assert page.locator("img, a[href*=example]").count() == 0

        page.goto(address + "app/files/report.html")
        expect(page.locator(".chart").last.locator("svg").first).to_be_visible()
        assert page.locator("img, a[href*=example]").count() == 0
        assert {"Price index", "Ratio study", "What drives prices", "Market segments"} <= set(
            page.locator("h2").all_inner_texts()
        )
        assert errors == []
        assert [url for url in requests if not url.startswith(address)] == []
