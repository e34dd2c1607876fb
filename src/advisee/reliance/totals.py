"""Figures that are functions of per-person totals, so that resampling people is a sum."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, codes_of, run_lengths, run_starts
from advisee.numerics.resampling import interval, ratio, resampled_totals
from advisee.tables.log import Log

Totals = Mapping[str, Floats]
Figures = Callable[[Totals], dict[str, Floats]]


def mean_totals(trials: pl.DataFrame, means: Mapping[str, pl.Expr]) -> dict[str, Floats]:
    """For each mean, every person's sum and count (`name#`). A null is left out of its mean."""
    person = codes_of(trials["person"])
    starts, totals = run_starts(person), {}
    for name, expression in means.items():
        if set(expression.meta.root_names()) <= set(trials.columns):
            values = trials.select(expression).to_series()
            counts = run_lengths(starts, len(person))
            if values.has_nulls():
                counts = np.add.reduceat(values.is_not_null().to_numpy(), starts, dtype=np.int32)
                values = values.fill_null(strategy="zero")
            sums = np.add.reduceat(values.to_numpy(), starts, dtype=np.int32 if values.dtype == pl.Boolean else float)
            totals[name], totals[name + "#"] = sums.astype(float), counts.astype(float)
    return totals


def matched(log: Log, means: Mapping[str, pl.Expr], names: Sequence[str]) -> dict[str, pl.Expr]:
    """Where cells are blank: these means again, on the trials that have all of them, so that they can be subtracted."""
    columns = {column for name in names for column in means[name].meta.root_names()}
    if not log.has(*columns) or not any(log.trials[column].has_nulls() for column in columns):
        return {}
    whole = pl.all_horizontal(means[name].is_not_null() for name in names)
    return {f"{name} of {len(names)}": pl.when(whole).then(means[name]) for name in names}


def side_by_side(figures: Totals, *names: str) -> list[Floats]:
    """Figures from the same trials if any trial has them all, and otherwise each from its own, as
    with a control group.
    """
    same = [figures.get(f"{name} of {len(names)}", figures[name]) for name in names]
    return [np.where(np.isnan(values), figures[name], values) for name, values in zip(names, same, strict=True)]


def means_of(totals: Totals) -> dict[str, Floats]:
    return {name: ratio(sums, totals[name + "#"]) for name, sums in totals.items() if name + "#" in totals}


def with_intervals(totals: Totals, figures: Figures, seed: int) -> dict[str, dict[str, float]]:
    """Each figure's value on the pooled totals, and its interval over resamples of the people."""
    if not totals:
        return {}
    matrix = np.column_stack(list(totals.values()))
    values = figures(dict(zip(totals, matrix.sum(axis=0)[:, None], strict=True)))
    draws = figures(dict(zip(totals, resampled_totals(matrix, seed).T, strict=True)))
    rows = {}
    for name, (value,) in values.items():
        people = int(np.count_nonzero(totals[name + "#"])) if name + "#" in totals else len(matrix)
        low, high = interval(draws[name], people) if np.isfinite(value) else (np.nan, np.nan)
        rows[name] = {"value": float(value), "low": low, "high": high}
    return rows
