"""What every analysis returns."""

import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import polars as pl

from advisee.runtime.writing import PathLike
from advisee.tables import formats
from advisee.tables.saving import save_table


@dataclass(frozen=True, repr=False)
class Result:
    """A Polars `table`, the `notes` needed to read it, and any further tables in `details`."""

    table: pl.DataFrame
    notes: Sequence[str] = ()
    details: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    most_rows: ClassVar[int] = 150

    def shown(self) -> pl.DataFrame:
        """The part of the table that is worth printing."""
        return self.table.select(
            name for name in self.table.columns if self.table[name].count() or self.table.is_empty()
        )

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.table.to_dict(as_series=False))

    def to_json(self) -> str:
        return self.table.write_json()

    def to_markdown(self) -> str:
        return formats.as_markdown(self.table)

    def to_latex(self) -> str:
        return formats.as_latex(self.table)

    def save(self, path: PathLike) -> None:
        """Write the table as CSV, Parquet or JSON Lines."""
        save_table(self.table, path)

    def printable_notes(self) -> str:
        return "\n".join(map(formats.plain, self.notes))

    def _page(self) -> tuple[pl.DataFrame, list[str]]:
        shown = self.shown()
        more = [f"... and {shown.height - self.most_rows:,} more rows (--json or .table has them all)."]
        return shown.head(self.most_rows), [*(more if shown.height > self.most_rows else []), *self.notes]

    def __repr__(self) -> str:
        table, notes = self._page()
        blocks = [formats.as_text(table) if table.height else "", "\n".join(map(formats.plain, notes))]
        return "\n\n".join(filter(None, blocks))

    def _repr_html_(self) -> str:
        table, notes = self._page()
        return (formats.as_html(table) if table.height else "") + "".join(
            f"<p>{html.escape(note)}</p>" for note in notes
        )


@dataclass(frozen=True, repr=False)
class Rows(Result):
    """A table of data and not of findings, of which a few rows are enough to show."""

    most_rows: ClassVar[int] = 5


def frame(rows: Iterable[Mapping[str, Any]], **columns: Any) -> pl.DataFrame:
    """Rows as a table with these columns and types. A missing key, NaN or infinity is null."""
    table = pl.DataFrame([[row.get(name) for name in columns] for row in rows], schema=columns, orient="row")
    return finite(table)


def finite(table: pl.DataFrame) -> pl.DataFrame:
    floats = pl.selectors.float()
    return table.with_columns(pl.when(floats.is_finite()).then(floats))
