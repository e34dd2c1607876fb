"""The 60 models beside plain SciPy, and the paper's winner beside Biogeme."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import advisee
from benchmarks.measuring import ADVISEE, DATA, HERE, call, command, peer_python, show

CARDS = DATA / "trials" / "cards.csv"


def beside_scipy(name, path, scratch):
    script = [sys.executable, HERE / "baselines" / "plain_scipy.py", path]
    plain, single = (json.loads(command(script, one_thread=flag).output) for flag in (False, True))
    log = advisee.read_log(path)
    fitting, found = call(lambda: advisee.compare(log, models="paper", pooled=True), 7)
    whole = command([*ADVISEE, "compare", path, "--models", "paper", "--pooled"], 7)
    report = command([*ADVISEE, "analyze", path, "-o", scratch / "report"], 3)
    worst = max(loss - plain["log_loss"][model] for model, loss in found.table.select("model", "log_loss").rows())
    jobs = [("60 models and 5 folds", fitting, 5), ("the compare command", whole.cpu, 5), ("analyze", report.cpu, 1)]
    print(f"{name}: worst excess loss {worst:.1e}; analyze peaks at {report.megabytes:.0f} MB")
    return [
        {
            "log": name,
            "job": job,
            "CPU s": cpu,
            "SciPy s": passes * plain["cpu_seconds"],
            "ratio": passes * plain["cpu_seconds"] / cpu,
            "ratio to SciPy on one thread": passes * single["cpu_seconds"] / cpu,
        }
        for job, cpu, passes in jobs
    ]


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch, cards = Path(folder), pl.read_csv(CARDS)
        jitter = np.random.default_rng(0).uniform(-0.004, 0.004, cards.height)
        cards.with_columns(pl.col("advice_confidence") + jitter).write_csv(scratch / "distinct.csv")
        show(
            beside_scipy("cards", CARDS, scratch) + beside_scipy("no two rows alike", scratch / "distinct.csv", scratch)
        )
        script = [peer_python("biogeme==3.3.2"), HERE / "baselines" / "winner_biogeme.py", CARDS]
        theirs = json.loads(command(script, 3, cwd=scratch).output.splitlines()[-1])
    log = advisee.read_log(CARDS)
    ours, fitted = call(lambda: advisee.fit(log, "anb-cpt-logit-adj", pooled=True), 7)
    print(f"Biogeme's log loss is {theirs['log_loss']:.4f}. {fitted.notes[2]}")
    show(
        [
            {
                "job": "the winner, with intervals",
                "CPU s": ours,
                "Biogeme s": theirs["cpu_seconds"],
                "ratio": theirs["cpu_seconds"] / ours,
            }
        ]
    )
