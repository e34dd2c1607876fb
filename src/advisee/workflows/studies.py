"""`new`, `check`, `serve`, `bots` and `export`: a study from its folder to its log."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from advisee.runtime.errors import InputError, count, listing
from advisee.runtime.writing import PathLike, new_folder, output_folder
from advisee.study.loading import load_folder, study_folder
from advisee.tables.result import Result, frame


class Summary(Result):
    """Prints its notes alone."""

    def shown(self) -> pl.DataFrame:
        return pl.DataFrame()


def new(template: str, folder: PathLike, *, items: PathLike | None = None) -> Summary:
    """Make a study from the template loan, speech or blank. `items` is an advisor's folder or an item table."""
    from advisee.study.scaffold import TEMPLATES, write_study

    if (template := template.lower()) not in TEMPLATES:
        raise InputError(f"There is no template {template}. Choose one of {listing(TEMPLATES)}.")
    with new_folder(folder) as scratch:
        made = write_study(template, scratch, None if items is None else Path(items))
        files = sorted(file.relative_to(scratch).as_posix() for file in scratch.rglob("*") if file.is_file())
    notes = [f"Made {folder}, with {count(made.table.height, 'item' if items else 'simulated item')}."]
    notes.append(f"Edit study.toml and pages/, then run: advisee check {folder}, and: advisee serve {folder}")
    return Summary(pl.DataFrame({"file": files}), notes)


def check(folder: PathLike) -> Summary:
    """Raise an `InputError` that lists every fault of a study with its place, or else list its warnings."""
    found = load_folder(folder)
    config = found.sound().config
    notes = [f"Warning: {place}: {message}" for place, message in found.warnings]
    notes.append(
        f"{folder} has no faults: {count(len(config.steps), 'step')}, and the conditions {listing(config.conditions)}."
    )
    return Summary(
        frame(({"place": place, "warning": message} for place, message in found.warnings), place=str, warning=str),
        notes,
    )


def serve(
    folder: PathLike, *, port: int = 8000, host: str = "127.0.0.1", database: str | None = None, workers: int = 1
) -> None:
    """Serve a study until interrupted. `database` is a PostgreSQL address, in place of the folder's SQLite file."""
    from advisee.study.server import run_server

    run_server(study_folder(folder), host, port, database, workers)


def bots(
    url: str,
    study: PathLike,
    *,
    people: int = 10,
    model: Any = "anb-cpt-logit-adj",
    parameters: Mapping[str, float] | None = None,
    conditions: Mapping[str, Mapping[str, float]] | None = None,
    spread: float = 0.4,
    pilot: bool = False,
    parallel: int = 16,
    think: float = 0,
    seed: int = 0,
) -> Result:
    """Play a served study with simulated people. `model`, `parameters`, `conditions` and `spread`
    are as in `simulate`.
    """
    from advisee.study.bots import run_bots
    from advisee.study.secret import read_secret
    from advisee.workflows.planning import Population

    if not (1 <= people <= 100_000 and 1 <= parallel <= 5000 and 0 <= think <= 3600):
        raise InputError(
            "--people lies between 1 and 100,000, --parallel between 1 and 5,000, and --think between 0 and 3,600."
        )
    folder = load_folder(study)
    config = folder.sound().config
    if unknown := set(conditions or ()) - set(config.conditions):
        raise InputError(f"--condition: the study has no condition {listing(sorted(unknown))}.")
    everyone = {name: (conditions or {}).get(name, {}) for name in config.conditions}
    population = Population(model, sorted(config.task.options or ()), parameters, everyone, spread)
    options: dict = {"people": people, "pilot": pilot, "parallel": parallel, "think": think, "seed": seed}
    played = run_bots(
        url, folder.sound(), read_secret(folder.path), lambda name, rng: population.crowd([name], rng), **options
    )
    table = (
        pl.DataFrame(played)
        .group_by("condition", maintain_order=True)
        .agg(bots=pl.len(), answers=pl.col("answers").sum())
    )
    notes = population.describe(table["condition"]) if config.task.options and not pilot else []
    return Result(table, [*notes, "Bots are exported only with --include-tests."])


def export(
    folder: PathLike,
    out: PathLike,
    *,
    include_tests: bool = False,
    include_unfinished: bool = False,
    database: str | None = None,
) -> Summary:
    """Write trials.csv, people.csv and bonuses.csv to `out`, and pilot.csv if there was a pilot.

    The table is the trial log.
    """
    from advisee.study.database import connect
    from advisee.study.exporting import export_study
    from advisee.study.store import Store

    home = study_folder(folder)
    store = Store(connect(home, database, create=False))
    try:
        with output_folder(out, "export", home.glob("items.*")) as scratch:
            made = export_study(store, include_tests, include_unfinished)
            for name, content in made.files.items():
                (scratch / name).parent.mkdir(exist_ok=True)
                (scratch / name).write_bytes(content)
    finally:
        store.engine.dispose()
    return Summary(made.tables["trials"], [f"Wrote {out}.", *made.notes], made.tables)
