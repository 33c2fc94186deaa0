"""Rendering sections as a page."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from comparand.messages import page_wording, worded
from comparand.results import Block, Result
from comparand.writing import PathLike, whole_file

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    figures: Sequence["Figure"] = field(default_factory=list)

    @classmethod
    def of(cls, result: Result, title: str | None = None) -> "Section":
        return cls(title or result.title, result.summary(), list(result.figures().values()))


@dataclass(frozen=True)
class Report:
    title: str
    sections: Sequence[Section]
    findings: Sequence[str] = ()
    subtitle: str = ""

    def html(self) -> str:
        import jinja2
        from plotly.offline import get_plotlyjs

        scripts = []
        if any(section.figures for section in self.sections):
            scripts = [get_plotlyjs(), (TEMPLATES / "draw.js").read_text("utf-8")]
        # The page may run these scripts and no other, and may fetch nothing.
        digests = (base64.b64encode(hashlib.sha256(s.encode()).digest()).decode() for s in scripts)
        allowed = " ".join(f"'sha256-{digest}'" for digest in digests) or "'none'"
        environment = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
        template = environment.get_template("report.html")
        wording = page_wording.get()
        sections = [replace(part, blocks=worded(part.blocks, wording)) for part in self.sections]
        page = replace(self, sections=sections, findings=worded(self.findings, wording))
        return template.render(report=page, scripts=scripts, allowed_scripts=allowed)

    def save(self, path: PathLike) -> None:
        with whole_file(path) as scratch:
            scratch.write_bytes(self.html().encode())


def report(*results: Result, title: str | None = None) -> Report:
    """A page with a section for each result."""
    title = title or (results[0].title if len(results) == 1 else "Market report")
    return Report(title, [Section.of(result) for result in results])
