"""Scores for every case from a model that never saw its group, and how good they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from advisee.advisors import learners
from advisee.advisors.cases import Cases
from advisee.advisors.glassbox import Flattening, fit_glassbox, flatten
from advisee.numerics.arrays import Floats, Ints
from advisee.numerics.folds import FOLDS, assign_folds
from advisee.numerics.ranks import Statistic, auc, spearman, with_interval
from advisee.runtime.errors import InputError
from advisee.runtime.parallel import parallel_map
from advisee.tables.explanations import Glassbox

_LEAVE_ONE_OUT = (100, 5000)
"""The most groups and cases for which the glass box leaves out one group at a time by default."""

Learner = Callable[[pl.DataFrame, Floats, pl.DataFrame], dict[str, Floats]]
"""From training cases and new ones, to the new ones' scores under `model` and under any rival's name."""


@dataclass(frozen=True)
class GlassboxLearner:
    labels: Sequence[str]
    rule: str
    flattened: Sequence[Flattening]
    dropped: Sequence[str]
    seed: int

    def fit(self, train: pl.DataFrame, y: Floats) -> tuple[Glassbox, Glassbox]:
        """The model with the expert's edits, and before its curves were flattened."""
        plain = fit_glassbox(train.drop(self.dropped), y, self.labels, self.rule, self.seed)
        return flatten(plain, self.flattened), plain

    def __call__(self, train: pl.DataFrame, y: Floats, new: pl.DataFrame) -> dict[str, Floats]:
        edited, plain = self.fit(train, y)
        models = {"model": edited}
        if self.dropped or self.flattened:
            models["unedited"] = fit_glassbox(train, y, self.labels, self.rule, self.seed) if self.dropped else plain
        scores = {name: learners.as_scores(model.predict(new), len(self.labels)) for name, model in models.items()}
        return scores | {"linear": learners.linear(train.drop(self.dropped), y, new, len(self.labels), self.seed)}


def tree_learner(train: pl.DataFrame, y: Floats, new: pl.DataFrame, labels: int, seed: int) -> dict[str, Floats]:
    return {
        name: learn(train, y, new, labels, seed)
        for name, learn in (("model", learners.trees), ("linear", learners.linear))
    }


def case_folds(cases: Cases, folds: int | None, glassbox: bool, seed: int) -> Ints:
    groups = int(cases.groups.max()) + 1
    if folds is not None and folds < 2:
        raise InputError(f"--folds is {folds}, but it must be at least 2.")
    one_by_one = glassbox and cases.grouped and groups <= _LEAVE_ONE_OUT[0] and len(cases.y) <= _LEAVE_ONE_OUT[1]
    return assign_folds(groups, seed + 1, min(groups, folds or (groups if one_by_one else FOLDS)))[cases.groups]


def _one_fold(at: int, learner: Learner, features: pl.DataFrame, y: Floats, fold: Ints) -> dict[str, Floats]:
    return learner(features.filter(fold != at), y[fold != at], features.filter(fold == at))


def held_out_scores(cases: Cases, learner: Learner, fold: Ints) -> dict[str, Floats]:
    work = partial(_one_fold, learner=learner, features=cases.features, y=cases.y, fold=fold)
    parts, back = (
        parallel_map(work, range(int(fold.max()) + 1), "Validating"),
        np.argsort(np.argsort(fold, kind="stable")),
    )
    return {name: np.concatenate([part[name] for part in parts])[back] for name in parts[0]}


def quality(cases: Cases, scores: dict[str, Floats], seed: int) -> list[dict]:
    """The held-out `auc` or `spearman` of the model and its rivals, with intervals that resample groups."""
    name = "auc" if cases.labels else "spearman"
    found: dict[str, Statistic] = {
        name + ("" if which == "model" else f"_{which}"): auc(values, cases.y)
        if cases.labels
        else spearman(values[:, 0], cases.y)
        for which, values in scores.items()
    }
    if "unedited" in scores:
        edited, unedited = found[name], found[f"{name}_unedited"]
        found["edit_effect"] = lambda weights: edited(weights) - unedited(weights)
    return [
        {"measure": measure, **with_interval(statistic, cases.groups, seed)} for measure, statistic in found.items()
    ]
