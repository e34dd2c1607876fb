"""Advice, and a confidence that is true for the pool that people will see."""

import numpy as np

from advisee.advisors.pool import Pool
from advisee.numerics.arrays import Floats, Ints
from advisee.numerics.folds import FOLDS


def _equal_bins(scores: Floats, right: Floats, weights: Floats) -> Floats:
    """Histogram binning (Zadrozny and Elkan 2001): bins of equal weight, more of them with more cases."""
    bins = int(np.clip(weights.sum() ** (1 / 3) / 1.6, 1, 8))
    return np.unique(np.quantile(scores, np.arange(1, bins) / bins, weights=weights, method="inverted_cdf"))


def _isotonic_bins(scores: Floats, right: Floats, weights: Floats) -> Floats:
    """The steps of the best rising fit."""
    from scipy.optimize import isotonic_regression

    values, place = np.unique(scores, return_inverse=True)
    totals = np.bincount(place, weights)
    return values[isotonic_regression(np.bincount(place, weights * right) / totals, weights=totals).blocks[1:-1] - 1]


CALIBRATORS = {"histogram": _equal_bins, "isotonic": _isotonic_bins}


def calibrate(scores: Floats, right: Floats, weights: Floats, new: Floats, method: str) -> Floats:
    """The share right in each new score's bin. Six cases at one half keep a small bin from
    claiming certainty.
    """
    weights = weights * weights.sum() / (weights @ weights)
    edges = CALIBRATORS[method](scores, right, weights)
    hits, totals = (
        np.bincount(np.searchsorted(edges, scores), one, len(edges) + 1) for one in (weights * right, weights)
    )
    return ((hits + 3) / (totals + 6))[np.searchsorted(edges, new)]


def log_shares(scores: Floats) -> Floats:
    return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)


def prior_shift(scores: Floats, y: Ints, weights: Floats) -> Floats:
    """What to add to each label's score, so that the labels are expected as often as they are right in the pool."""
    shift, wanted = np.zeros(scores.shape[1]), np.bincount(y, weights, scores.shape[1]) + 1e-9
    for _ in range(30):
        shift += np.log(wanted / (weights @ np.exp(log_shares(scores + shift))))
    return shift - shift[0]


def confidences(advice: Ints, strength: Floats, y: Ints, pool: Pool, fold: Ints, method: str, floor: float) -> Floats:
    """For each item, how often advice of its label and strength is right on other cases, weighted as the pool was
    drawn.

    A small pool is calibrated on the cases outside it, and a large one on the other folds.
    """
    inside = np.isin(np.arange(len(y)), pool.chosen)
    parts = inside * 1 if pool.leaves_enough() else fold % FOLDS
    result = np.empty(len(y))
    for part, label in np.unique(np.column_stack([parts, advice])[inside], axis=0):
        rows, weights = inside & (parts == part) & (advice == label), pool.weights(parts != part)
        alike = (weights > 1e-6) & (advice == label)
        others = alike if alike.sum() >= 10 else parts != part
        result[rows] = calibrate(strength[others], (advice == y)[others] * 1.0, weights[others], strength[rows], method)
    return np.clip(result[pool.chosen], floor, 0.99).round(2)
