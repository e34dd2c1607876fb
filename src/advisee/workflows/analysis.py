"""`analyze`: every analysis that a log supports, as one report."""

from collections.abc import Callable
from typing import Unpack

import polars as pl

from advisee.behavior.comparison import compare_models, what_is_missing
from advisee.behavior.estimation import fit_model
from advisee.behavior.models import PAPER_WINNER
from advisee.reliance.curves import choice_curves
from advisee.reliance.summary import group_measures, person_measures
from advisee.report import choices, models
from advisee.report.page import Listing, Page, Section
from advisee.runtime.errors import InputError
from advisee.runtime.writing import PathLike
from advisee.tables.checking import check_log
from advisee.tables.log import Log, Reading
from advisee.tables.reading import Source
from advisee.workflows.modelling import with_pilot
from advisee.workflows.reports import Report, publish


def analyze(
    log: Source,
    out: PathLike | None = None,
    *,
    pilot: Source | None = None,
    show_ids: bool = False,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Report:
    """Run every analysis that the log supports, and write `out`/report.html with its tables and figures.

    `pilot` is a log of unaided answers from which the models learn own judgment. People appear in the tables under
    running numbers, unless `show_ids`.
    """
    checked = check_log(log, reading)
    modelled, judgment = with_pilot(checked, pilot, reading, seed)
    measures, people = group_measures(checked, seed), person_measures(checked, seed).table
    people = people if show_ids else _numbered(people)
    sections = [
        choices.accuracy_section(measures),
        choices.reliance_section(measures, people, choice_curves(checked, seed)),
        _attempt("Which model explains the decisions?", lambda: models.comparison_section(compare_models(modelled, "all", False, seed))),
        _attempt("What the parameters say", lambda: _parameters(modelled)),
    ]
    sections[1].tables.append(Listing("people", people))
    about = [*measures.notes, *([judgment.describe()] if judgment else [])]
    page = Page(f"Reliance on AI advice in {checked.name}", about, sections, seed, checked.simulated, ("scikit-learn", "lightgbm"))
    return publish(page, measures.table, out, "analyze", [checked.source.path, pilot])


def _attempt(title: str, build: Callable[[], Section]) -> Section:
    """An analysis that the log cannot support says why, and costs the report nothing else."""
    try:
        return build()
    except InputError as error:
        return Section(title, notes=[str(error)])


def _parameters(log: Log) -> Section:
    names = [PAPER_WINNER] * (not what_is_missing(log.aided, ("c", "h"), len(log.labels))) + ["extended"]
    return models.parameter_section([fit_model(log, name) for name in names])


def _numbered(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("person").rank("dense"))
