"""A table as plain text, Markdown, LaTeX or HTML."""

import html
import re

import polars as pl

from advisee.tables.saving import flat

_LATEX = {
    "\xa0": "~",
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"},
}


def format_cell(value: object, column: str = "") -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        if column in ("p", "p_adjusted"):
            return "<0.001" if value < 0.001 else f"{value:.3f}"
        if value.is_integer() and 10 <= abs(value) < 1e15 and column != "df":
            return f"{value:,.0f}"
        if column == "df" or abs(value) >= 1000:
            return f"{value:,.1f}"
        if 0 < abs(value) < 1e-4 and column in ("estimate", "se"):
            return f"{value:.2e}"
        return f"{value:.2f}" if abs(value) >= 10 else f"{round(value, 4) + 0.0:.4f}"
    return plain(str(value))


def plain(text: str) -> str:
    """One line, with nothing that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def _cells(table: pl.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The header and rows as text, and which columns are numbers."""
    rows = [[format_cell(value, name) for name, value in row.items()] for row in flat(table).iter_rows(named=True)]
    return [[plain(name) for name in table.columns], *rows], [dtype.is_numeric() for dtype in table.dtypes]


def as_text(table: pl.DataFrame) -> str:
    rows, numeric = _cells(table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(n) if right else cell.ljust(n) for cell, n, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in rows
    )


def as_markdown(table: pl.DataFrame) -> str:
    rows, numeric = _cells(table)
    lines = [[re.sub(r"([\\|*`<\[\]]|\b_|_\b)", r"\\\1", cell) for cell in row] for row in rows]
    lines.insert(1, ["---:" if right else "---" for right in numeric])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def as_latex(table: pl.DataFrame) -> str:
    """A `tabular` for the booktabs package."""
    rows, numeric = _cells(table)
    head, *body = [" & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\" for row in rows]
    layout = "".join("r" if right else "l" for right in numeric)
    return "\n".join(
        [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule", "\\end{tabular}\n"]
    )


def as_html(table: pl.DataFrame) -> str:
    (head, *body), numeric = _cells(table)

    def line(row: list[str], tag: str) -> str:
        opening = [f'<{tag} class="number">' if right else f"<{tag}>" for right in numeric]
        return (
            "<tr>"
            + "".join(f"{start}{html.escape(cell)}</{tag}>" for start, cell in zip(opening, row, strict=True))
            + "</tr>"
        )

    return f"<table><thead>{line(head, 'th')}</thead><tbody>{''.join(line(row, 'td') for row in body)}</tbody></table>"
