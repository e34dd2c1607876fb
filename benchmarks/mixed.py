"""Five mixed models beside lmerTest. Needs R with lmerTest and jsonlite."""

import json
import tempfile

import advisee
from benchmarks.measuring import ADVISEE, DATA, HERE, call, command, show

FITS = [
    ("risk-scores", "final ~ advice*person_ml_familiarity + (1|person)", "gaussian"),
    ("risk-scores", "final ~ advice*person_ml_familiarity + (1+advice|person) + (1|item)", "gaussian"),
    ("risk-scores", "final ~ advice*item_priors + (1+advice|person) + (1|item)", "gaussian"),
    ("apartments", "final ~ advice + initial + condition + (1|person) + (1|item)", "gaussian"),
    ("cards", "accepted ~ advice_confidence + condition + (1|person)", "binomial"),
]


def in_r(jobs):
    """What lmerTest makes of each job, and the CPU of the whole script."""
    with tempfile.NamedTemporaryFile("w", suffix=".json") as listing:
        json.dump(jobs, listing)
        listing.flush()
        run = command(["Rscript", HERE / "baselines" / "lmer.R", listing.name], one_thread=True)
    return json.loads(run.output), run.cpu


def main():
    rows = []
    for name, formula, family in FITS:
        path = DATA / "trials" / f"{name}.csv"
        (theirs,), script = in_r([{"file": str(path), "formula": formula, "family": family}])
        log = advisee.read_log(path)
        ours, _ = call(lambda log=log, formula=formula, family=family: advisee.mixed(log, formula, family=family), 3)
        whole = command([*ADVISEE, "mixed", path, formula, "--family", family]).cpu
        rows.append(
            {
                "fit": formula,
                "CPU s": ours,
                "lmerTest s": theirs["cpu_seconds"],
                "command s": whole,
                "Rscript s": script,
            }
        )
    rows.append({"fit": "all five"} | {key: sum(row[key] for row in rows) for key in list(rows[0])[1:]})
    show(
        [
            row | {"ratio": row["lmerTest s"] / row["CPU s"], "command ratio": row["Rscript s"] / row["command s"]}
            for row in rows
        ]
    )
