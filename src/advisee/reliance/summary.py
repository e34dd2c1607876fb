"""The table of measures, for groups or for people."""

from functools import partial

import numpy as np
import polars as pl

from advisee.numerics.arrays import floats
from advisee.numerics.folds import MAX_TRAINING_ROWS
from advisee.numerics.resampling import NORMAL_LIMIT, median_interval
from advisee.reliance import choices, losses, ratings
from advisee.reliance.choices import UNADVISED
from advisee.reliance.totals import mean_totals, with_intervals
from advisee.runtime.parallel import parallel_map
from advisee.tables.log import ALL, Log
from advisee.tables.outcomes import A, H
from advisee.tables.result import Result, finite, frame

_BORROWED = "from other people"
_NEEDS_ALONE = (
    "accuracy_alone",
    "team_minus_alone",
    "complementarity",
    "error_alone",
    "error_saved",
    "r_truth_initial",
)


def _own_rows(log: Log, rows: pl.Expr) -> tuple[pl.DataFrame, bool]:
    """A group's trials, and whether its figures for the person alone come from unaided rows.

    First answers on advised trials are used where there are any. Otherwise the group's own unaided rows
    stand in, or failing those every unaided row of the log.
    """
    trials = log.trials
    if log.aided.height == trials.height:
        return trials.filter(rows), False
    aided = pl.col("aided")
    if trials.select((rows & aided & H.is_not_null()).any()).item():
        return trials.filter(rows & aided), False
    has_unaided, has_aided = trials.select(a=(rows & ~aided).any(), b=(rows & aided).any()).row(0)
    return trials.filter(rows if has_unaided else rows.fill_null(False) | ~aided), has_aided


def _of_choices(log: Log, trials: pl.DataFrame, seed: int) -> dict[str, dict]:
    found = with_intervals(choices.choice_totals(log, trials, seed), choices.choice_figures, seed)
    return {
        name: {**found[name], "without_advice": found.get(name + UNADVISED, {}).get("value")}
        for name in choices.ORDER
        if name in found
    }


def _of_ratings(log: Log, trials: pl.DataFrame, repeats: pl.DataFrame, seed: int) -> dict[str, dict]:
    people = ratings.person_ratings(trials, repeats)
    totals = mean_totals(trials, ratings.rating_means(log)) | mean_totals(
        people, {name: pl.col(name) for name in ratings.PERSON_MEANS}
    )
    found: dict[str, dict] = with_intervals(totals, ratings.rating_figures, seed)
    for name in (name for name in ratings.MEDIANS if name in people.columns):
        values = floats(people[name].drop_nulls())
        low, high = median_interval(values, seed)
        reasons = people[name + " note"].drop_nulls() if name + " note" in people.columns else pl.Series()
        note = f"undefined for {len(reasons):,} of {people.height:,}: {min(reasons.mode())}" if len(reasons) else None
        found[name] = {"value": np.median(values) if len(values) else None, "low": low, "high": high, "note": note}
    return {
        name: {**found[name], "without_advice": found.get(name + "_initial", {}).get("value")}
        for name in ratings.ORDER
        if name in found
    }


def _group_rows(group: str, log: Log, repeats: pl.DataFrame, seed: int) -> list[dict]:
    trials, from_others = _own_rows(log, pl.lit(True) if group == ALL else pl.col("condition") == group)
    found = _of_choices(log, trials, seed) if log.kind == "choices" else _of_ratings(log, trials, repeats, seed)
    return [
        {
            "group": group,
            "measure": name,
            **row,
            **({"note": _BORROWED} if from_others and name in _NEEDS_ALONE else {}),
        }
        for name, row in found.items()
    ]


def group_measures(log: Log, seed: int) -> Result:
    repeats = ratings.consistency(log) if log.kind == "ratings" else pl.DataFrame()
    work = partial(_group_rows, log=log.detached(), repeats=repeats, seed=seed)
    rows = [row for some in parallel_map(work, [ALL, *log.conditions], "Measuring groups") for row in some]
    borrowed = any(row.get("note") == _BORROWED for row in rows)
    table = frame(rows, group=str, measure=str, value=float, low=float, high=float, without_advice=float, note=str)
    unexplained = pl.col("value").is_null() & pl.col("note").is_null()
    table = table.with_columns(note=pl.when(unexplained).then(pl.lit("no trial that it is about")).otherwise("note"))
    return Result(table, [*log.describe(), *_notes(log, borrowed, table.is_empty())])


def _notes(log: Log, borrowed: bool, empty: bool) -> list[str]:
    notes = ["Nothing can be measured without an advice, accepted or truth column."] * empty
    if borrowed:
        notes.append(
            "The advised trials have no first answer, so figures for the person alone come from other "
            "people's unaided trials."
        )
    elif log.has("initial", "truth") and (blank := log.aided["initial"].null_count()):
        notes.append(
            f"The team is set against its members only where there is a first answer, which {blank:,} "
            "advised trials lack."
        )
    if log.people > NORMAL_LIMIT:
        notes.append(f"With over {NORMAL_LIMIT:,} people, resampled totals were drawn from their normal limit.")
    if log.kind == "ratings":
        notes += ratings.weight_note(log)
    elif log.has(*losses.NEEDS) and log.aided.select((H != A).sum()).item() > MAX_TRAINING_ROWS:
        notes.append(f"The chooser behind the two losses was trained on a sample of {MAX_TRAINING_ROWS:,} trials.")
    return notes


def person_groups(log: Log) -> pl.DataFrame:
    """Each person, with their condition as `group`, or `all` for someone in several."""
    if not log.conditions:
        return log.trials.select(group=pl.lit(ALL), person=pl.col("person").unique(maintain_order=True))
    ends = log.trials.group_by("person", maintain_order=True).agg(
        first=pl.col("condition").min(), last=pl.col("condition").max()
    )
    only = pl.when(pl.col("first") == pl.col("last")).then(pl.col("first").cast(pl.String))
    return ends.select(only.otherwise(pl.lit(ALL)).alias("group"), "person")


def person_measures(log: Log, seed: int) -> Result:
    """One person cannot be resampled, so a share has Wilson's interval over their trials and a correlation Fisher's."""
    own = pl.col("aided") | ~(pl.col("aided") & H.is_not_null()).any().over("person")
    trials = log.trials if log.aided.height == log.trials.height else log.trials.filter(own)
    if log.kind == "choices":
        totals = choices.choice_totals(log, trials, seed)
        wide, order = choices.choice_figures(totals), choices.ORDER
        for name in [name for name in wide if name + "#" in totals]:
            wide[name + " low"], wide[name + " high"] = wilson(wide[name], totals[name + "#"])
        people = pl.DataFrame(wide)
    else:
        people, order = ratings.person_ratings(trials, ratings.consistency(log)), ratings.ORDER  # type: ignore[assignment]
        people = people.with_columns(**ratings.rating_figures(mean_totals(trials, ratings.rating_means(log))))

    def column(*names: str, dtype: type[pl.DataType] = pl.Float64) -> pl.Series | pl.Expr:
        return next((people[name] for name in names if name in people.columns), pl.lit(None, dtype))

    who = person_groups(log).with_columns(pl.col("person").cast(pl.String))
    parts = [
        who.with_columns(
            measure=pl.lit(name),
            value=column(name),
            low=column(name + " low"),
            high=column(name + " high"),
            without_advice=column(name + UNADVISED, name + "_initial"),
            note=column(name + " note", dtype=pl.String),
        )
        for name in order
        if name in people.columns
    ]
    empty = frame(
        [], group=str, person=str, measure=str, value=float, low=float, high=float, without_advice=float, note=str
    )
    return Result(finite(pl.concat([empty, *parts])).sort("person", maintain_order=True), log.describe())


def wilson(share: np.ndarray, trials: np.ndarray, z: float = 1.959964) -> tuple[np.ndarray, np.ndarray]:
    centre, reach = trials * share + z * z / 2, z * np.sqrt(trials * share * (1 - share) + z * z / 4)
    return np.clip((centre - reach) / (trials + z * z), 0, share), np.clip(
        (centre + reach) / (trials + z * z), share, 1
    )
