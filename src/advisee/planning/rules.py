"""Short rules that send a case to the AI, the person, or both, by a search over trees of two levels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, Ints, floats

AI = 0
_MOST_QUESTIONS, _SMALLEST_LEAF = 240, 0.02


@dataclass(frozen=True)
class Question:
    """Whether a number is above `value`, or a category is `value`. A blank answers no."""

    column: str
    value: float | str

    def ask(self, cases: pl.DataFrame) -> Floats:
        cells = cases[self.column]
        return (
            (cells.cast(pl.String) == self.value if isinstance(self.value, str) else cells > self.value)
            .fill_null(False)
            .to_numpy()
        )

    def words(self, yes: bool) -> str:
        if isinstance(self.value, str):
            return f"{self.column} is {'' if yes else 'not '}{self.value}"
        return f"{self.column} {'>' if yes else '<='} {self.value:.12g}"


@dataclass(frozen=True)
class Rule:
    """Leaves of (answers that lead there, who decides). `value` and `automated` are per training case."""

    leaves: tuple[tuple[tuple[tuple[Question, bool], ...], int], ...]
    value: float
    automated: float

    def apply(self, cases: pl.DataFrame) -> Ints:
        chosen = np.empty(cases.height, int)
        for path, choice in self.leaves:
            chosen[
                np.logical_and.reduce(
                    [np.ones(cases.height, bool), *(question.ask(cases) == yes for question, yes in path)]
                )
            ] = choice
        return chosen


def questions_about(cases: pl.DataFrame) -> list[Question]:
    questions, each = [], int(np.clip(_MOST_QUESTIONS / max(cases.width, 1), 3, 19))
    for column in (column.drop_nulls() for column in cases if column.count()):
        if column.dtype.is_numeric():
            cuts = np.unique(np.quantile(floats(column), np.arange(1, each + 1) / (each + 1), method="lower"))
            questions += [Question(column.name, cut) for cut in dict.fromkeys(float(f"{cut:.4g}") for cut in cuts)]
        else:
            common = column.alias("level").value_counts().sort("count", "level", descending=[True, False])["level"]
            questions += [Question(column.name, level) for level in common.head(each if len(common) > 2 else 1)]
    return questions[: 3 * _MOST_QUESTIONS]


def candidate_rules(cases: pl.DataFrame, payoffs: Floats) -> list[Rule]:
    """The fixed choices, every rule of one question, and the best rule of two at each price on automation.

    `payoffs` has a column for each choice. A rule pays about one standard error for each question that it asks.
    """
    size, choices = payoffs.shape
    rules = [Rule((((), choice),), payoffs[:, choice].mean(), float(choice == AI)) for choice in range(choices)]
    questions = [one for one in questions_about(cases) if _SMALLEST_LEAF <= one.ask(cases).mean() <= 1 - _SMALLEST_LEAF]
    if not questions:
        return rules
    yes = np.array([one.ask(cases) for one in questions], np.float32)
    # Rows are a first question answered yes, then the same answered no. The last axis has the count, then each payoff.
    weights = np.column_stack([np.ones(size), payoffs]).astype(np.float32)
    both = np.stack([(yes * weight) @ yes.T for weight in weights.T], axis=-1).astype(float) / size
    single = np.diagonal(both).T
    sides, with_yes = np.r_[single, weights.mean(axis=0, dtype=float) - single], np.r_[both, single - both]
    halves = np.stack([with_yes, sides[:, None] - with_yes])
    fee, count = float(np.ptp(payoffs, axis=1).std()) / np.sqrt(size), len(questions)

    def rule(leaves: list[tuple[tuple, Floats, int]]) -> Rule:
        value = sum(sums[1 + choice] for _, sums, choice in leaves) - fee * (len(leaves) - 1)
        return Rule(
            tuple((path, choice) for path, _, choice in leaves),
            value,
            sum(sums[0] for _, sums, choice in leaves if choice == AI),
        )

    def first(side: int) -> tuple:
        return ((questions[side % count], side < count),)

    pairs = [(one, other) for one in range(choices) for other in range(choices) if one != other]
    rules += [
        rule([(first(at), sides[at], one), (first(at + count), sides[at + count], other)])
        for at in range(count)
        for one, other in pairs
    ]

    def at_price(price: float) -> tuple[Floats, Callable[[int], list]]:
        """When automating a case costs `price`: what each side is worth, and its best leaves."""
        tolls = -price * (np.arange(choices) == AI)
        whole, parts = sides[:, 1:] + sides[:, :1] * tolls, halves[..., 1:] + halves[..., :1] * tolls
        split = np.where(halves[..., 0].min(axis=0) >= _SMALLEST_LEAF, parts.max(axis=-1).sum(axis=0) - fee, -np.inf)

        def leaves(side: int) -> list:
            if split[side, second := int(split[side].argmax())] <= whole[side].max():
                return [(first(side), sides[side], int(whole[side].argmax()))]
            return [
                (
                    (*first(side), (questions[second], not no)),
                    halves[no, side, second],
                    int(parts[no, side, second].argmax()),
                )
                for no in (0, 1)
            ]

        return np.maximum(whole.max(axis=1), split.max(axis=1)), leaves

    for price in np.r_[0, np.geomspace(0.004, 1, 24)] * np.ptp(payoffs):
        worth, leaves = at_price(price)
        at = int((worth[:count] + worth[count:]).argmax())
        rules.append(rule(leaves(at) + leaves(at + count)))
    # A price automates all of a region that is equally good or none of it, so a cap inside one needs these too.
    by_people = at_price(2 * np.ptp(payoffs) + 1)[1]
    return rules + [
        rule([(first(side), sides[side], AI), *by_people((side + count) % (2 * count))]) for side in range(2 * count)
    ]


def best_rule(rules: list[Rule], cap: float) -> Rule:
    return max((rule for rule in rules if rule.automated <= cap + 1e-6), key=lambda rule: rule.value)
