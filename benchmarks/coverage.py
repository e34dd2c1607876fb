"""How often the 95% intervals on parameters hold the truth, when people differ and when they do not.

For people who differ, the truth is the average person whom the model describes: its fit to 100,000 of them.
"""

import polars as pl

import advisee
from advisee.planning.loans import simulated_loans
from benchmarks.measuring import show

DESIGNS = [("anb-cpt-logit-adj", 200, 0), ("anb-cpt-logit-adj", 200, 0.6), ("anb-cpt-logit-adj", 40, 0.6)]
DESIGNS += [("eu-hurdle-adj", 200, 0.6), ("extended", 200, 0.6)]


def false_differences(people, items, runs):
    logs = (
        advisee.simulate(people=people, items=items, conditions={"a": {}, "b": {}}, spread=0.6, seed=seed)
        for seed in range(runs)
    )
    p = pl.concat(advisee.fit(log.table.drop("^item_.*$"), "anb-cpt-logit-adj").details["contrasts"] for log in logs)[
        "p"
    ]
    return (p < 0.05).mean()


def main(runs=400):
    rows, items = [], simulated_loans(1000, 0)
    for model, people, spread in DESIGNS:

        def estimates(size, seed, model=model, spread=spread):
            log = advisee.simulate(model, people=size, items=items, spread=spread, feedback=True, seed=seed)
            return advisee.fit(log.table.drop("^item_.*$"), model).table

        truth = estimates(100_000, 0).select("parameter", truth="estimate")
        found = pl.concat(estimates(people, seed + 1) for seed in range(int(runs))).join(truth, "parameter")
        summary = found.group_by("parameter", maintain_order=True).agg(
            covered=pl.col("truth").is_between("low", "high").mean(), undetermined=pl.col("low").is_null().mean()
        )
        rows += [{"model": model, "people": people, "spread": float(spread), **row} for row in summary.to_dicts()]
    show(rows)
    show(
        [
            {"people": people, "differences rejected at no effect": false_differences(people, items, int(runs))}
            for people in (11, 200)
        ]
    )
