"""Whether reliance and accuracy differ between conditions, between or within people."""

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, Ints, codes_of, floats
from advisee.numerics.clustered import ClusteredFit
from advisee.numerics.testing import pairs_to_compare, with_holm
from advisee.tables.log import Log
from advisee.tables.outcomes import Outcome, accuracy_outcome, reliance_outcome
from advisee.tables.result import frame


def difference(treated: Floats, means: Floats, trials: Floats, person: Ints) -> dict:
    """The difference in pooled means, from a row for each person and condition. People are the units of the test."""
    return ClusteredFit(np.column_stack([treated, 1 - treated]), means, [person], trials).test([1, -1])


def _contrasts(log: Log, outcome: Outcome) -> list[dict]:
    trials = log.trials.select("person", "condition", y=outcome.value * outcome.scale).drop_nulls()
    cells = trials.group_by("person", "condition", maintain_order=True).agg(pl.col("y").mean(), pl.len())
    rows = []
    for group, reference in pairs_to_compare(cells["condition"].unique().sort().to_list()):
        pair = cells.filter(pl.col("condition").is_in([group, reference]))
        treated, means, sizes = floats(pair["condition"] == group), floats(pair["y"]), floats(pair["len"])
        people = pair["person"].n_unique()
        rows.append(
            {
                **{
                    "measure": outcome.name,
                    "group": group,
                    "reference": reference,
                    "unit": outcome.unit,
                    "people": people,
                },
                "group_mean": np.average(means, weights=sizes * treated),
                "reference_mean": np.average(means, weights=sizes * (1 - treated)),
                "design": "between"
                if people == pair.height
                else "within"
                if 2 * people == pair.height
                else "partly within",
                **difference(treated, means, sizes, codes_of(pair["person"])),
            }
        )
    return rows


def compare_conditions(log: Log) -> pl.DataFrame:
    """Group less reference, in plain units. Holm's adjustment runs within each measure."""
    outcomes = [one for one in (reliance_outcome(log), accuracy_outcome(log)) if one and len(log.conditions) > 1]
    table = frame(
        (row for outcome in outcomes for row in _contrasts(log, outcome)),
        **dict.fromkeys(("measure", "group", "reference"), str),
        **dict.fromkeys(("group_mean", "reference_mean", "estimate", "low", "high", "se", "df", "p"), float),
        **{"unit": str, "design": str, "people": int, "note": str},
    )
    return with_holm(table, "measure")
