"""What counts as reliance and as accuracy on one trial, for either kind of log."""

from dataclasses import dataclass

import polars as pl

from advisee.tables.log import Log

H, A, F, Y = (pl.col(name) for name in ("initial", "advice", "final", "truth"))


def given(condition: pl.Expr, event: pl.Expr) -> pl.Expr:
    """The event, or null on the trials that it is not about."""
    return pl.when(condition).then(event)


SWITCH = given(H != A, pl.col("accepted"))
SHIFT = given(A != H, (F - H) / (A - H))
WEIGHT_OF_ADVICE = SHIFT.clip(0, 1)


@dataclass(frozen=True)
class Outcome:
    """`value` times `scale` is in `unit`."""

    name: str
    value: pl.Expr
    unit: str
    scale: float = 1

    @property
    def words(self) -> str:
        return self.name.replace("_", " ")


def _share(name: str, event: pl.Expr) -> Outcome:
    return Outcome(name, event.cast(pl.Float64), "percentage points", 100)


def reliance_outcome(log: Log) -> Outcome | None:
    """Movement from the first answer where there is one, and otherwise closeness to the advice."""
    first = log.has("advice", "initial") and log.aided["initial"].count() > 0
    if log.kind == "choices":
        if not log.has("accepted"):
            return None
        return _share("switch", SWITCH) if first else _share("agreement", pl.col("accepted"))
    if not log.has("advice", "final"):
        return None
    return (
        _share("weight_of_advice", WEIGHT_OF_ADVICE)
        if first
        else Outcome("distance_from_advice", (F - A).abs(), "rating points")
    )


def accuracy_outcome(log: Log) -> Outcome | None:
    """Of the final answer, or of the unaided one in a condition that had no advice."""
    if not log.has("final", "truth"):
        return None
    answer = given(pl.col("aided"), F)
    if log.has("initial", "condition") and log.aided.height < log.trials.height:
        answer = pl.when(pl.col("aided")).then(F).when(~pl.col("aided").any().over("condition")).then(H)
    return (
        _share("accuracy", answer == Y)
        if log.kind == "choices"
        else Outcome("error", (answer - Y).abs(), "rating points")
    )
