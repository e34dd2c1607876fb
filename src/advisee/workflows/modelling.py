"""`compare`, `fit` and `predict`: models of accepting advice."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np
import polars as pl

from advisee.behavior.comparison import Comparison, compare_models
from advisee.behavior.estimation import Fitted, fit_model
from advisee.behavior.pilot import OwnJudgment, learn_own_judgment
from advisee.behavior.saved import SavedModel, load_model
from advisee.runtime.errors import count
from advisee.runtime.writing import PathLike
from advisee.tables.checking import check_log
from advisee.tables.columns import COLUMNS
from advisee.tables.log import Log, Reading
from advisee.tables.reading import Source, read_table
from advisee.tables.result import Rows
from advisee.tables.saving import save_table


def with_pilot(log: Log, pilot: Source | None, reading: Reading, seed: int) -> tuple[Log, OwnJudgment | None]:
    """The pilot is read like the log, as far as it has the same columns."""
    if pilot is None:
        return log, None
    log.require("choices", "A pilot")
    if not isinstance(pilot, Log):
        mapping = reading.get("map") or {}
        table = read_table(pilot, [*COLUMNS, *mapping.values()])
        shared: Reading = {"map": {ours: theirs for ours, theirs in mapping.items() if table.find(theirs)}, "kind": "choices"}
        for option in ("scale", "probability_of"):
            stated = reading.get(option) or {}
            shared[option] = {name: value for name, value in stated.items() if table.find(mapping.get(name, name))}  # type: ignore[literal-required, attr-defined]
        pilot = check_log(table, shared, decided=False)
    judgment = learn_own_judgment(pilot, log, seed)
    return judgment.apply(log), judgment


def compare(
    log: Source,
    *,
    models: str | Iterable[str] = "all",
    pooled: bool = False,
    pilot: Source | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Comparison:
    """Log loss per trial of each model, in sample and in five folds by person, within each condition or `pooled`.

    `models` takes names, and the sets `paper`, `baselines` and `all`. `pilot` is a log of unaided answers from which
    to learn own judgment.
    """
    checked, _ = with_pilot(check_log(log, reading), pilot, reading, seed)
    return compare_models(checked, models, pooled, seed)


def fit(
    log: Source,
    model: str = "extended",
    out: PathLike | None = None,
    *,
    pooled: bool = False,
    by_condition: bool = False,
    pilot: Source | None = None,
    seed: int = 0,
    **reading: Unpack[Reading],
) -> Fitted:
    """A model's parameters with intervals, overall and, unless `pooled`, for each condition.

    The result's `model`, also saved to `out`, predicts from the overall parameters, or from each condition's own
    with `by_condition`.
    """
    checked, judgment = with_pilot(check_log(log, reading), pilot, reading, seed)
    fitted = fit_model(checked, model, pooled=pooled, by_condition=by_condition, pilot=judgment)
    if out is not None:
        fitted.model.save(out, [checked.source.path, pilot])
    return fitted


def as_model(model: Fitted | SavedModel | PathLike) -> SavedModel:
    if isinstance(model, Fitted):
        return model.model
    return model if isinstance(model, SavedModel) else load_model(model)


def predict(model: Fitted | SavedModel | PathLike, log: Source, out: PathLike | None = None, **reading: Unpack[Reading]) -> Rows:
    """The log's rows, in its order, with `p_accept`. Rows need no decision yet."""
    saved = as_model(model)
    checked = check_log(log, reading, decided=False, if_unclear="choices")
    p = np.full(checked.source.height, np.nan)
    p[checked.aided["row"]] = saved.probabilities(checked)
    p[checked.repeats["row"]] = p[checked.repeats["twin"]]
    table = checked.source.typed().with_columns(p_accept=pl.Series(p, nan_to_null=True)).filter(checked.source.filled())
    notes = [f"Predicted {count(table['p_accept'].count(), 'row')} of {checked.name} with {saved.model}."]
    if blank := table["p_accept"].null_count():
        notes.append(f"p_accept is blank in {count(blank, 'row')} with no person, no advice or a blank input.")
    if out is not None:
        save_table(table, out, [checked.source.path, model])
    return Rows(table, notes)
