"""From cases to an item table: validate the advisor, draw the pool, and advise on it out of sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from advisee.advisors import calibration, validation
from advisee.advisors.cases import Cases
from advisee.advisors.glassbox import FILTERS, feature_named, read_flattening
from advisee.advisors.learners import as_scores
from advisee.advisors.outside import own_advice, own_scores
from advisee.advisors.pool import Pool, default_size, draw_pool, set_aside
from advisee.numerics.arrays import Floats, Ints
from advisee.runtime.errors import InputError, listing
from advisee.tables.explanations import Glassbox
from advisee.tables.result import frame

_ITEM_SHARE, _MOST_ITEM_SHARE = 0.25, 0.6


@dataclass(frozen=True)
class Recipe:
    """The options of `advisee advisor`, once the cases are read."""

    model: str
    pool: int | None = None
    balance: Sequence[str] = ()
    pilot: int | None = None
    natural: bool = False
    calibration: str = "histogram"
    folds: int | None = None
    filter: str = "shape"
    flatten: Sequence[str] = ()
    drop: Sequence[str] = ()
    scores: str | None = None
    advice: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for option, allowed in (
            ("model", ("trees", "glassbox", "own")),
            ("calibration", calibration.CALIBRATORS),
            ("filter", FILTERS),
        ):
            if getattr(self, option) not in allowed:
                raise InputError(f"--{option} is {getattr(self, option)}, but it must be one of {listing(allowed)}.")
        if (self.flatten or self.drop) and self.model != "glassbox":
            raise InputError("--flatten and --drop edit the curves of --model glassbox.")
        if (self.model == "own") != bool(self.scores or self.advice):
            raise InputError("Give either --model, or your own advisor's --scores or --advice.")


@dataclass(frozen=True)
class Advisor:
    items: pl.DataFrame
    measures: pl.DataFrame
    pool: Pool
    held_out: Floats
    folds: int
    glassbox: Glassbox | None


def _item_groups(cases: Cases, size: int | None, balanced: bool, seed: int) -> Ints:
    """The cases of whole groups, which the one glass-box model behind the items will not see."""
    if (size or 0) > _MOST_ITEM_SHARE * len(cases.y):
        raise InputError(
            f"--pool is {size:,}, but the items' model is trained on other cases. "
            f"Ask for at most {int(_MOST_ITEM_SHARE * len(cases.y)):,} of these {len(cases.y):,}."
        )
    order = np.random.default_rng([seed, 4]).permutation(int(cases.groups.max()) + 1)
    reached = np.cumsum(np.bincount(cases.groups)[order])
    # A balanced pool needs enough cases to hold its share of the rarest label.
    to_balance = 1.1 * (size or 0) / len(cases.labels) / np.bincount(cases.y).min() if balanced else 0
    needed = (
        int(np.searchsorted(reached, max(size or 0, np.clip(to_balance, _ITEM_SHARE, _MOST_ITEM_SHARE) * len(cases.y))))
        + 1
    )
    return np.flatnonzero(np.isin(cases.groups, order[: min(needed, len(order) - 1)]))


def build_advisor(cases: Cases, recipe: Recipe) -> Advisor:
    seed, labels, everything = recipe.seed, len(cases.labels), np.arange(len(cases.y))
    if recipe.model != "own" and not cases.features.width:
        raise InputError(f"{cases.source.name} has no column to learn from.")
    balanced = bool(labels) and not recipe.natural
    eligible = _item_groups(cases, recipe.pool, balanced, seed) if recipe.model == "glassbox" else everything
    size = default_size(cases, eligible, balanced) if recipe.pool is None else recipe.pool
    if not 1 <= size <= len(eligible):
        raise InputError(
            f"--pool is {size:,}, but it must lie between 1 and the {len(eligible):,} cases that can be items."
        )
    fold, model = validation.case_folds(cases, recipe.folds, recipe.model == "glassbox", seed), None
    if recipe.model == "glassbox":
        names = cases.features.columns
        edits = (
            [read_flattening(text, names) for text in recipe.flatten],
            [feature_named(name, names) for name in recipe.drop],
        )
        learner = validation.GlassboxLearner(cases.labels, recipe.filter, *edits, seed)
        scores, rest = validation.held_out_scores(cases, learner, fold), np.setdiff1d(everything, eligible)
        model = learner.fit(cases.features[rest], cases.y[rest])[0]
    elif recipe.model == "trees":
        scores = validation.held_out_scores(cases, partial(validation.tree_learner, labels=labels, seed=seed), fold)
    else:
        scores = {
            "model": own_advice(cases, recipe.advice, recipe.scores)
            if recipe.advice
            else own_scores(cases, recipe.scores, fold)
        }
    rows = validation.quality(cases, scores, seed)
    final = scores["model"].copy()
    if model:
        final[eligible] = as_scores(model.predict(cases.features[eligible]), labels)
    pool = draw_pool(cases, eligible, final, size, recipe.balance, balanced, seed)
    subset = {} if recipe.pilot is None else {"subset": np.where(set_aside(pool, recipe.pilot, seed), "pilot", "main")}
    if labels and not recipe.advice:
        others = ~np.isin(everything, pool.chosen) if pool.leaves_enough() else everything >= 0
        shift = calibration.prior_shift(final, cases.y, pool.weights(others))
        final += shift
        model = model and replace(model, intercept=(model.intercept + shift[-len(model.intercept) :]).round(8).tolist())
    items = _items(cases, pool, final, fold, recipe, model).with_columns(**subset)
    measures = frame([*rows, *_pool_measures(items, cases)], measure=str, value=float, low=float, high=float)
    return Advisor(items, measures, pool, scores["model"], int(fold.max()) + 1, model)


def _items(
    cases: Cases, pool: Pool, scores: Floats, fold: Ints, recipe: Recipe, model: Glassbox | None
) -> pl.DataFrame:
    chosen, features = pool.chosen, cases.features[pool.chosen] if cases.features.width else pl.DataFrame()
    columns: dict = {"item": cases.items.gather(chosen)}
    output = np.zeros(len(chosen), int)
    if cases.labels:
        advice, names = scores.argmax(axis=1), np.array(cases.labels)
        floor = 0.01 if recipe.advice else round(1 / len(names), 2)
        strength = calibration.log_shares(scores).max(axis=1)
        confidence = calibration.confidences(advice, strength, cases.y, pool, fold, recipe.calibration, floor)
        columns |= {"advice": names[advice[chosen]], "advice_confidence": confidence, "truth": names[cases.y[chosen]]}
        output = advice[chosen] if len(names) > 2 else output
    else:
        columns |= {"advice": scores[chosen, 0].round(8), "truth": cases.y[chosen]}
    for column in features:
        whole = column.dtype.is_float() and (column == column.round()).all() and (column.abs() < 1e15).all()
        columns[f"item_{column.name}"] = column.cast(pl.Int64) if whole else column
    if model:
        columns["intercept"] = np.array(model.intercept)[output]
        columns |= {
            f"contribution_{name}": values[np.arange(len(chosen)), output]
            for name, values in model.contributions(features).items()
        }
    return pl.DataFrame(columns)


def _pool_measures(items: pl.DataFrame, cases: Cases) -> list[dict]:
    found: dict = {"cases": len(cases.y), "items": items.height}
    if cases.labels:
        confidence = items["advice_confidence"]
        found |= {"pool_accuracy": (items["advice"] == items["truth"]).mean(), "mean_confidence": confidence.mean()}
        found |= {"lowest_confidence": confidence.min(), "highest_confidence": confidence.max()}
        found |= {f"advised_{label}": (items["advice"] == label).mean() for label in cases.labels}
    else:
        found["pool_error"] = (items["advice"] - items["truth"]).abs().mean()
    return [{"measure": name, "value": float(value)} for name, value in found.items()]
