"""Who should decide which case, scored on people and cases that the rule has not seen, from what really happened."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, Ints, codes_of, floats, run_lengths, run_starts
from advisee.numerics.folds import FOLDS, MAX_TRAINING_ROWS, assign_folds, at_most
from advisee.numerics.resampling import clustered_mean
from advisee.numerics.testing import t_critical
from advisee.planning.rules import AI, Rule, best_rule, candidate_rules
from advisee.runtime.errors import InputError, count, listing
from advisee.runtime.labels import label_key
from advisee.runtime.parallel import parallel_map
from advisee.tables.log import Log
from advisee.tables.result import frame

DECIDERS = {"advice": "the AI alone", "final": "the person with advice", "initial": "the person alone"}


@dataclass(frozen=True)
class Stakes:
    """A right answer earns 1. A wrong one loses `penalty`, or what `misses` says for its true label. A person's time
    costs `cost`.
    """

    penalty: float | None
    misses: Mapping[str, float]
    cost: float

    def __post_init__(self) -> None:
        if not all(0 <= value < 1e9 for value in (self.penalty or 0, self.cost, *self.misses.values())):
            raise InputError("--penalty, --miss and --cost cannot be negative.")


@dataclass(frozen=True)
class Routing:
    """`table` has the fixed choices, the rule at the cap, and its rival. `curve` has the rule at every cap."""

    table: pl.DataFrame
    curve: pl.DataFrame
    rule: list[str]
    helps: bool
    notes: list[str]


def _payoffs(log: Log, trials: pl.DataFrame, roles: list[str], stakes: Stakes) -> tuple[Floats, Floats]:
    """For each trial and decider: the accuracy (or error), and the payoff."""
    time = stakes.cost * (np.arange(len(roles)) != AI)
    if log.kind == "ratings":
        if stakes.penalty is not None or stakes.misses:
            raise InputError("--penalty and --miss are for choices. With ratings, the loss is the absolute error.")
        errors = np.column_stack([floats((trials[role] - trials["truth"]).abs()) for role in roles])
        return errors, -errors - time
    known = {label_key(label): at for at, label in enumerate(log.labels)}
    logged = trials["penalty"].fill_null(1) if stakes.penalty is None and log.has("penalty") else None
    loss = (
        floats(logged).copy()
        if logged is not None
        else np.full(trials.height, 1.0 if stakes.penalty is None else stakes.penalty)
    )
    for label, value in stakes.misses.items():
        if label_key(str(label)) not in known:
            raise InputError(f"--miss {label}: the labels are {listing(log.labels)}.")
        loss[codes_of(trials["truth"]) == known[label_key(str(label))]] = value
    right = np.column_stack([floats(trials[role] == trials["truth"]) for role in roles])
    return right, right - (1 - right) * loss[:, None] - time


def _shared_cases(trials: pl.DataFrame, cases: pl.DataFrame) -> Ints | None:
    """Which case each trial had, if cases repeat.

    With no `item`, they show in what a rule may ask about: ten or more combinations, most with a single truth.
    """
    if "item" in trials.columns:
        codes = trials["item"].to_physical()
    else:
        for known in (one for one in (cases.select(pl.col("^item_.*$")), cases) if one.width):
            if (distinct := known.n_unique()) >= 10 and known.with_columns(trials["truth"]).n_unique() < 1.5 * distinct:
                # One that people meet again and again, such as all blanks, is a kind of case and not a single one.
                is_single = pl.len().over("code") <= 3 * trials["person"].n_unique()
                ranks = pl.DataFrame({"code": known.to_struct().rank("dense")})
                codes = ranks.select(pl.when(is_single).then("code")).to_series()
                break
        else:
            return None
    unknown = -1 - pl.int_range(trials.height, eager=True)
    dense = codes_of(codes.cast(pl.Int64).fill_null(unknown).rank("dense")).astype(int) - 1
    return dense if 0 < dense.max() < trials.height - 1 else None


def _error_by(values: Floats, cluster: Ints) -> float:
    sizes = np.bincount(cluster)
    return clustered_mean(np.bincount(cluster, values)[sizes > 0], sizes[sizes > 0])[1]


def _mean(values: Floats, person: Ints, case: Ints | None) -> tuple[float, float, float]:
    """With a 95% interval clustered by person, and by case too if cases repeat (Cameron, Gelbach and Miller, 2011)."""
    variance, clusters = _error_by(values, person) ** 2, int(person.max()) + 1
    if case is not None:
        by_case, alone = _error_by(values, case) ** 2, values.var(ddof=1) / len(values)
        variance, clusters = max(variance + by_case - alone, variance, by_case), min(clusters, int(case.max()) + 1)
    mean, half = float(values.mean()), float(t_critical(clusters - 1) * np.sqrt(variance))
    return mean, mean - half, mean + half


def _rules_without(
    block: tuple[int, int], cases: pl.DataFrame, payoffs: Floats, folds: Ints, case: Ints | None, seed: int
) -> list[Rule]:
    """Learn from the trials that share neither their fold of people nor their fold of cases with `block`."""
    apart = (folds[0] != block[0]) & ((folds[1] != block[1]) | (case is None))
    rows = at_most(np.flatnonzero(apart), MAX_TRAINING_ROWS, seed)
    if not len(rows):
        raise InputError("Routing holds people and cases out, and this log has too few of them.")
    edge, independent = payoffs[rows, AI] - payoffs[rows, 1], 1.0
    if case is not None and (by_case := _error_by(edge, case[rows])) > 1e-9:
        independent = min(1, edge.var() / len(rows) / by_case**2)
    return candidate_rules(cases[rows], payoffs[rows], independent)


def _in_words(rule: Rule, roles: list[str]) -> list[str]:
    lines = []
    for leaf in rule.leaves:
        case = f"If {' and '.join(question.words(yes) for question, yes in leaf.path)}" if leaf.path else "Always"
        rest = (
            f" for a random {rule.fraction:.0%}, and otherwise {DECIDERS[roles[leaf.human]]}"
            if leaf.choice == AI and rule.fraction < 1
            else ""
        )
        lines.append(f"{case}: {DECIDERS[roles[leaf.choice]]}{rest}.")
    return lines


def find_routing(log: Log, cap: float, stakes: Stakes, seed: int) -> Routing:
    if not 0 <= cap <= 1:
        raise InputError(f"--cap is {cap:g}, but it is a share from 0 to 1.")
    if absent := [name for name in ("advice", "final", "truth") if not log.has(name)]:
        raise InputError(f"Routing is scored on what happened, so {log.name} needs {listing(absent)}.")
    roles = [
        role
        for role in DECIDERS
        if log.has(role) and (role != "initial" or log.aided[role].count() > log.aided.height / 2)
    ]
    trials = log.aided.drop_nulls([*roles, "truth"])
    starts = run_starts(codes_of(trials["person"]))
    if len(starts) < 2:
        raise InputError(f"Routing holds people out, so {log.name} needs two or more with complete trials.")
    cases = trials.select(pl.col("^(advice|advice_confidence|item_.*)$"))
    person, case = np.arange(len(starts)).repeat(run_lengths(starts, trials.height)), _shared_cases(trials, cases)
    by_case = np.zeros(trials.height, np.int32) if case is None else assign_folds(case.max() + 1, seed + 1)[case]
    folds = np.array([assign_folds(len(starts), seed)[person], by_case])
    quality, payoffs = _payoffs(log, trials, roles, stakes)
    block = folds[0] * FOLDS + folds[1]
    blocks = {divmod(at, FOLDS): np.flatnonzero(block == at) for at in np.flatnonzero(np.bincount(block)).tolist()}
    learn = partial(_rules_without, cases=cases, payoffs=payoffs, folds=folds, case=case, seed=seed)
    everyone, *by_block = parallel_map(learn, [(-1, -1), *blocks], "Learning rules")
    held_out = [(rules, rows, cases[rows]) for rules, rows in zip(by_block, blocks.values(), strict=True)]
    one_each, name = np.eye(len(roles)), "accuracy" if log.kind == "choices" else "error"

    def fixed_at(limit: float) -> Floats:
        """The best that needs no rule: one way for people, and the AI for a random share of cases if it is better."""
        human = 1 + int(payoffs[:, 1:].mean(axis=0).argmax())
        share = limit if payoffs[:, AI].mean() > payoffs[:, human].mean() else 0
        return share * one_each[AI] + (1 - share) * one_each[human]

    def ruled_at(limit: float) -> Floats:
        chosen = np.empty(payoffs.shape)
        for rules, rows, unseen in held_out:
            chosen[rows] = best_rule(rules, limit).apply(unseen)
        return chosen

    def score(policy: str, shares: Floats, limit: float) -> dict:
        value, low, high = _mean((quality * shares).sum(axis=1), person, case)
        gain = _mean((payoffs * (shares - fixed_at(limit))).sum(axis=1), person, case)
        return {
            "policy": policy,
            "cap": limit,
            "automated": shares[..., AI].mean(),
            name: value,
            "low": max(low, 0),
            "high": min(high, 1) if name == "accuracy" else high,
            "payoff": (payoffs * shares).sum(axis=1).mean(),
        } | dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True))

    columns = {
        "policy": str,
        **dict.fromkeys(("cap", "automated", name, "low", "high", "payoff", "gain", "gain_low", "gain_high"), float),
    }
    rows = [score(DECIDERS[role], one_each[at], cap) for at, role in enumerate(roles)]
    rows += [score("the best without a rule", fixed_at(cap), cap), score("the learned rule", ruled_at(cap), cap)]
    curve = [score("the learned rule", ruled_at(limit), limit) for limit in np.linspace(0, 1, 11).round(1)]
    rule = best_rule(everyone, cap)
    words = _in_words(rule, roles)
    notes = [f"Routing leaves out {count(log.aided.height - trials.height, 'trial')} with a blank answer or truth."] * (
        trials.height < log.aided.height
    )
    notes += ["The log has no first answers, so the person alone is not a choice."] * ("initial" not in roles)
    notes += [f"Rules were learned on a sample of {MAX_TRAINING_ROWS:,} trials."] * (trials.height > MAX_TRAINING_ROWS)
    if case is not None:
        notes.append(f"The trials share {count(int(case.max()) + 1, 'case')}, so cases were held out too.")
    return Routing(
        frame(rows, **columns),
        frame(curve, **columns),
        words,
        rows[-1]["gain_low"] > 1e-9 and len(rule.leaves) > 1,
        notes,
    )
