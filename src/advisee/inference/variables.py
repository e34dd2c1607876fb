"""A moderator's column as the standardised numbers or the pairs of levels that get tested."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from advisee.numerics.folds import whole_people
from advisee.tables.log import Log

MAX_LEVELS = 12
MAX_PEOPLE, MAX_ROWS = 1000, 40_000


@dataclass(frozen=True)
class Moderator:
    """`value` is null on the trials that this test leaves aside. With a `note`, there is nothing to test."""

    name: str
    value: pl.Expr
    level: str | None = None
    reference: str | None = None
    note: str | None = None

    def centred(self) -> pl.Expr:
        """Of the column `m`: in standard deviations for a number, and a step of one for a level."""
        return standardised("m") if self.level is None else pl.col("m") - pl.col("m").mean()


def standardised(name: str) -> pl.Expr:
    return (pl.col(name) - pl.col(name).mean()) / pl.col(name).std()


def moderators_in(trials: pl.DataFrame, names: list[str]) -> Iterator[Moderator]:
    """Each level of a category is tested against the first, on the trials that have one of the two."""
    for name in names:
        values, column = trials[name].drop_nulls().unique().sort(), pl.col(name)
        if len(values) < 2:
            yield Moderator(name, column, note="it does not vary")
        elif values.dtype.is_numeric():
            yield Moderator(name, column.abs() if name.startswith("contribution_") else column)
        elif name.startswith("person_") and len(values) >= trials.drop_nulls(name)["person"].n_unique():
            yield Moderator(name, column, note="it differs for every person")
        elif len(values) > MAX_LEVELS:
            yield Moderator(name, column, note=f"over {MAX_LEVELS} categories")
        else:
            for level in values[1:]:
                yield Moderator(
                    name, pl.when(column == level).then(1.0).when(column == values[0]).then(0.0), level, values[0]
                )


def with_items(log: Log) -> pl.DataFrame:
    """The aided trials. Without an `item` column, trials that show the same case count as one item."""
    shown = log.columns("item_", "contribution_")
    if log.has("item") or not shown:
        return log.aided
    return log.aided.with_columns(item=pl.struct(shown).rank("dense"))


def manageable(trials: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, list[str]]:
    """A sample of whole people that a mixed model fits in seconds, with a note if it is not everyone."""
    sample = whole_people(trials, MAX_ROWS, seed, MAX_PEOPLE)
    if sample.height == trials.height:
        return trials, []
    return sample, [
        f"The mixed models use a random sample of {sample['person'].n_unique():,} of the "
        f"{trials['person'].n_unique():,} people."
    ]
