"""The predictor run over a whole log: everyone's first trial at once, then everyone's second, and so on."""

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import polars as pl

from advisee.behavior.personal.model import Personal, State
from advisee.numerics.arrays import Floats, codes_of, run_lengths, run_starts

T = TypeVar("T", bound=tuple)
_PEOPLE_AT_ONCE = 4000


class Rounds:
    """Rows reordered by round. The longest histories come first, so each round's people are a prefix of the last's."""

    def __init__(self, trials: pl.DataFrame) -> None:
        starts = run_starts(codes_of(trials["person"]))
        sizes = run_lengths(starts, trials.height)
        self.people = np.argsort(-sizes, kind="stable")
        place = np.arange(trials.height) - starts.repeat(sizes)
        self.order = np.lexsort((np.argsort(self.people).repeat(sizes), place))
        self.seen, ends = place[self.order].astype(float), np.cumsum(np.bincount(place)).tolist()
        self.person = np.arange(len(starts)).repeat(sizes)[self.order]
        self._rounds = list(zip([0, *ends], ends, strict=False))

    def __iter__(self) -> Iterator[tuple[slice, slice]]:
        """Each round's rows, and its people."""
        return ((slice(start, end), slice(end - start)) for start, end in self._rounds)


def cut(parts: T, which: Any) -> T:
    """Some of the cases, outcomes or people."""
    return type(parts)(*(part[..., which] for part in parts))


def replay(model: Personal, trials: pl.DataFrame) -> tuple[Floats, dict[str, Floats]]:
    """The log-odds for each row, from the rows before it. And each person's traits at the end, as (value, sd) rows."""
    starts = run_starts(codes_of(trials["person"]))[::_PEOPLE_AT_ONCE].tolist()
    z: Floats = np.empty(trials.height)
    traits: dict[str, list[Floats]] = {name: [] for name in model.traits}
    for start, end in zip(starts, [*starts[1:], trials.height], strict=False):
        rounds = Rounds(trials[start:end])
        cases, outcomes = model.coding.many(trials[start:end][rounds.order])
        states: State = model.newcomer(len(rounds.people))
        for rows, people in rounds:
            state, case = cut(states, people), cut(cases, rows)
            reading = model.read(state, case)
            z[start + rounds.order[rows]] = model.log_odds(state, case, reading)
            for kept, new in zip(state, model.learn(state, case, reading, cut(outcomes, rows)), strict=True):
                kept[...] = new
        for name, found in model.traits_of(states).items():
            traits[name].append(np.array(found)[:, np.argsort(rounds.people)])
    return z, {name: np.concatenate(parts, axis=1) for name, parts in traits.items() if parts}
