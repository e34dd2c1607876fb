"""An Explainable Boosting Machine without interactions, its feature filter, and an expert's edits to it."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, codes_of, floats
from advisee.numerics.ranks import mid_ranks, spearman
from advisee.runtime.errors import InputError, did_you_mean
from advisee.tables.explanations import Curve, Glassbox
from advisee.tables.reading import header_key

FILTERS = ("shape", "paper", "none")
MIN_RHO = 0.1
SETTINGS = {"outer_bags": 8, "max_bins": 128, "smoothing_rounds": 50, "learning_rate": 0.1, "early_stopping_rounds": 20}


def _related(column: pl.Series, y: Floats, any_shape: bool) -> bool:
    """Whether |rho| reaches 0.1. With `any_shape`, a clear difference between tenths counts too, as a U has no rho."""
    from scipy.special import fdtrc

    known, numeric = column.is_not_null().to_numpy(), column.dtype.is_numeric()
    if numeric and known.any() and abs(spearman(floats(column)[known], y[known])(np.ones(known.sum()))) >= MIN_RHO:
        return True
    bins = (column.rank() * 10 / (column.count() + 1)).floor() if numeric else column
    codes, ranks = (
        np.unique(codes_of(bins.rank("dense").fill_null(0)), return_inverse=True)[1],
        mid_ranks(y) - len(y) / 2,
    )
    groups = int(codes.max()) + 1
    if not 1 < groups < len(y) or not ranks.any():
        return False
    explained = min((np.bincount(codes, ranks) ** 2 / np.bincount(codes)).sum() / (ranks @ ranks), 1 - 1e-12)
    if not numeric and explained - (groups - 1) / len(y) >= MIN_RHO**2:
        return True
    return (
        any_shape
        and fdtrc(groups - 1, len(y) - groups, explained / (1 - explained) * (len(y) - groups) / (groups - 1)) < 0.05
    )


def kept_features(train: pl.DataFrame, y: Floats, labels: int, rule: str) -> list[str]:
    targets = [y] if labels <= 2 else [(y == k) * 1.0 for k in range(labels)]
    varying = [column for column in train if column.drop_nulls().n_unique() > 1]
    return [
        column.name
        for column in varying
        if rule == "none" or any(_related(column, one, rule == "shape") for one in targets)
    ]


def fit_glassbox(
    train: pl.DataFrame, y: Floats, labels: Sequence[str], rule: str, seed: int, settings: dict = SETTINGS
) -> Glassbox:
    """The filter sees these cases only, so inside a fold it cannot see the held-out ones."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    outputs = list(labels[1:] if len(labels) == 2 else labels)
    if labels and np.bincount(y, minlength=len(labels)).min() < 2:
        raise InputError(
            "A label occurs in too few groups to be learned without them. Remove it, or leave out --group."
        )
    train = train.select(kept_features(train, y, len(labels), rule))
    if not train.width:
        shares = np.log(np.bincount(y)) if labels else np.array([y.mean()])
        return Glassbox(outputs, (np.diff(shares) if len(labels) == 2 else shares).tolist(), [])
    kinds = ["continuous" if dtype.is_numeric() else "nominal" for dtype in train.dtypes]
    x = train.to_numpy() if "nominal" not in kinds else np.array(train.rows(), object)
    machine = ExplainableBoostingClassifier if labels else ExplainableBoostingRegressor
    with warnings.catch_warnings(action="ignore"):
        model = machine(feature_types=kinds, interactions=0, n_jobs=1, random_state=seed, **settings).fit(x, y)
    return Glassbox(
        outputs,
        np.atleast_1d(model.intercept_).tolist(),
        [_curve(model, at, name) for at, name in enumerate(train.columns)],
    )


def _curve(model: Any, at: int, name: str) -> Curve:
    """interpret keeps the blank step first, and a step for unseen values last."""
    bins = model.bins_[at][0]
    if isinstance(bins, dict):
        edges, levels = [], sorted(bins)
        steps = [*(bins[level] for level in levels), 0]
    else:
        edges, levels = [model.feature_bounds_[at][0], *bins, model.feature_bounds_[at][1]], []
        steps = [*range(1, len(bins) + 2), 0]
    values, sd = (
        part[at][steps].reshape(len(steps), -1).round(8).tolist()
        for part in (model.term_scores_, model.standard_deviations_)
    )
    return Curve(name, list(map(float, edges)), levels, values, sd, model.bin_weights_[at][steps].tolist())


@dataclass(frozen=True)
class Flattening:
    feature: str
    low: float = -np.inf
    high: float = np.inf


def feature_named(name: str, features: Sequence[str]) -> str:
    if (key := header_key(name).removeprefix("item_")) not in features:
        raise InputError(f"{name} is not one of the features.{did_you_mean(key, features)}")
    return key


def read_flattening(text: str, features: Sequence[str]) -> Flattening:
    """`loudness`, or a stretch of it such as `loudness:-4..` or `loudness:-6..-4`."""
    match = re.fullmatch(r"(.+?)(?::\s*(-?\d*\.?\d+)?\.\.(-?\d*\.?\d+)?)?", text.strip())
    if not match or (":" in match[1] and match[1] not in features):
        raise InputError(f"--flatten {text}: write a feature, or a stretch of it such as loudness:-6..-4.")
    return Flattening(feature_named(match[1], features), float(match[2] or -np.inf), float(match[3] or np.inf))


def flatten(model: Glassbox, edits: Sequence[Flattening]) -> Glassbox:
    """Each stretch set to its mean over the training cases. The other curves stay as they were learned."""
    curves = {curve.feature: curve for curve in model.curves}
    for edit in (edit for edit in edits if edit.feature in curves):
        curve = curves[edit.feature]
        values, sd, steps = np.array(curve.values), np.array(curve.sd), np.ones(len(curve.values), bool)
        if np.isfinite([edit.low, edit.high]).any():
            if curve.levels:
                raise InputError(f"--flatten: {edit.feature} has categories, so it can only be flattened whole.")
            steps = np.r_[(np.array(curve.edges[1:]) > edit.low) & (np.array(curve.edges[:-1]) < edit.high), False]
        if steps.any():
            values[steps], sd[steps] = (
                np.average(values[steps], axis=0, weights=np.array(curve.cases)[steps] + 1e-9).round(8),
                0,
            )
        curves[edit.feature] = replace(curve, values=values.tolist(), sd=sd.tolist())
    return replace(model, curves=list(curves.values()))
