"""Drawing the items of a study, balanced over factors and over the right answer."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from advisee.advisors.cases import Cases
from advisee.numerics.arrays import Floats, Ints, codes_of, combine
from advisee.runtime.errors import InputError

DEFAULT_SIZE = 1300
_OPERATORS = {"/": operator.truediv, "*": operator.mul, "+": operator.add, "-": operator.sub}


@dataclass(frozen=True)
class Pool:
    """`strata` has each case's combination of factors and, where labels are balanced, its label."""

    chosen: Ints
    strata: Ints
    factors: pl.DataFrame

    def _counts(self, rows: Ints | slice) -> Ints:
        return np.bincount(self.strata[rows], minlength=self.strata.max() + 1)

    def weights(self, among: Ints) -> Floats:
        """Weights that make the cases `among` stand for the pool, stratum by stratum. Other cases get next to none."""
        return np.where(among, (self._counts(self.chosen) / np.maximum(self._counts(among), 1))[self.strata], 0) + 1e-9

    def leaves_enough(self) -> bool:
        """Whether most of the pool has more of its like outside it than inside."""
        inside = self._counts(self.chosen)
        return bool(inside[self._counts(slice(None)) >= 2 * inside].sum() >= 0.95 * inside.sum())


def factor_levels(cases: Cases, factors: Sequence[str]) -> pl.DataFrame:
    """Each factor as categories: a number in thirds, and `a/b`, `a*b`, `a+b` or `a-b` from two columns."""
    columns = {}
    for factor in factors:
        derived = None if cases.source.find(factor) else re.fullmatch(r"(.+?)\s*([/*+-])\s*(.+)", factor)
        parts = [cases.values(name) for name in ((derived[1], derived[3]) if derived else (factor,))]
        if derived and not all(part.dtype.is_numeric() for part in parts):
            raise InputError(f"--balance {factor}: both columns must hold numbers.")
        values = _OPERATORS[derived[2]](*parts).fill_nan(None) if derived else parts[0]
        if values.dtype.is_numeric() and values.n_unique() > 3:
            third = ((values.rank() - 0.5) * 3 / values.count()).floor().cast(pl.UInt32)
            values = pl.Series(["low", "middle", "high"], dtype=pl.Enum(["low", "middle", "high"])).gather(third)
        columns[factor] = values
    return pl.DataFrame(columns)


def default_size(cases: Cases, eligible: Ints, balanced: bool) -> int:
    """Up to 1,300. Where a label is rare, as many as let it have its share."""
    counts = np.bincount(cases.y[eligible].astype(int)) if balanced else np.array([len(eligible)])
    rare = counts.min() < 0.7 * counts.mean()
    return int(min(DEFAULT_SIZE, max(counts.min(), 1) * len(counts) if rare else len(eligible)))


def _chances(cell: Ints, label: Ints, size: int) -> Floats:
    """Raking: equal shares for the cells and for the labels, as far as there are cases. The labels
    have the last word.
    """
    chance = np.full(len(cell), size / len(cell))
    for margin in [cell, label] * 50 + [label] * 20:
        totals = np.bincount(margin, chance)
        chance = np.minimum(1, chance * (size / np.count_nonzero(totals)) / totals[margin])
    while size - chance.sum() > 1e-6:
        room = chance < 1
        chance[room] = np.minimum(1, chance[room] * (size - (~room).sum()) / chance[room].sum())
    return chance


def _systematic(chance: Floats, strata: Ints, within: Floats, rng: np.random.Generator) -> Ints:
    """A draw in which every stratum gets its expected number, give or take one, spread evenly along `within`."""
    order = np.lexsort((rng.random(len(chance)), within, strata))
    marks = np.arange(round(chance.sum())) + rng.uniform(0.001, 0.999)
    return np.sort(order[np.searchsorted(np.cumsum(chance[order]), marks)])


def draw_pool(
    cases: Cases, eligible: Ints, scores: Floats, size: int, factors: Sequence[str], balanced: bool, seed: int
) -> Pool:
    """Spreading the draw along the advisor's `scores` changes no case's chance, and keeps the pool's accuracy near what
    is expected.
    """
    lean = (
        scores[:, -1]
        if scores.shape[1] <= 2
        else scores.argmax(axis=1) + np.exp(scores.max(axis=1) - np.logaddexp.reduce(scores, axis=1))
    )
    levels, total = factor_levels(cases, factors), len(cases.y)
    ranks = (codes_of(column.rank("dense").fill_null(0)).astype(np.int32) for column in levels)
    cell = combine(((codes, int(codes.max()) + 1) for codes in ranks), total)[0]
    label = cases.y.astype(int) if balanced else np.zeros(total, int)
    chance = _chances(cell[eligible], label[eligible], size)
    strata = cell.astype(np.int64) * (label.max() + 1) + label
    chosen = eligible[_systematic(chance, strata[eligible], lean[eligible], np.random.default_rng([seed, 2]))]
    return Pool(chosen, strata, levels)


def set_aside(pool: Pool, size: int, seed: int) -> np.ndarray:
    """Which of the pool's items are for the pilot. They are balanced as the pool is."""
    if not 0 < size < len(pool.chosen):
        raise InputError(
            f"--pilot is {size:,}, but it must leave some of the pool's {len(pool.chosen):,} items on each side."
        )
    strata = pool.strata[pool.chosen]
    aside = _systematic(
        np.full(len(strata), size / len(strata)), strata, np.zeros(len(strata)), np.random.default_rng([seed, 3])
    )
    return np.isin(np.arange(len(strata)), aside)
