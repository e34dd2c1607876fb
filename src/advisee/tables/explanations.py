"""A glass-box model as data: an intercept, and a curve for each feature."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from advisee.runtime.errors import InputError

FORMAT, VERSION = "advisee-explanations", 1


@dataclass(frozen=True)
class Curve:
    """A step for each bin between `edges`, or for each of `levels`, and a last one for a blank.

    Each step has a value for each of the model's outputs, a standard deviation over the bags, and a count of cases.
    """

    feature: str
    edges: list[float]
    levels: list[str]
    values: list[list[float]]
    sd: list[list[float]]
    cases: list[float]

    def __post_init__(self) -> None:
        steps = len(self.levels) + 1 if self.levels else len(self.edges)
        if (
            steps < 2
            or {len(self.values), len(self.sd), len(self.cases)} != {steps}
            or len({*map(len, self.values + self.sd)}) != 1
        ):
            raise InputError(f"the curve of {self.feature} has parts of different lengths")

    def steps(self, column: pl.Series) -> np.ndarray:
        """Which step each value lies on. Beyond the edges the outer steps go on."""
        blank = len(self.values) - 1
        if self.levels:
            return (
                column.cast(pl.String)
                .replace_strict(self.levels, range(blank), default=blank, return_dtype=pl.Int64)
                .to_numpy()
            )
        x = column.cast(pl.Float64, strict=False).to_numpy()
        return np.where(np.isnan(x), blank, np.searchsorted(self.edges[1:-1], x, side="right"))

    def band(self, output: int = 0) -> pl.DataFrame:
        """For drawing: `x` or `label`, `value`, and `low` and `high` two standard deviations away."""
        value, sd = np.array(self.values)[:-1, output], np.array(self.sd)[:-1, output]
        table = pl.DataFrame({"value": value, "low": value - 2 * sd, "high": value + 2 * sd})
        return (
            table.with_columns(label=pl.Series(self.levels))
            if self.levels
            else pl.concat([table, table.tail(1)]).with_columns(x=pl.Series(self.edges))
        )


@dataclass(frozen=True)
class Glassbox:
    """`outputs` is empty for ratings. With two labels it is the second, whose log-odds the model gives."""

    outputs: list[str]
    intercept: list[float]
    curves: list[Curve]

    def __post_init__(self) -> None:
        if {len(self.intercept), *(len(curve.values[0]) for curve in self.curves)} != {max(1, len(self.outputs))}:
            raise InputError("the curves do not match the outputs")

    def contributions(self, table: pl.DataFrame) -> dict[str, np.ndarray]:
        return {curve.feature: np.array(curve.values)[curve.steps(table[curve.feature])] for curve in self.curves}

    def predict(self, table: pl.DataFrame) -> np.ndarray:
        return sum(self.contributions(table).values(), np.tile(self.intercept, (table.height, 1)))
