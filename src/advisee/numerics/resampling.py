"""Intervals that resample people."""

import numpy as np

from advisee.numerics.arrays import Floats
from advisee.numerics.testing import t_critical
from advisee.runtime.errors import check_seed

RESAMPLES = 2000
NORMAL_LIMIT = 2000
"""Past this many people, a resampled total is drawn from the normal distribution that it has by then."""


def resampled_totals(per_person: Floats, seed: int) -> Floats:
    """Column totals of `per_person` (people by quantities), for each resample of the people."""
    check_seed(seed)
    people, rng = len(per_person), np.random.default_rng(seed)
    if people <= NORMAL_LIMIT:
        drawn = rng.integers(people, size=(RESAMPLES, people)) + people * np.arange(RESAMPLES)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float) @ per_person
    centred = per_person - per_person.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    # The symmetric root is unique, so the draws do not hang on the signs that an eigensolver happens to choose.
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    varies = np.ptp(per_person, axis=0) > 0
    return per_person.sum(axis=0) + rng.standard_normal((RESAMPLES, len(root))) @ root * varies


def tail(people: int) -> float:
    """The share in each tail of Hesterberg's expanded percentile interval, which stays near 95% with few people."""
    from scipy.special import ndtr

    return float(ndtr(-np.sqrt(people / (people - 1)) * t_critical(people - 1)))


def interval(draws: Floats, people: int) -> tuple[float, float]:
    """A 95% interval from the resamples in which the figure is defined."""
    defined = draws[np.isfinite(draws)]
    if people < 2 or len(defined) < len(draws) / 2:
        return np.nan, np.nan
    share = tail(people)
    low, high = np.interp([share, 1 - share], np.linspace(0, 1, len(defined)), np.sort(defined))
    return float(low), float(high)


def median_interval(values: Floats, seed: int) -> tuple[float, float]:
    """The median of a resample is the value whose rank is the middle one of uniform draws, a beta variate."""
    half = (len(values) + 1) / 2
    ranks = np.random.default_rng(seed).beta(half, half, 10 * RESAMPLES) * len(values)
    return interval(np.sort(values)[ranks.astype(int)], len(values)) if len(values) > 1 else (np.nan, np.nan)


def ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN where the denominator is empty."""
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, np.nan), where=bottom > 1e-9)


def clustered_mean(sums: Floats, counts: Floats) -> tuple[float, float]:
    """The mean over trials, from each person's sum and count, and its standard error over people."""
    mean, people = sums.sum() / counts.sum(), len(sums)
    if people < 2:
        return float(mean), np.nan
    return float(mean), float(np.sqrt(((sums - mean * counts) ** 2).sum() * people / (people - 1)) / counts.sum())
