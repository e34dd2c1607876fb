"""`simulate`: a log drawn from a model."""

from collections.abc import Mapping, Sequence

import numpy as np

from advisee.behavior.crowd import Crowd, parameter_values
from advisee.behavior.estimation import Fitted
from advisee.behavior.extended import Extended
from advisee.behavior.inputs import ADVISES
from advisee.behavior.models import PAPER_WINNER, Model, two_component_models
from advisee.behavior.saved import SavedModel
from advisee.planning.loans import simulated_loans
from advisee.planning.simulation import draw_log
from advisee.runtime.errors import InputError, count, did_you_mean
from advisee.runtime.writing import PathLike
from advisee.tables.items import read_items
from advisee.tables.log import ALL
from advisee.tables.reading import Source
from advisee.tables.result import Rows
from advisee.tables.saving import save_table
from advisee.workflows.modelling import as_model

Settings = Mapping[str, float]


def named_or_saved(
    model: Fitted | SavedModel | PathLike, labels: Sequence[str]
) -> tuple[Model, Mapping[str, Settings]]:
    """A model's formula, and its saved parameters by group if it has any."""
    known = two_component_models()
    if isinstance(model, str) and not model.lower().endswith(".json") and "/" not in model:
        if model.lower() == "extended":
            return Extended(("c", "h", "agree", "record", *(ADVISES + label for label in labels[1:]))), {}
        if model.lower() not in known:
            raise InputError(
                f"There is no model {model!r}.{did_you_mean(model, known)} Give a model's name or a saved .json."
            )
        return known[model.lower()], {}
    saved = as_model(model)
    return saved.formula, saved.parameters


def simulate(
    model: Fitted | SavedModel | PathLike = PAPER_WINNER,
    out: PathLike | None = None,
    *,
    people: int = 100,
    trials: int = 40,
    items: Source | None = None,
    parameters: Settings | None = None,
    conditions: Mapping[str, Settings] | None = None,
    spread: float = 0.4,
    feedback: bool = False,
    seed: int = 0,
) -> Rows:
    """A trial log of `people` who each decide `trials` cases by a named or saved model.

    `items` is an item table; without one, loans are generated. `parameters` sets values for everyone, `conditions`
    maps each condition to the values that differ in it, and `spread` is how much people differ.
    """
    if not 0 <= spread <= 5:
        raise InputError(f"--spread is {spread:g}, but it lies between 0 (identical people) and 5.")
    cases = read_items(simulated_loans(1000, seed) if items is None else items, "choices")
    formula, saved = named_or_saved(model, cases.labels)
    conditions = conditions or {name: {} for name in saved if name != ALL} or {ALL: {}}
    values = {
        name: parameter_values(formula, saved.get(name) or saved.get(ALL, {}), parameters or {}, own)
        for name, own in conditions.items()
    }

    def crowd(condition: np.ndarray, rng: np.random.Generator) -> Crowd:
        centres = {one.name: np.array([values[name][one.name] for name in condition]) for one in formula.parameters}
        return Crowd(formula, centres, len(condition), spread, rng)

    log = draw_log(
        crowd, cases, conditions=list(conditions), people=people, trials=trials, feedback=feedback, seed=seed
    )
    if out is not None:
        save_table(log, out, [items, model])
    notes = [
        f"Simulated {count(log.height, 'trial')} by {count(people, 'person', 'people')}, with a spread of "
        f"{spread:g} around:"
    ]
    notes += [
        f"  {name}: " + ", ".join(f"{key} = {value:.4g}" for key, value in own.items()) for name, own in values.items()
    ]
    return Rows(log, notes)
