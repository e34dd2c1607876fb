"""The power of Advisee's default tests, by simulating what those tests see of each person."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from advisee.inference.conditions import difference
from advisee.inference.moderation import trend
from advisee.numerics.arrays import Floats, Ints
from advisee.numerics.testing import t_p
from advisee.runtime.errors import InputError

LEVEL, GOAL = 0.05, 0.8


@dataclass(frozen=True)
class Question:
    """An effect on an outcome, and how that outcome varies.

    `test` is `conditions` or `trait`. `spread` is the standard deviation between people. Without `noise`, the standard
    deviation within a person, the outcome is a share around `baseline`. `share` of the trials bear on it. With `slope`,
    it is a person's slope of ratings on the advice.
    """

    test: str
    effect: float
    baseline: float = 0.5
    spread: float = 0.2
    noise: float | None = None
    share: float = 1
    within: bool = False
    slope: bool = False

    def __post_init__(self) -> None:
        numbers = (self.effect, self.baseline, self.spread, self.noise or 0)
        if not (
            np.isfinite(numbers).all()
            and self.spread >= 0
            and 0 < self.share <= 1
            and (self.noise is None or self.noise > 0)
        ):
            raise InputError("--spread cannot be negative, --noise must be positive, and --share lies in 0-1.")
        if self.noise is None and not (
            0 < self.baseline < 1 and 0 < self.baseline + self.effect < 1 and abs(self.effect) < 1
        ):
            raise InputError(
                f"A baseline of {self.baseline:g} with an effect of {self.effect:g} is not a share between 0 and 1. "
                "Write five points as 0.05, and give --noise for an outcome that is not a share."
            )
        if self.noise is None and self.spread**2 >= self.baseline * (1 - self.baseline):
            raise InputError(
                f"Shares around {self.baseline:g} cannot have a spread of {self.spread:g}. Give a smaller --spread."
            )

    def rough_people(self, trials: int) -> float:
        """The normal approximation, which only centres the grid of designs."""
        within = self.baseline * (1 - self.baseline) - self.spread**2 if self.noise is None else self.noise**2
        is_paired = self.within and self.test == "conditions"
        variance = within / (trials * self.share) + self.spread**2 * (not is_paired)
        reach = NormalDist().inv_cdf(1 - LEVEL / 2) + NormalDist().inv_cdf(GOAL)
        if abs(self.effect) < 1e-12:
            return math.inf
        return (4 if self.test == "conditions" else 1) * variance * (reach / self.effect) ** 2 + 3


def _own_levels(question: Question, centre: Floats, rng: np.random.Generator) -> Floats:
    if question.noise is not None or not question.spread:
        return rng.normal(centre, question.spread)
    centre = np.clip(centre, 1e-9, 1 - 1e-9)
    firmness = question.baseline * (1 - question.baseline) / question.spread**2 - 1
    return rng.beta(centre * firmness, (1 - centre) * firmness)


def _p_value(question: Question, people: int, trials: int, rng: np.random.Generator) -> float:
    person: Ints = np.arange(people)
    effect = question.effect
    x: Floats = rng.standard_normal(people) if question.test == "trait" else person % 2.0
    if question.slope:
        # When everyone rates the same items, the mixed model's test is the t test on each person's own slope.
        slopes = effect * x + rng.normal(
            0, np.hypot(question.spread, (question.noise or 0) / np.sqrt(trials - 1)), people
        )
        r = np.corrcoef(x, slopes)[0, 1]
        return t_p(r * np.sqrt((people - 2) / (1 - r * r)), people - 2)
    if question.within and question.test == "conditions":
        own = _own_levels(question, np.full(people, question.baseline), rng)
        # A share moves by a part of the room that it has, so that the mean effect is the stated one.
        room = (
            1
            if question.noise is not None
            else (1 - own) / (1 - question.baseline)
            if effect > 0
            else own / question.baseline
        )
        levels, x, person, trials = (
            np.r_[own, own + effect * room],
            np.repeat([0.0, 1.0], people),
            np.tile(person, 2),
            trials // 2,
        )
    else:
        levels = _own_levels(question, question.baseline + effect * x, rng)
    sizes = rng.binomial(trials, question.share, len(levels))
    levels, x, person, sizes = (part[sizes > 0] for part in (levels, x, person, sizes))
    if len(sizes) < 3:
        return 1
    means = (
        rng.binomial(sizes, np.clip(levels, 0, 1)) / sizes
        if question.noise is None
        else rng.normal(levels, question.noise / np.sqrt(sizes))
    )
    found = trend(x, means, [person], sizes) if question.test == "trait" else difference(x, means, sizes, person)
    return found.get("p", 1)


def design_power(design: tuple[Question, int, int], runs: int, seed: int) -> dict:
    question, people, trials = design
    rng = np.random.default_rng([seed, people, trials])
    power = float(np.mean([_p_value(question, people, trials, rng) < LEVEL for _ in range(runs)]))
    return {
        "test": question.test,
        "people": people,
        "trials": trials,
        "power": power,
        "se": math.sqrt(power * (1 - power) / runs),
    }


def people_to_try(question: Question, trials: int, most: int) -> list[int]:
    centre = question.rough_people(trials)
    if not math.isfinite(centre):
        return [20, 50, 100, 200]
    return sorted(
        {min(most, max(6, 2 * math.ceil(centre * factor / 2))) for factor in (0.35, 0.65, 0.9, 1, 1.1, 1.25, 1.7)}
    )
