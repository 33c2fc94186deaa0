"""The examples in the docs run, and the docs' links lead somewhere."""

import re
import shlex

import pytest
from markets import ROOT, shared

from comparand.cli import run

PAGES = sorted((ROOT / "docs").glob("*.md"))


def run_examples(page):
    examples = re.findall(
        r"```(python|console)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL
    )
    assert examples
    names = {}
    for language, text in examples:
        if language == "python":
            exec(text, names)
        for line in re.findall(r"^\$ comparand (.*)", text, re.MULTILINE):
            assert run(shlex.split(line)) == 0, line


def test_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    studies = ("evidence", "hedonic", "market", "solvency")
    for page in ("tutorial", "how-to", "valuation", *studies, "services"):
        run_examples(f"{page}.md")


def test_reading_shows_the_recipe_that_it_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples("reading.md")
    page = (ROOT / "docs" / "reading.md").read_text("utf-8")
    assert f"```toml\n{(tmp_path / 'county.toml').read_text('utf-8')}```" in page


def test_the_replications(monkeypatch):
    monkeypatch.chdir(shared("studies"))
    run_examples("replications.md")


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
