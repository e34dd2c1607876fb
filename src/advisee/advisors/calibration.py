"""Advice, and a confidence that is true for the pool that people will see."""

from collections.abc import Callable

import numpy as np

from advisee.advisors.pool import Pool
from advisee.numerics.arrays import Floats, Ints
from advisee.numerics.folds import FOLDS

Calibrator = Callable[[Floats, Floats, Floats, Floats], Floats]
"""From the scores, outcomes and weights of other cases, to a probability for each new score."""


def _effective(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def histogram_binning(scores: Floats, right: Floats, weights: Floats, new: Floats) -> Floats:
    """Bins of equal weight, more of them with more cases (Zadrozny and Elkan 2001)."""
    bins = int(np.clip(_effective(weights) ** (1 / 3) / 2, 1, 6))
    edges = np.unique(np.quantile(scores, np.arange(1, bins) / bins, weights=weights, method="inverted_cdf"))
    place, weights = np.searchsorted(edges, scores), weights * _effective(weights) / weights.sum()
    rates = (np.bincount(place, weights * right, len(edges) + 1) + 1) / (np.bincount(place, weights, len(edges) + 1) + 2)
    return rates[np.searchsorted(edges, new)]


def isotonic(scores: Floats, right: Floats, weights: Floats, new: Floats) -> Floats:
    from sklearn.isotonic import IsotonicRegression

    return IsotonicRegression(out_of_bounds="clip").fit(scores, right, weights).predict(new)


CALIBRATORS: dict[str, Calibrator] = {"histogram": histogram_binning, "isotonic": isotonic}


def log_shares(scores: Floats) -> Floats:
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def prior_shift(scores: Floats, y: Ints, weights: Floats) -> Floats:
    """What to add to each label's score, so that the labels are expected as often as they are right in the pool."""
    shift, wanted = np.zeros(scores.shape[1]), np.bincount(y, weights, scores.shape[1]) + 1e-9
    for _ in range(30):
        shift += np.log(wanted / (weights @ np.exp(log_shares(scores + shift))))
    return shift - shift[0]


def confidences(
    advice: Ints, strength: Floats, y: Ints, pool: Pool, fold: Ints, method: str, floor: float
) -> Floats:
    """For each item, how often advice of its label and strength is right on other cases, weighted as the pool was drawn.

    A small pool is calibrated on the cases outside it, and a large one on the other folds.
    """
    inside = np.isin(np.arange(len(y)), pool.chosen)
    if inside.mean() <= 0.3:
        parts, weights = inside * 1, pool.chance / (1 - np.minimum(pool.chance, 0.8))
    else:
        parts, weights = fold % FOLDS, pool.chance
    result = np.empty(len(y))
    for part, label in np.unique(np.column_stack([parts, advice])[inside], axis=0):
        rows, others = inside & (parts == part) & (advice == label), parts != part
        others = others & (advice == label) if (others & (advice == label)).sum() >= 10 else others
        result[rows] = CALIBRATORS[method](strength[others], (advice == y)[others] * 1.0, weights[others], strength[rows])
    return np.clip(result[pool.chosen], floor, 0.99).round(2)
