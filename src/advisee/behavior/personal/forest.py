"""Boosted trees as plain arrays, so that a saved model is JSON and one prediction takes microseconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from advisee.numerics.arrays import Floats
from advisee.runtime.errors import InputError

DEPTH = 4
_SPLITS = 2**DEPTH - 1
_BLOCK = 400


@dataclass(frozen=True)
class Forest:
    """Each tree is full, in heap order: node n leads to 2n + 1, or to 2n + 2 when its feature is
    above its threshold.
    """

    features: list[list[int]]
    thresholds: list[list[float]]
    leaves: list[list[float]]

    def __post_init__(self) -> None:
        shapes = {(len(a), len(b), len(c)) for a, b, c in zip(self.features, self.thresholds, self.leaves, strict=True)}
        if shapes - {(_SPLITS, _SPLITS, _SPLITS + 1)} or min(map(min, self.features), default=0) < 0:
            raise InputError("its trees are not whole")

    @cached_property
    def _flat(self) -> tuple[Floats, ...]:
        trees = np.arange(len(self.leaves))
        arrays = np.array(self.features, int).ravel(), np.array(self.thresholds).ravel(), np.array(self.leaves).ravel()
        return *arrays, trees * _SPLITS, trees * (_SPLITS + 1) - _SPLITS

    def __call__(self, x: Floats) -> Floats:
        """`x` is one case's features, or has a column for each case."""
        if x.ndim > 1 and x.shape[1] > _BLOCK:
            return np.concatenate([self(x[:, at : at + _BLOCK]) for at in range(0, x.shape[1], _BLOCK)])
        features, thresholds, leaves, first_split, first_leaf = self._flat
        values, rows, node = x.T.ravel(), np.arange(0, x.size, len(x)).reshape(*x.shape[1:], 1), 0 * first_split
        for _ in range(DEPTH):
            at = first_split + node
            node = 2 * node + 1 + (values[rows + features[at]] > thresholds[at])
        return leaves[first_leaf + node].sum(axis=-1)


def grow_forest(x: Floats, y: Floats, start: Floats, seed: int) -> Forest:
    """Trees that mend what the log-odds `start` get wrong: more of them with more trials, and none with few."""
    forest, rounds = Forest([], [], []), min(int(len(y) / 150), 80 if len(y) < 30_000 else 160)
    if rounds < 8 or np.ptp(y) == 0:
        return forest
    import lightgbm

    settings: dict = {
        "objective": "binary",
        "learning_rate": 0.065,
        "num_leaves": 10,
        "max_depth": DEPTH,
        "min_data_in_leaf": 40,
    }
    settings |= {
        "lambda_l2": 20,
        "feature_fraction": 0.3,
        "max_bin": 63,
        "bin_construct_sample_cnt": 3000,
        "use_missing": False,
    }
    settings |= {"num_threads": 1, "force_col_wise": True, "verbose": -1, "seed": seed}
    booster = lightgbm.train(settings, lightgbm.Dataset(x.T, y, init_score=start), rounds)
    for tree in booster.dump_model()["tree_info"]:
        level, splits = [tree["tree_structure"]], []
        for _ in range(DEPTH):
            splits += level
            level = [node.get(branch, node) for node in level for branch in ("left_child", "right_child")]
        forest.features.append([node.get("split_feature", 0) for node in splits])
        forest.thresholds.append([node.get("threshold", 0.0) for node in splits])
        forest.leaves.append([node["leaf_value"] for node in level])
    return forest
