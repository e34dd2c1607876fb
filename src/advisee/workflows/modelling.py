"""`fit` and `predict`: one model, estimated and applied."""

from typing import Unpack

import numpy as np
import polars as pl

from advisee.behavior.estimation import Fitted, fit_model
from advisee.behavior.saved import SavedModel, load_model
from advisee.runtime.errors import count
from advisee.runtime.writing import PathLike
from advisee.tables.checking import check_log
from advisee.tables.log import Reading
from advisee.tables.reading import Source
from advisee.tables.result import Rows
from advisee.tables.saving import save_table
from advisee.workflows.comparing import read_with_pilot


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
    checked, judgment = read_with_pilot(log, pilot, reading, seed)
    fitted = fit_model(checked, model, pooled=pooled, by_condition=by_condition, pilot=judgment, seed=seed)
    if out is not None:
        fitted.model.save(out, [checked.source.path, pilot])
    return fitted


def as_model(model: Fitted | SavedModel | PathLike) -> SavedModel:
    if isinstance(model, Fitted):
        return model.model
    return model if isinstance(model, SavedModel) else load_model(model)


def predict(
    model: Fitted | SavedModel | PathLike, log: Source, out: PathLike | None = None, **reading: Unpack[Reading]
) -> Rows:
    """The log's rows, in its order, with `p_accept`. Rows need no decision yet."""
    saved = as_model(model)
    checked = check_log(log, reading, decided=False, if_unclear="choices", expected=saved.expected)
    p = np.full(checked.source.height, np.nan)
    p[checked.aided["row"]] = saved.probabilities(checked)
    p[checked.repeats["row"]] = p[checked.repeats["twin"]]
    table = checked.source.typed().with_columns(p_accept=pl.Series(p, nan_to_null=True)).filter(checked.source.filled())
    notes = [f"Predicted {count(table['p_accept'].count(), 'row')} of {checked.name} with {saved.model}."]
    notes += [f"{name} was read as the probability of {label}." for name, label in checked.probability_of.items()]
    notes += [f"{name} was read on a scale of {one.low:g}-{one.high:g}." for name, one in checked.scales.items()]
    if saved.personal and saved.personal.coding.items and not checked.has("item"):
        notes.append("With no item column, every case counts as one that the model has not seen.")
    if blank := table["p_accept"].null_count():
        notes.append(f"p_accept is blank in {count(blank, 'row')} with no person, no advice or a blank input.")
    if out is not None:
        save_table(table, out, [checked.source.path, model])
    return Rows(table, notes)
