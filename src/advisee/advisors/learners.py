"""Boosted trees and the linear baseline. Each gives a column of ratings, or a column of scores for each label."""

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, floats
from advisee.numerics.encoding import encode, learn_features
from advisee.numerics.logistic import fit_logistic, logistic_log_odds


def as_scores(output: Floats, labels: int) -> Floats:
    """With two labels a model gives the log-odds of the second, and the first stands at zero."""
    output = output.reshape(len(output), -1)
    return np.column_stack([np.zeros(len(output)), output]) if labels == 2 else output


def trees(train: pl.DataFrame, y: Floats, new: pl.DataFrame, labels: int, seed: int) -> Floats:
    """Small trees, as many as help on a fifth of the cases that is held back."""
    import lightgbm

    def matrix(table: pl.DataFrame) -> Floats:
        return np.column_stack([floats(column.to_physical()) for column in table])

    objective = {0: {"objective": "regression"}, 2: {"objective": "binary"}}.get(
        labels, {"objective": "multiclass", "num_class": labels}
    )
    settings: dict = {
        "learning_rate": 0.06,
        "num_leaves": 6,
        "min_data_in_leaf": int(np.clip(len(y) / 50, 2, 200)),
        "lambda_l2": 5,
    }
    settings |= {
        **objective,
        "num_threads": 1,
        "verbose": -1,
        "seed": seed,
        "force_col_wise": True,
        "min_data_per_group": 10,
    }
    categories = [at for at, dtype in enumerate(train.dtypes) if not dtype.is_numeric()]
    data = lightgbm.Dataset(matrix(train), y, categorical_feature=categories, params=settings)
    held = np.random.default_rng(seed).permutation(len(y)) % 5 == 0
    kept, check = (data.subset(np.flatnonzero(rows).tolist()) for rows in (~held, held))
    trial = lightgbm.train(settings, kept, 1000, [check], callbacks=[lightgbm.early_stopping(30, verbose=False)])
    booster = lightgbm.train(settings, data, max(10, trial.best_iteration))
    return as_scores(np.asarray(booster.predict(matrix(new), raw_score=True, num_threads=1)), labels)


def linear(train: pl.DataFrame, y: Floats, new: pl.DataFrame, labels: int, seed: int) -> Floats:
    """Ridge regression, or logistic regression of each label against the rest."""
    features = learn_features(train)
    x, unseen = encode(train, features), encode(new, features)
    if labels:
        wanted = [1] if labels == 2 else range(labels)
        return as_scores(np.column_stack([logistic_log_odds(fit_logistic(x, y == k), unseen) for k in wanted]), labels)
    centre = x.mean(axis=0)
    weights = np.linalg.solve((x - centre).T @ (x - centre) + np.eye(len(centre)), (x - centre).T @ y)
    return as_scores(y.mean() + (unseen - centre) @ weights, labels)
