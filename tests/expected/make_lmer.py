"""Write lmer.json: lmerTest's answers for many shapes of formula on a simulated log. Needs R.

Run from the project's root: python -m tests.expected.make_lmer
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.studies import study

FORMULAS = [
    "final ~ advice * person_trait + (1 + advice | person) + (1 | item)",
    "final ~ advice * site + (1 + advice || person)",
    "final ~ 0 + site + advice + (1 | person)",
    "final ~ site * person_expert + (1 | person) + (1 | item)",
    "final ~ site:advice + (1 | person)",
    "final ~ site + site:advice + (1 | person)",
    "final ~ site / advice + (1 | person)",
    "final ~ 0 + site:person_expert + (1 | person)",
    "final ~ (advice + initial + item_feature)^2 + (1 | person)",
    "final ~ advice * initial - advice:initial + (1 | person)",
    "final ~ scale(advice) + I(initial^2) + log(seconds) + factor(half) + (1 | person)",
    "log(seconds) ~ advice + (1 | person)",
    "final ~ advice + (1 | site / person)",
    "final ~ advice + (1 | person) + (1 | person:condition)",
    "final ~ advice + condition + (condition | person)",
    "final ~ advice + (0 + condition | person)",
    "final ~ 1 + (1 | person) + (0 + advice | person)",
    "high ~ advice + site + (1 | person)",
    "high ~ scale(advice) + (1 | person) + (1 | item)",
]


def simulated_log():
    rng, log = np.random.default_rng(5), study("ratings", 40, 24, 3, 0.5, within=True)
    person, treated = log["person"].to_numpy(), (log["condition"] == "b").to_numpy()
    return log.with_columns(
        final=pl.col("final") + rng.normal(0, 1, 80)[2 * person + treated] + 0.8 * (person % 5),
        site=np.array(["east", "hill", "north", "south", "west"])[person % 5],
        half=pl.col("trial") // 12,
        seconds=np.exp(rng.normal(1, 0.4, log.height) + rng.normal(0, 0.3, 40)[person]),
    ).with_columns(high=(pl.col("final") > 7).cast(int))


if __name__ == "__main__":
    os.environ.setdefault("BENCHMARK_BLAS_THREADS", "")
    from benchmarks.mixed import in_r

    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        simulated_log().write_csv(file.name)
        families = ["binomial" if formula.startswith("high") else "gaussian" for formula in FORMULAS]
        fits, _ = in_r(
            [
                {"file": file.name, "formula": one, "family": family, "tight": True}
                for one, family in zip(FORMULAS, families, strict=True)
            ]
        )
    lines = [json.dumps({key: fit[key] for key in ("formula", "family", "terms")}) for fit in fits]
    Path(__file__).with_name("lmer.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
