"""Numbers in sentences."""

import math
from collections.abc import Mapping
from typing import Any

import polars as pl

Row = Mapping[str, Any]


def by_measure(measures: pl.DataFrame, group: str = "all") -> dict[str, Row]:
    """A group's defined measures."""
    return {row["measure"]: row for row in measures.filter(group=group).drop_nulls("value").iter_rows(named=True)}


def precision(row: Row, scale: float = 1) -> str:
    """The decimals that show two digits of the interval's half-width, for an estimate and both ends alike."""
    half = 0 if row.get("low") is None else abs(scale * (row["high"] - row["low"])) / 2
    return f".{max(1 - math.floor(math.log10(half)), 0)}f" if 1e-6 < half < math.inf else ".3g"


def span(row: Row, scale: float = 1, form: str | None = None) -> str:
    """A parenthesis with the interval, or nothing where there is none."""
    if row.get("low") is None:
        return ""
    low, high = sorted((scale * row["low"], scale * row["high"]))
    form = form or precision(row, scale)
    return f" (95% interval {low + 0:{form}} to {high + 0:{form}})"


def signed(row: Row, unit: str = "") -> str:
    """An estimate with its sign, unit and interval."""
    return f"{row['estimate']:+{precision(row)}} {unit}".rstrip() + span(row)


def percent(row: Row) -> str:
    return f"{row['value']:.1%}"


def points(row: Row, key: str = "value") -> str:
    """The size of a difference between shares, with its interval turned the same way."""
    return f"{abs(row[key]) * 100:.1f} points{span(row, -100 if row[key] < 0 else 100, '.1f')}"


def direction(row: Row) -> int:
    """1 or -1 when the whole interval lies on that side of zero, and otherwise 0."""
    return 0 if row.get("low") is None else (row["low"] > 0) - (row["high"] < 0)


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def compact(measures: pl.DataFrame, form: str, most_groups: int = 6) -> pl.DataFrame:
    """A row for each measure and a column for each group, in cells like `45.0 [42.3, 47.8]`."""
    scale = 100 if form == "%" else 1

    def cell(row: Row) -> str | None:
        value, low, high = (
            None if row[key] is None else format(scale * row[key], ".1f" if form == "%" else form)
            for key in ("value", "low", "high")
        )
        return value if low is None else f"{value} [{low},\xa0{high}]"

    cells = measures.select(
        "group", "measure", cell=pl.Series([cell(row) for row in measures.iter_rows(named=True)], dtype=pl.String)
    )
    index, names = ("measure", "group") if measures["group"].n_unique() <= most_groups else ("group", "measure")
    return cells.rename({index: index + " "}).pivot(names, index=index + " ", values="cell")
