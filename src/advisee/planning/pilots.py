"""How an outcome varies between and within people, as a pilot log shows it."""

import numpy as np
import polars as pl

from advisee.inference.conditions import compare_conditions
from advisee.inference.mixed import INTERCEPT, Design, RandomEffect, fit_mixed
from advisee.inference.variables import manageable
from advisee.numerics.arrays import codes_of, floats
from advisee.runtime.errors import InputError
from advisee.tables.log import Log
from advisee.tables.outcomes import Outcome, accuracy_outcome, reliance_outcome


def pilot_outcome(log: Log, measure: str) -> Outcome:
    if measure not in ("reliance", "accuracy"):
        raise InputError(f"--measure is {measure}, but it must be reliance or accuracy.")
    if not (outcome := (reliance_outcome if measure == "reliance" else accuracy_outcome)(log)):
        raise InputError(f"{log.name} lacks the columns to measure {measure}.")
    return outcome


def variation(log: Log, outcome: Outcome, of_reference: bool) -> dict[str, float | None]:
    """By the analysis of variance, within conditions. The baseline is everyone's, or that of the
    reference condition.
    """
    y, group = pl.col("y"), "condition" if log.conditions else pl.lit(0)
    trials = log.trials.select("person", y=outcome.value, group=group).filter(y.is_not_null().any().over("group"))
    known = trials.drop_nulls("y")
    people = (
        known.group_by("person", "group")
        .agg(y.mean(), n=pl.len(), squares=((y - y.mean()) ** 2).sum())
        .sort("person", "group")
    )
    groups, n = people["group"].n_unique(), floats(people["n"])
    if people.height < groups + 2 or n.sum() <= len(n) or known["y"].n_unique() < 2:
        raise InputError(
            f"{log.name} has too few people or trials to show how {outcome.words} varies. State --baseline and "
            "--spread instead."
        )
    centred = floats(people.select(y - ((y * pl.col("n")).sum() / pl.col("n").sum()).over("group"))["y"])
    within, baseline = floats(people["squares"]).sum() / (n.sum() - len(n)), floats(known["y"]).mean()
    between = max(0, (n @ centred**2 / (len(n) - groups) - within) * (len(n) - 1) / (n.sum() - n @ n / n.sum()))
    if of_reference and (contrasts := compare_conditions(log).filter(measure=outcome.name)).height:
        baseline = contrasts["reference_mean"][0] / outcome.scale
    is_share = log.kind == "choices"
    spread = np.sqrt(min(between, 0.98 * baseline * (1 - baseline)) if is_share else between)
    return {
        "baseline": baseline,
        "spread": spread,
        "noise": None if is_share else np.sqrt(within),
        "share": known.height / trials.height,
    }


def slope_variation(log: Log, seed: int) -> dict[str, float | None]:
    """For ratings: how people's slopes on the standardised advice differ, and the noise around them."""
    trials = manageable(log.aided.drop_nulls([name for name in ("advice", "final", "item") if log.has(name)]), seed)[0]
    advice = floats(trials["advice"])
    columns = {INTERCEPT: np.ones(trials.height), "advice": (advice - advice.mean()) / (advice.std() or 1)}
    random = [RandomEffect("person", codes_of(trials["person"]), columns)]
    if log.has("item") and 1 < trials["item"].n_unique() < trials.height / 1.5:
        random.append(RandomEffect("item", codes_of(trials["item"]), {INTERCEPT: columns[INTERCEPT]}))
    spreads = fit_mixed(Design(floats(trials["final"]), columns, random)).spreads
    return {"spread": spreads[1]["sd"], "noise": spreads[-1]["sd"]}


def observed_difference(log: Log, outcome: Outcome) -> tuple[float, str] | None:
    """Between the first two conditions, and in words."""
    contrasts = compare_conditions(log).filter(measure=outcome.name)
    if contrasts.is_empty():
        return None
    row = contrasts.row(0, named=True)
    return row["estimate"] / outcome.scale, f"{row['group']} minus {row['reference']}"
