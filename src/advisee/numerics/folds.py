"""Folds that split people, never one person's trials."""

import numpy as np

from advisee.numerics.arrays import Ints

FOLDS = 5


def assign_folds(people: int, seed: int, folds: int = FOLDS) -> Ints:
    """A fold for each person, in the order of their sorted ids. Seed 0 deals them out in turn; others shuffle."""
    dealt = (np.arange(people) % folds).astype(np.int32)
    return np.random.default_rng(seed).permutation(dealt) if seed else dealt


def at_most(rows: Ints, limit: int, seed: int) -> Ints:
    """These rows, or a sample of them in the same order."""
    if len(rows) <= limit:
        return rows
    return rows[np.sort(np.random.default_rng(seed).choice(len(rows), limit, replace=False))]
