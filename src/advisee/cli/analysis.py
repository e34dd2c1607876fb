"""Commands that read a trial log."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import advisee
from advisee.cli.options import Folder, LogFile, Pilot, Seed, command

app = Typer()
Pooled = Annotated[bool, Option("--pooled", help="Fit one group, all, and not each condition.")]


@command(app, parallel=True)
def analyze(
    log: LogFile,
    out: Folder,
    pilot: Pilot = None,
    show_ids: Annotated[bool, Option("--show-ids", help="Name people in the tables by their ids.")] = False,
    seed: Seed = 0,
    **reading: Any,
) -> Any:
    """Write a report of every analysis that a log supports."""
    return advisee.analyze(log, out, pilot=pilot, show_ids=show_ids, seed=seed, **reading)


@command(app, parallel=True)
def measures(
    log: LogFile,
    per: Annotated[str, Option(metavar="group|person", help="List groups or people.")] = "group",
    seed: Seed = 0,
    **reading: Any,
) -> Any:
    """Measure reliance and accuracy, with intervals."""
    return advisee.measures(log, per=per, seed=seed, **reading)


@command(app, parallel=True)
def compare(
    log: LogFile,
    models: Annotated[str, Option(metavar="A,B", help="Names, or the sets paper, baselines and all.")] = "all",
    pooled: Pooled = False,
    pilot: Pilot = None,
    seed: Seed = 0,
    **reading: Any,
) -> Any:
    """Compare models of accepting advice on held-out people."""
    return advisee.compare(log, models=models, pooled=pooled, pilot=pilot, seed=seed, **reading)


@command(app)
def fit(
    log: LogFile,
    model: Annotated[str, Option(metavar="NAME", help="Such as extended, personal or anb-cpt-logit-adj.")] = "extended",
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Save the model as JSON.")] = None,
    pooled: Pooled = False,
    by_condition: Annotated[bool, Option("--by-condition", help="Save each condition's own parameters too.")] = False,
    pilot: Pilot = None,
    seed: Seed = 0,
    **reading: Any,
) -> Any:
    """Estimate one model's parameters, and save it."""
    return advisee.fit(log, model, out, pooled=pooled, by_condition=by_condition, pilot=pilot, seed=seed, **reading)


@command(app)
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model that fit saved.")],
    log: LogFile,
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Save the rows with p_accept.")] = None,
    **reading: Any,
) -> Any:
    """Add the probability of accepting to a log's rows."""
    return advisee.predict(model, log, out, **reading)
