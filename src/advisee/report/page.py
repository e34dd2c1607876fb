"""A report as sections of text, figures and tables, and its files."""

import base64
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import polars as pl

from advisee.report.charts import Spec, to_svg
from advisee.runtime.progress import track
from advisee.tables import formats
from advisee.tables.saving import csv_bytes

MOST_ROWS = 60


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    caption: str
    spec: Spec


@dataclass(frozen=True)
class Listing:
    """A table, saved as CSV. With a `caption` the page shows it, or its `excerpt`, and it is saved for papers too."""

    name: str
    table: pl.DataFrame
    caption: str = ""
    excerpt: pl.DataFrame | None = None

    @property
    def shown(self) -> pl.DataFrame:
        table = self.table if self.excerpt is None else self.excerpt
        return table.select(name for name in table.columns if table[name].count())


@dataclass
class Section:
    """`findings` go to the top of the page, and `methods` to its foot."""

    title: str
    findings: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    tables: list[Listing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    title: str
    about: Sequence[str]
    sections: Sequence[Section]
    seed: int
    simulated: bool = False
    libraries: Sequence[str] = ()

    @property
    def findings(self) -> list[str]:
        return [finding for section in self.sections for finding in section.findings]

    @property
    def methods(self) -> list[str]:
        versions = ", ".join(
            f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "polars", *self.libraries)
        )
        made = (
            f"Made with Advisee {metadata.version('advisee')} on Python {platform.python_version()} ({versions}), "
            f"with seed {self.seed}."
        )
        return [*(" ".join(section.methods) for section in self.sections if section.methods), made]

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {listing.name: listing.table for section in self.sections for listing in section.tables}

    def render(self) -> tuple[str, dict[str, str]]:
        """The page, which needs no other file, and each figure's SVG."""
        from jinja2 import Environment, PackageLoader

        figures = [figure for section in self.sections for figure in section.figures]
        drawn = {figure.name: to_svg(figure.spec) for figure in track(figures, "Drawing figures", len(figures))}
        images = {
            name: "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode() for name, svg in drawn.items()
        }
        template = Environment(loader=PackageLoader("advisee.report"), autoescape=True).get_template("report.html")
        sections = [
            one
            for one in self.sections
            if one.text or one.figures or one.notes or any(table.caption for table in one.tables)
        ]
        return template.render(
            page=self, sections=sections, images=images, as_html=formats.as_html, most_rows=MOST_ROWS
        ), drawn

    def write(self, folder: Path) -> str:
        """Write report.html, tables/ and figures/. Returns the page."""
        html, drawn = self.render()
        files = {"report.html": html.encode()} | {f"figures/{name}.svg": svg.encode() for name, svg in drawn.items()}
        for listing in (listing for section in self.sections for listing in section.tables):
            files[f"tables/{listing.name}.csv"] = csv_bytes(listing.table)
            if listing.caption and listing.shown.height:
                files[f"tables/{listing.name}.md"] = formats.as_markdown(listing.shown).encode()
                files[f"tables/{listing.name}.tex"] = formats.as_latex(listing.shown).encode()
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content)
        return html


def file_name(*words: object) -> str:
    """Users' words, made safe for a file's name. Callers add a number where two could come out alike."""
    return "-".join(re.sub(r"[^a-z0-9]+", "-", str(word).lower()).strip("-")[:40] for word in words).strip("-")


def sentence_list(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last
