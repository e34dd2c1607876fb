"""Spearman's rho and the AUC, with intervals that resample groups."""

from collections.abc import Callable

import numpy as np

from advisee.numerics.arrays import Floats, Ints
from advisee.numerics.resampling import interval

Statistic = Callable[[Floats], float]
"""A figure as a function of how many times each case counts."""


def _ranker(values: Floats) -> Callable[[Floats], Floats]:
    """Mid-ranks under any weights, after one sort."""
    codes = np.unique(values, return_inverse=True)[1]

    def ranks(weights: Floats) -> Floats:
        totals = np.bincount(codes, weights)
        return (np.cumsum(totals) - totals / 2)[codes]

    return ranks


def mid_ranks(values: Floats) -> Floats:
    return _ranker(values)(np.ones(len(values)))


def spearman(a: Floats, b: Floats) -> Statistic:
    rankers = _ranker(a), _ranker(b)

    def rho(weights: Floats) -> float:
        x, y = (ranks(weights) - weights.sum() / 2 for ranks in rankers)
        spread = np.sqrt((weights @ x**2) * (weights @ y**2))
        return float(weights @ (x * y) / spread) if spread > 0 else np.nan

    return rho


def auc(scores: Floats, labels: Ints) -> Statistic:
    """`scores` has a column for each label. Past two labels, it is the mean of each against the rest."""
    classes = [1] if scores.shape[1] == 2 else range(scores.shape[1])
    odds = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    parts = [(_ranker(odds[:, k]), (labels == k).astype(float)) for k in classes]

    def area(weights: Floats) -> float:
        areas = []
        for ranks, positive in parts:
            ones = weights @ positive
            if 0 < ones < weights.sum():
                areas.append(((weights * positive) @ ranks(weights) - ones**2 / 2) / (ones * (weights.sum() - ones)))
        return float(np.mean(areas)) if areas else np.nan

    return area


def with_interval(statistic: Statistic, groups: Ints, seed: int) -> dict[str, float]:
    rng, size = np.random.default_rng(seed), int(groups.max()) + 1
    resamples = int(np.clip(1e7 / len(groups), 200, 2000))
    draws = [
        statistic(np.bincount(rng.integers(size, size=size), minlength=size).astype(float)[groups])
        for _ in range(resamples)
    ]
    low, high = interval(np.array(draws), size)
    return {"value": statistic(np.ones(len(groups))), "low": low, "high": high}
