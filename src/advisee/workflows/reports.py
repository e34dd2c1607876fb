"""A job's result together with its page."""

import html
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from advisee.report.page import Page
from advisee.runtime.writing import PathLike, output_folder
from advisee.tables.formats import plain
from advisee.tables.result import Result


@dataclass(frozen=True, repr=False)
class Report(Result):
    """Prints its findings, and shows its page in a notebook. `details` has every table behind the page."""

    page: Page = field(kw_only=True)
    path: Path | None = None

    @property
    def findings(self) -> list[str]:
        return self.page.findings

    def to_html(self) -> str:
        return self.page.render()[0]

    def __repr__(self) -> str:
        findings = [
            textwrap.fill(plain(one), 100, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
            for one in self.findings
        ]
        blocks = [self.printable_notes(), "\n".join(findings), f"Report: {self.path}" if self.path else ""]
        return "\n\n".join(filter(None, blocks))

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="Advisee report" sandbox srcdoc="{html.escape(self.to_html())}" '
            'style="width:100%;height:46rem;border:0"></iframe>'
        )


def publish(
    page: Page,
    table: pl.DataFrame,
    out: PathLike | None,
    job: str,
    inputs: Iterable[object],
    more: Callable[[Path], None] | None = None,
) -> Report:
    """Write the page, and whatever `more` adds, to the folder `out` if there is one."""
    if out is not None:
        with output_folder(out, job, inputs) as scratch:
            page.write(scratch)
            if more:
                more(scratch)
    return Report(table, page.about, page.tables, page=page, path=None if out is None else Path(out) / "report.html")
