"""Columns of any type as a matrix of standardised numbers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, floats
from advisee.runtime.errors import InputError
from advisee.runtime.labels import cell_key

MAX_LEVELS = 30
NA_LEVEL = "na"


@dataclass(frozen=True)
class Feature:
    """A number's `mean` and `sd`, or the keys of the `levels` of a category that get a column each."""

    name: str
    mean: float = 0.0
    sd: float = 1.0
    levels: tuple[str, ...] = ()

    @property
    def width(self) -> int:
        return len(self.levels) or 1


def _level(cell: object) -> str | None:
    """A log keeps `NA` only where it is a category."""
    return NA_LEVEL if isinstance(cell, str) and cell == "NA" else cell_key(cell)


def learn_features(table: pl.DataFrame) -> list[Feature]:
    """One feature for each column that varies. Levels that are rare, or past the commonest 30, share a baseline."""
    features = []
    for column in table:
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            values = floats(column.drop_nulls())
            if len(values) and values.max() > values.min():
                features.append(Feature(column.name, float(values.mean()), float(values.std())))
            continue
        counts = column.drop_nulls().alias("level").value_counts().cast({"level": pl.String})
        common = counts.filter(pl.col("count") > 1).sort("count", "level", descending=[True, False]).head(MAX_LEVELS)
        if counts.height > 1 and common.height:
            features.append(
                Feature(column.name, levels=tuple(sorted({key for key in map(_level, common["level"]) if key})))
            )
    return features


def encode(table: pl.DataFrame, features: list[Feature]) -> Floats:
    """A blank number counts as the mean, and a blank or new category as none of the levels."""
    matrix = np.empty((table.height, sum(feature.width for feature in features)), order="F")
    at = 0
    for feature in features:
        column = table[feature.name]
        if feature.levels:
            values = column.cast(pl.String)
            keys = {value: _level(value) for value in values.drop_nulls().unique()}
            for offset, level in enumerate(feature.levels):
                matrix[:, at + offset] = (
                    values.is_in([value for value, key in keys.items() if key == level]).fill_null(False).to_numpy()
                )
        else:
            if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
                raise InputError(f"{feature.name} holds text, but the model learned from it as a number.")
            matrix[:, at] = np.nan_to_num((floats(column) - feature.mean) / feature.sd)
        at += feature.width
    return matrix


def encode_one(row: Mapping[str, Any], features: list[Feature]) -> Floats:
    """`encode` for a row that is a dictionary."""
    values: list[float] = []
    for feature in features:
        cell = row.get(feature.name)
        if feature.levels:
            key = _level(cell)
            values += [key == level for level in feature.levels]
            continue
        try:
            number = feature.mean if not isinstance(cell, float) and cell_key(cell) is None else float(cell)  # type: ignore[arg-type]
        except (TypeError, ValueError) as error:
            raise InputError(f"{feature.name} is {cell!r}, but the model learned from it as a number.") from error
        values.append((number - feature.mean) / feature.sd if math.isfinite(number) else 0)
    return np.array(values, float)
