"""The personal predictor in a comparison, and what it says of each person."""

from functools import partial

import numpy as np
import polars as pl

from advisee.behavior.cells import Sample
from advisee.behavior.fitting import Score
from advisee.behavior.personal.replay import replay
from advisee.behavior.personal.training import train
from advisee.numerics.arrays import Floats
from advisee.numerics.logistic import log_loss
from advisee.runtime.parallel import parallel_map


def fold_log_odds(fold: int, sample: Sample) -> Floats:
    """For one fold's people, by a model of the others. Fold -1 is everyone, by a model of everyone."""
    tested = sample.trials.filter(sample.fold == fold) if fold >= 0 else sample.trials
    return replay(train(sample.trials.filter(sample.fold != fold), sample.seed), tested)[0]


def score_personal(sample: Sample) -> Score:
    inside, *parts = parallel_map(partial(fold_log_odds, sample=sample), range(-1, sample.folds), "Learning people")
    held_out = np.empty(len(inside))
    for fold, z in enumerate(parts):
        held_out[sample.fold == fold] = z
    return Score(
        float(log_loss(inside, sample.y).mean()), sample.by_person(log_loss(held_out, sample.y)) if parts else None
    )


def trait_table(people: pl.Series, traits: dict[str, Floats]) -> pl.DataFrame:
    """With 95% posterior intervals."""
    parts = [
        pl.DataFrame(
            {
                "person": people.cast(pl.String),
                "parameter": name,
                "estimate": value,
                "se": sd,
                "low": value - 1.96 * sd,
                "high": value + 1.96 * sd,
            }
        )
        for name, (value, sd) in traits.items()
    ]
    return pl.concat(parts).sort("person", maintain_order=True)
