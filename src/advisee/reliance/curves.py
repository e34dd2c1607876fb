"""A mean within bins, with intervals that resample people: calibration, and reliance by confidence and by trial."""

import numpy as np
import polars as pl

from advisee.numerics.arrays import codes_of, floats, renumber
from advisee.reliance.choices import shares
from advisee.reliance.totals import means_of, with_intervals
from advisee.tables.log import Log
from advisee.tables.result import frame

MAX_BINS = 15


def curve(trials: pl.DataFrame, x: pl.Expr, y: pl.Expr, seed: int, bins: int = MAX_BINS) -> pl.DataFrame:
    """Rows of `x` (the bin's mean), `value`, `low`, `high` and `trials`. Few distinct values get a bin each."""
    data = trials.select("person", x=x, y=y).drop_nulls()
    rows = []
    if data.height:
        xs, ys = floats(data["x"]), floats(data["y"])
        levels = data["x"].unique().sort().to_numpy()
        edges = levels[1:] if len(levels) <= bins else np.unique(np.quantile(xs, np.arange(1, bins) / bins))
        place, size = renumber(np.searchsorted(edges, xs, side="right"), len(edges) + 1)
        codes = codes_of(data["person"])
        person, people = renumber(codes, int(codes.max()) + 1)
        sums, counts = (
            np.bincount(place.astype(np.int64) * people + person, w, size * people).reshape(size, -1)
            for w in (ys, None)
        )
        totals = {
            f"{at}{mark}": part[at].astype(float) for at in range(size) for mark, part in (("", sums), ("#", counts))
        }
        found, centres = with_intervals(totals, means_of, seed), np.bincount(place, xs) / counts.sum(axis=1)
        rows = [{"x": centres[at], **found[str(at)], "trials": int(counts[at].sum())} for at in range(size)]
    return frame(rows, x=float, value=float, low=float, high=float, trials=int)


def curves(
    trials: pl.DataFrame, x: pl.Expr, series: dict[str, pl.Expr], seed: int, bins: int = MAX_BINS
) -> pl.DataFrame:
    """One curve for each series whose columns are there, named under `measure`."""
    present = {
        name: y for name, y in series.items() if {*x.meta.root_names(), *y.meta.root_names()} <= set(trials.columns)
    }
    parts = [
        curve(trials, x, y, seed, bins).select(pl.lit(name).alias("measure"), pl.all()) for name, y in present.items()
    ]
    return pl.concat(parts) if parts else pl.DataFrame()


def choice_curves(log: Log, seed: int) -> dict[str, pl.DataFrame]:
    events, confidence = shares(log), pl.col("advice_confidence")
    reliance = {name: events[name] for name in ("switch", "agreement")}
    return {
        "calibration": curves(log.aided, confidence, {"accuracy_advice": events["accuracy_advice"]}, seed, 10),
        "reliance_by_confidence": curves(log.aided, confidence, reliance, seed, 10),
        "reliance_by_trial": curves(log.aided, pl.col("position"), reliance, seed, 30),
    }


def calibration_error(calibration: pl.DataFrame) -> float:
    """The mean distance between stated confidence and accuracy, over the trials."""
    return float(((calibration["x"] - calibration["value"]).abs() * calibration["trials"]).sum()) / float(
        calibration["trials"].sum()
    )
