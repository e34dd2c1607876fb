"""A trial log drawn from a model."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from advisee.behavior.crowd import first_answers
from advisee.numerics.arrays import Ints, floats
from advisee.runtime.errors import InputError, listing
from advisee.runtime.progress import track
from advisee.tables.items import Items

MAX_ROWS = 20_000_000
UNSTATED_CONFIDENCE = 0.75


def draw_log(
    make_crowd: Callable[[Sequence[str], np.random.Generator], Any],
    items: Items,
    *,
    conditions: Sequence[str],
    people: int,
    trials: int,
    feedback: bool,
    seed: int,
) -> pl.DataFrame:
    """People are dealt to the conditions in turn, and each meets their own sample of the items."""
    if people < 1 or not 1 <= trials <= 100_000 or people * trials > MAX_ROWS:
        raise InputError(
            f"Ask for at least one person, 1 to 100,000 trials each, and at most {MAX_ROWS:,} rows in all."
        )
    table, labels = items.table, np.array(items.labels)
    if absent := [name for name in ("advice", "truth") if name not in table.columns or table[name].has_nulls()]:
        raise InputError(f"{items.name} needs {listing(absent)} for every item.")
    if len(labels) < 2:
        raise InputError(f"{items.name} must hold choices between at least two labels.")
    rng = np.random.default_rng(seed)
    condition = np.arange(people) % len(conditions)
    crowd, skill = make_crowd([conditions[at] for at in condition.tolist()], rng), rng.normal(0.25, 0.1, people)
    shown = _orders(table.height, people, trials, rng)
    advice, truth = (
        table[name].cast(pl.Enum(items.labels)).to_physical().to_numpy().astype(np.int16)
        for name in ("advice", "truth")
    )
    stated = table["advice_confidence"] if "advice_confidence" in table.columns else pl.Series([None] * table.height)
    c = np.nan_to_num(floats(stated), nan=UNSTATED_CONFIDENCE)
    features = {name: table[name].to_numpy() for name in table.columns if name.startswith("item")}
    initial, final, own = (
        np.empty((trials, people), np.int16),
        np.empty((trials, people), np.int16),
        np.empty((trials, people)),
    )
    for at in track(range(trials), "Simulating trials", trials):
        item = shown[:, at]
        right = advice[item] == truth[item]
        agrees, own[at] = first_answers(c[item], right, skill, rng)
        other = (advice[item] + rng.integers(1, len(labels), people)) % len(labels)
        other = np.where(~right & (rng.random(people) < 0.5), truth[item], other)
        initial[at] = np.where(agrees, advice[item], other)
        trial = {
            "advice": labels[advice[item]],
            "advice_confidence": c[item],
            "initial": labels[initial[at]],
            "initial_confidence": own[at],
        }
        final[at] = np.where(crowd.decide(trial | {name: x[item] for name, x in features.items()}), advice[item], other)
        if feedback:
            crowd.learn(right)
    person, names = np.arange(people).repeat(trials), pl.Series(items.labels)
    log = pl.DataFrame(
        {
            "person": ("p" + pl.Series(np.arange(1, people + 1)).cast(pl.String).str.zfill(len(str(people)))).gather(
                person
            ),
            "condition": pl.Series(conditions).gather(condition[person]),
            "trial": np.tile(np.arange(1, trials + 1, dtype=np.int32), people),
            "initial": names.gather(initial.T.ravel()),
            "initial_confidence": own.T.ravel(),
            "final": names.gather(final.T.ravel()),
        }
    ).hstack(table.drop("subset", "file", "text", "simulated", strict=False)[shown.ravel()])
    front = [
        name for name in ("person", "condition", "trial", "item", "advice", "advice_confidence") if name in log.columns
    ]
    log = log.select(*front, pl.exclude(front), feedback=feedback, kind=pl.lit("choices"), simulated=True)
    return log.drop("condition") if len(conditions) == 1 else log


def _orders(items: int, people: int, trials: int, rng: np.random.Generator) -> Ints:
    """No item comes twice to a person until they have seen them all."""
    rounds = -(-trials // items)
    return np.array(
        [
            np.concatenate([rng.choice(items, min(items, trials), replace=False) for _ in range(rounds)])[:trials]
            for _ in range(people)
        ],
        np.int32,
    )
