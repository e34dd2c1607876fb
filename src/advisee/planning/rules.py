"""Short rules that send a case to the AI, the person, or both, by a search over trees of two levels."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, floats

AI = 0
_MOST_QUESTIONS, _SMALLEST_LEAF = 240, 0.02


@dataclass(frozen=True)
class Question:
    """Whether a number is above `value`, or a category is `value`. A blank answers no, and `gappy`
    says that some are.
    """

    column: str
    value: float | str
    gappy: bool = False

    def ask(self, cases: pl.DataFrame) -> Floats:
        cells = cases[self.column]
        if isinstance(self.value, str):
            return cells.cast(pl.String).eq_missing(self.value).to_numpy()
        return cells.to_numpy() > self.value

    def words(self, yes: bool) -> str:
        if isinstance(self.value, str):
            return f"{self.column} is {'' if yes else 'not '}{self.value}"
        if self.value == -np.inf:
            return f"{self.column} is {'not ' * yes}blank"
        return f"{self.column} {'>' if yes else '<='} {self.value:.15g}" + " (or blank)" * (self.gappy and not yes)


class Leaf(NamedTuple):
    """`sums` has the share of the training cases that come here, and then each choice's payoff from them."""

    path: tuple[tuple[Question, bool], ...]
    sums: Floats
    choice: int

    @property
    def human(self) -> int:
        """The best choice here that is not the AI."""
        return 1 + int(self.sums[2:].argmax())


@dataclass(frozen=True)
class Rule:
    """Where it names the AI for more cases than the cap allows, only a random `fraction` of them go there."""

    leaves: Sequence[Leaf]
    fee: float
    fraction: float = 1

    @cached_property
    def _totals(self) -> tuple[float, float, float]:
        """The share that it would automate, its value if people took those cases too, and what the AI adds to that."""
        automated, by_people, edge = 0.0, -self.fee * (len(self.leaves) - 1), 0.0
        for leaf in self.leaves:
            share, *payoffs = leaf.sums.tolist()
            by_people += payoffs[leaf.choice or leaf.human]
            if leaf.choice == AI:
                automated, edge = automated + share, edge + payoffs[AI] - payoffs[leaf.human]
        return automated, by_people, edge

    def fraction_at(self, cap: float) -> float:
        automated = self._totals[0]
        return 1 if automated <= cap + 1e-6 else cap / automated

    def shares(self, leaf: Leaf) -> Floats:
        shares, part = np.zeros(len(leaf.sums) - 1), self.fraction if leaf.choice == AI else 1
        shares[leaf.human] = 1 - part
        shares[leaf.choice] += part
        return shares

    def value_at(self, cap: float) -> float:
        _, by_people, edge = self._totals
        return by_people + self.fraction_at(cap) * edge

    def apply(self, cases: pl.DataFrame) -> Floats:
        """For each case, the chance of each choice."""
        chances = np.empty((cases.height, len(self.leaves[0].sums) - 1))
        for leaf in self.leaves:
            chances[
                np.logical_and.reduce([np.ones(cases.height, bool), *(one.ask(cases) == yes for one, yes in leaf.path)])
            ] = self.shares(leaf)
        return chances


def _rounded(cut: float, values: Floats) -> float:
    """To as few digits as move at most a two-hundredth of the cases across it."""
    shorter = (float(f"{cut:.{digits}g}") for digits in range(2, 16))
    return next((short for short in shorter if abs((values > short).mean() - (values > cut).mean()) <= 0.005), cut)


def questions_about(cases: pl.DataFrame) -> list[Question]:
    questions, each = [], int(np.clip(_MOST_QUESTIONS / max(cases.width, 1), 3, 19))
    for column, gappy in ((column.drop_nulls(), column.has_nulls()) for column in cases if column.count()):
        if column.dtype.is_numeric():
            values = floats(column)
            cuts = np.unique(np.quantile(values, np.arange(1, each + 1) / (each + 1), method="lower")).tolist()
            rounded = dict.fromkeys([-np.inf] * gappy + [_rounded(cut, values) for cut in cuts])
            questions += [Question(column.name, cut, gappy) for cut in rounded]
        else:
            common = column.alias("level").value_counts().sort("count", "level", descending=[True, False])["level"]
            questions += [Question(column.name, level) for level in common.head(each if len(common) > 2 else 1)]
    return questions[: 3 * _MOST_QUESTIONS]


def candidate_rules(cases: pl.DataFrame, payoffs: Floats, independent: float) -> list[Rule]:
    """The fixed choices, every rule of one question, and the best rule of two at each price on automation.

    `payoffs` has a column for each choice. A rule pays about one standard error for each question that it asks.
    `independent` is how many independent trials one of these is worth, which is below 1 where cases repeat.
    """
    size, choices = payoffs.shape
    weights = np.column_stack([np.ones(size), payoffs]).astype(np.float32)
    whole, fee = weights.mean(axis=0, dtype=float), float(np.ptp(payoffs, axis=1).std()) / np.sqrt(size * independent)
    rules = [Rule([Leaf((), whole, choice)], fee) for choice in reversed(range(choices))]
    asked = {one: one.ask(cases) for one in questions_about(cases)}
    questions = [one for one in asked if _SMALLEST_LEAF <= asked[one].mean() <= 1 - _SMALLEST_LEAF]
    if not questions:
        return rules
    yes, count = np.array([asked[one] for one in questions], np.float32), len(questions)
    both = np.stack([(yes * weight) @ yes.T for weight in weights.T], axis=-1).astype(float) / size
    single = np.diagonal(both).T
    # A side is a first question answered yes, or from `count` on, no. Its halves are a second one answered yes and no.
    sides, with_yes = np.r_[single, whole - single], np.r_[both, single - both]
    halves = np.stack([with_yes, sides[:, None] - with_yes])
    paths = [((question, answer),) for answer in (True, False) for question in questions]
    for at, (one, other) in itertools.product(range(count), itertools.permutations(range(choices), 2)):
        rules.append(Rule([Leaf(paths[at], sides[at], one), Leaf(paths[at + count], sides[at + count], other)], fee))
    share, by_ai, *by_people = np.moveaxis(halves, -1, 0).copy()
    by_person, fees = np.max(by_people, axis=0), np.where(share.min(axis=0) >= _SMALLEST_LEAF, fee, np.inf)
    for price in np.r_[0, np.geomspace(0.004, 1, 24)] * np.ptp(payoffs):
        tolls = -price * (np.arange(choices) == AI)
        kept = sides[:, 1:] + sides[:, :1] * tolls
        split = np.maximum(by_ai - price * share, by_person).sum(axis=0) - fees
        at = int(np.maximum(kept.max(axis=1), split.max(axis=1)).reshape(2, count).sum(axis=0).argmax())
        leaves: list[Leaf] = []
        for side in (at, at + count):
            if split[side, second := int(split[side].argmax())] <= kept[side].max():
                leaves.append(Leaf(paths[side], sides[side], int(kept[side].argmax())))
            else:
                leaves += [
                    Leaf(paths[side] + paths[second + no * count], sums, int((sums[1:] + sums[0] * tolls).argmax()))
                    for no, sums in enumerate(halves[:, side, second].copy())
                ]
        rules.append(Rule(leaves, fee))
    return rules


def best_rule(rules: list[Rule], cap: float) -> Rule:
    best = max(rules, key=lambda rule: round(rule.value_at(cap), 12))
    return replace(best, fraction=best.fraction_at(cap))
