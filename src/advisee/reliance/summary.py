"""The table of measures, for groups or for people."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from advisee.numerics.resampling import NORMAL_LIMIT
from advisee.reliance import choices, losses
from advisee.reliance.choices import UNADVISED
from advisee.reliance.totals import with_intervals
from advisee.tables.cells import categories
from advisee.tables.log import ALL, Log
from advisee.tables.result import Result, finite, frame


def _own_rows(log: Log, rows: pl.Expr) -> tuple[pl.DataFrame, bool]:
    """A group's trials, and whether its figures for the person alone come from unaided rows.

    First answers on advised trials are used where there are any. Otherwise the group's own unaided rows
    stand in, or failing those every unaided row of the log.
    """
    trials = log.trials
    if log.aided.height == trials.height:
        return trials.filter(rows), False
    aided = pl.col("aided")
    if trials.select((rows & aided & pl.col("initial").is_not_null()).any()).item():
        return trials.filter(rows & aided), False
    has_unaided, has_aided = trials.select(a=(rows & ~aided).any(), b=(rows & aided).any()).row(0)
    return trials.filter(rows if has_unaided else rows.fill_null(False) | ~aided), has_aided


def _groups(log: Log) -> Iterator[tuple[str, pl.DataFrame, bool]]:
    yield ALL, *_own_rows(log, pl.lit(True))
    for condition in log.conditions:
        yield condition, *_own_rows(log, pl.col("condition") == condition)


def group_measures(log: Log, seed: int) -> Result:
    rows, borrowed = [], []
    for group, trials, from_others in _groups(log):
        found = with_intervals(choices.choice_totals(log, trials, seed)[1], choices.choice_figures, seed)
        borrowed += [group] * from_others
        for name in (name for name in choices.ORDER if name in found):
            note = "from other people" if from_others and ("alone" in name or name == "complementarity") else None
            unadvised = found.get(name + UNADVISED, {}).get("value")
            rows.append({"group": group, "measure": name, **found[name], "without_advice": unadvised, "note": note})
    table = frame(rows, group=str, measure=str, value=float, low=float, high=float, without_advice=float, note=str)
    return Result(table, [*log.describe(), *_notes(log, bool(borrowed))])


def _notes(log: Log, borrowed: bool) -> list[str]:
    notes = []
    if borrowed:
        notes.append("The advised trials have no first answer, so figures for the person alone come from other people's unaided trials.")
    if log.people > NORMAL_LIMIT:
        notes.append(f"With over {NORMAL_LIMIT:,} people, resampled totals were drawn from their normal limit.")
    if log.kind == "choices" and log.has(*losses.NEEDS):
        if log.aided.select((choices.H != choices.A).sum()).item() > losses.MAX_TRAINING_ROWS:
            notes.append(f"The chooser behind the two losses was trained on a sample of {losses.MAX_TRAINING_ROWS:,} trials.")
    return notes


def person_groups(log: Log) -> pl.DataFrame:
    """Each person, with their condition as `group`, or `all` for someone in several."""
    if not log.conditions:
        return log.trials.select(pl.col("person").unique(maintain_order=True), group=pl.lit(ALL))
    ends = log.trials.group_by("person", maintain_order=True).agg(first=pl.col("condition").min(), last=pl.col("condition").max())
    only = pl.when(pl.col("first") == pl.col("last")).then(pl.col("first").cast(pl.String))
    return ends.select("person", group=only.otherwise(pl.lit(ALL)))


def person_measures(log: Log, seed: int) -> Result:
    """A person's shares have Wilson intervals over their own trials, since one person cannot be resampled."""
    mixed = pl.col("aided") | ~(pl.col("aided") & choices.H.is_not_null()).any().over("person")
    trials = log.trials if log.aided.height == log.trials.height else log.trials.filter(mixed)
    people, totals = choices.choice_totals(log, trials, seed)
    figures, blank = choices.choice_figures(totals), np.full(len(people), np.nan)
    who = person_groups(log).with_columns(person=categories(trials["person"]).gather(people)).select("group", "person")
    parts = []
    for name in (name for name in choices.ORDER if name in figures):
        low, high = _wilson(figures[name], totals[name + "#"]) if name + "#" in totals else (blank, blank)
        unadvised = figures.get(name + UNADVISED, blank)
        parts.append(who.with_columns(measure=pl.lit(name), value=figures[name], low=low, high=high, without_advice=unadvised))
    return Result(finite(pl.concat(parts)).sort("person", maintain_order=True), log.describe())


def _wilson(share: np.ndarray, trials: np.ndarray, z: float = 1.959964) -> tuple[np.ndarray, np.ndarray]:
    centre, reach = trials * share + z * z / 2, z * np.sqrt(trials * share * (1 - share) + z * z / 4)
    return np.clip((centre - reach) / (trials + z * z), 0, share), np.clip((centre + reach) / (trials + z * z), share, 1)
