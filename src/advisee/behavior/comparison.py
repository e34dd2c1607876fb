"""Which model predicts held-out people best, and which others cannot be told from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from advisee.behavior.baselines import BASELINES
from advisee.behavior.cells import Sample
from advisee.behavior.extended import Extended
from advisee.behavior.fitting import Score, cross_validate
from advisee.behavior.inputs import clipping_note, columns_for, missing_columns, with_inputs
from advisee.behavior.models import Model, TwoComponent, two_component_models
from advisee.numerics.arrays import Ints
from advisee.numerics.folds import MAX_TRAINING_ROWS
from advisee.numerics.resampling import clustered_mean
from advisee.runtime.errors import InputError, count, did_you_mean, listing
from advisee.runtime.parallel import parallel_map
from advisee.tables.log import ALL, Log
from advisee.tables.result import Result, frame

TIE = 2
"""A model within this many standard errors of the best, by paired differences over people, is tied with it."""


def distinct_models(table: pl.DataFrame) -> pl.DataFrame:
    """The fitted rows of a comparison, with each set of twins once."""
    family = pl.concat_list("same_as", "model").list.min().alias("family")
    return table.drop_nulls("log_loss").filter(pl.struct("group", family).is_first_distinct())


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """`details["overall"]` ranks the models over all groups. `remarks` are the notes that concern the models."""

    remarks: Sequence[str] = ()

    def shown(self) -> pl.DataFrame:
        distinct = distinct_models(self.table).with_columns(twins=pl.col("same_as").list.len())
        best = distinct.filter(pl.int_range(pl.len()).over("group") < 10)
        return best.select(
            "group", "model", "log_loss", "cv_log_loss", "cv_se", "nll_per_person", "tied_with_best", "twins"
        )


@dataclass(frozen=True)
class GroupScores:
    name: str
    people: Ints
    sizes: Ints
    scores: Mapping[str, Score]
    missing: Mapping[str, str]
    incomplete: int = 0


def model_names(wanted: str | Iterable[str]) -> list[str]:
    """Names from a list of models and of the sets `all`, `paper` and `baselines`."""
    everything = [*two_component_models(), "extended", "personal", *BASELINES]
    sets = {"all": everything, "paper": list(two_component_models(paper_only=True)), "baselines": list(BASELINES)}
    words = [word.strip().lower() for word in (wanted.split(",") if isinstance(wanted, str) else wanted)]
    for word in words or [""]:
        if word not in sets and word not in everything:
            raise InputError(
                f"There is no model {word!r}.{did_you_mean(word, [*sets, *everything])} "
                "Names look like anb-cpt-logit-adj or extended."
            )
    return list(dict.fromkeys(name for word in words for name in sets.get(word, [word])))


def what_is_missing(trials: pl.DataFrame, inputs: Iterable[str], labels: int = 0) -> str:
    """Why these trials cannot support a model, or nothing. `labels` is given for models of two labels."""
    missing = missing_columns(trials, inputs) + ["advice or accepted"] * ("accepted" not in trials.columns)
    return ", ".join(missing + [f"two labels (the log has {labels})"] * (labels > 2))


def complete_sample(name: str, trials: pl.DataFrame, inputs: Iterable[str], seed: int) -> Sample:
    needed = [column for column in ("accepted", *dict.fromkeys(inputs)) if trials[column].has_nulls()]
    return Sample(name, trials.drop_nulls(needed) if needed else trials, seed)


def _score_group(
    group: tuple[str, pl.DataFrame], names: Sequence[str], parts: Mapping[str, TwoComponent], labels: int, seed: int
) -> GroupScores:
    label, trials = group
    models: dict[str, Model] = {name: parts[name] for name in names if name in parts}
    lacks = {inputs: what_is_missing(trials, inputs, labels) for inputs in {model.inputs for model in models.values()}}
    missing = {name: lacks[model.inputs] for name, model in models.items()}
    if "extended" in names:
        models["extended"], missing["extended"] = Extended.supported_by(trials), what_is_missing(trials, ())
        trials = with_inputs(trials, (name for name in models["extended"].inputs if name not in trials.columns))
    if "personal" in names:
        missing["personal"] = what_is_missing(trials, ())
    learners = {name: BASELINES[name] for name in names if name in BASELINES}
    missing |= {name: what_is_missing(trials, learner.inputs) for name, learner in learners.items()}
    missing = {name: why for name, why in missing.items() if why}
    models = {name: model for name, model in models.items() if name not in missing}
    if len(missing) == len(names):
        return GroupScores(label, np.empty(0, int), np.empty(0, int), {}, missing)
    # One set of rows for every model, or their losses could not be compared.
    sample = complete_sample(label, trials, (name for model in models.values() for name in model.inputs), seed)
    if sample.trials.is_empty():
        return GroupScores(
            label, np.empty(0, int), np.empty(0, int), {}, dict.fromkeys(names, "a row with no blank input")
        )
    distinct = {model.name: model for name, model in models.items() if name in parts}
    found = dict(zip(distinct, cross_validate(list(distinct.values()), sample), strict=True)) if distinct else {}
    if "extended" in models:
        (found["extended"],) = cross_validate([models["extended"]], sample)
    scores = {name: found[model.name] for name, model in models.items()}
    scores |= {name: learner.score(sample) for name, learner in learners.items() if name not in missing}
    if "personal" in names and "personal" not in missing:
        from advisee.behavior.personal.scoring import score_personal

        scores["personal"] = score_personal(sample)
    return GroupScores(label, sample.people, sample.sizes, scores, missing, trials.height - sample.trials.height)


def _rows(group: GroupScores, twins: Mapping[str, list[str]]) -> list[dict]:
    held_out = {name: score.held_out for name, score in group.scores.items() if score.held_out is not None}
    best = min(held_out.values(), key=np.sum, default=None)
    rows = []
    for name, score in group.scores.items():
        row: dict = {
            "model": name,
            "log_loss": score.log_loss,
            "parameters": score.parameters,
            "trials": int(group.sizes.sum()),
        }
        if score.held_out is not None and best is not None:
            row["cv_log_loss"], row["cv_se"] = clustered_mean(score.held_out, group.sizes)
            row["nll_per_person"], row["nll_se"] = clustered_mean(score.held_out, np.ones(len(group.sizes)))
            gap, gap_se = clustered_mean(score.held_out - best, group.sizes)
            row |= {"gap": gap, "gap_se": gap_se, "tied_with_best": gap <= max(TIE * gap_se, 1e-5)}
        rows.append(row)
    rows.sort(key=lambda row: (round(row.get("cv_log_loss", row["log_loss"]), 7), row["parameters"] or 0))
    rows += [{"model": name, "missing": why} for name, why in group.missing.items()]
    return [{"group": group.name, "same_as": twins.get(str(row["model"]), []), **row} for row in rows]


def _table(groups: Iterable[GroupScores], twins: Mapping[str, list[str]]) -> pl.DataFrame:
    return frame(
        (row for group in groups for row in _rows(group, twins)),
        **{
            "group": str,
            "model": str,
            "log_loss": float,
            "cv_log_loss": float,
            "cv_se": float,
            "same_as": pl.List(pl.String),
        },
        **dict.fromkeys(("nll_per_person", "nll_se", "gap", "gap_se"), float),
        **{"tied_with_best": bool, "parameters": int, "trials": int, "missing": str},
    )


def _overall(groups: Sequence[GroupScores]) -> GroupScores:
    """The conditions' own fits, added up for each person, for the models that every condition supports."""
    usable = [group for group in groups if any(score.held_out is not None for score in group.scores.values())]
    if len(usable) <= 1:
        return replace((usable or groups)[0], name=ALL)
    people, person = np.unique(np.concatenate([group.people for group in usable]), return_inverse=True)
    sizes = np.bincount(person, np.concatenate([group.sizes for group in usable])).astype(int)
    missing = {name: why for group in usable for name, why in group.missing.items()}
    scores = {
        name: Score(
            sum(group.scores[name].log_loss * group.sizes.sum() for group in usable) / sizes.sum(),
            np.bincount(person, np.concatenate([group.scores[name].held_out for group in usable])),
            first.parameters,
        )
        for name, first in usable[0].scores.items()
        if name not in missing
    }
    return GroupScores(ALL, people, sizes, scores, missing)


def compare_models(log: Log, wanted: str | Iterable[str], pooled: bool, seed: int) -> Comparison:
    log.require("choices", "Comparing models")
    if log.aided.is_empty():
        raise InputError(f"{log.name} has no trials with advice, so there is no reliance to model.")
    names, parts = model_names(wanted), two_component_models()
    only_parts = all(name in parts for name in names)
    inputs = ["c", "h", "last", *([] if only_parts else ["agree", "record"])]
    aided = with_inputs(log.aided, inputs)
    if only_parts:
        aided = aided.select(
            name for name in aided.columns if name in ("person", "condition", "accepted", *inputs, *columns_for(inputs))
        )
    work = partial(_score_group, names=names, parts=parts, labels=len(log.labels), seed=seed)
    groups = parallel_map(work, list(log.groups(aided, pooled)), "Comparing models")
    twins = {
        name: [other for other in parts if other != name and parts[other].name == parts[name].name] for name in parts
    }
    table, remarks = _table(groups, twins), [*clipping_note(log.aided), *_notes(groups)]
    overall = _table([_overall(groups)], twins) if len(groups) > 1 else table
    cut = ["Shown: each group's ten best, twins once. --json or .table has every model."] * (len(names) > 10)
    return Comparison(table, [*cut, *log.describe(), *remarks], {"overall": overall}, remarks)


def _notes(groups: Sequence[GroupScores]) -> list[str]:
    notes = []
    if incomplete := sum(group.incomplete for group in groups):
        notes.append(
            f"The comparison leaves out {count(incomplete, 'trial')} with a blank input, for every model alike."
        )
    lacking: dict[str, dict[str, None]] = {}
    for name, why in (pair for group in groups for pair in group.missing.items()):
        lacking.setdefault(why, {})[name] = None
    notes += [f"Not fitted without {why}: {listing(names, 3)}." for why, names in lacking.items()]
    notes += [
        f"{group.name} has one person, so nobody could be held out." for group in groups if len(group.people) == 1
    ]
    if any(
        group.sizes.sum() > MAX_TRAINING_ROWS and group.scores.keys() & {*BASELINES, "personal"} for group in groups
    ):
        notes.append(
            f"Baselines and personal are trained on a sample of {MAX_TRAINING_ROWS:,} trials, and scored on all."
        )
    return notes
