"""One model fitted to a whole log and to each condition."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from advisee.behavior.comparison import complete_sample, model_names, what_is_missing
from advisee.behavior.extended import Extended
from advisee.behavior.inputs import clipping_note, with_inputs
from advisee.behavior.models import Model, TwoComponent, two_component_models
from advisee.behavior.personal.replay import replay
from advisee.behavior.personal.scoring import trait_table
from advisee.behavior.personal.training import train
from advisee.behavior.pilot import OwnJudgment
from advisee.behavior.saved import SavedModel
from advisee.behavior.uncertainty import estimate, parameter_contrasts, parameter_table
from advisee.numerics.folds import MAX_TRAINING_ROWS
from advisee.numerics.testing import pairs_to_compare
from advisee.runtime.errors import InputError, count, listing
from advisee.tables.log import ALL, Log
from advisee.tables.result import Result


@dataclass(frozen=True, repr=False)
class Fitted(Result):
    """Parameters with intervals. `details["contrasts"]` has the differences between conditions."""

    model: SavedModel = field(kw_only=True)


def fit_model(
    log: Log,
    name: str,
    *,
    pooled: bool = False,
    by_condition: bool = False,
    pilot: OwnJudgment | None = None,
    seed: int = 0,
) -> Fitted:
    log.require("choices", "Fitting a model")
    log = pilot.apply(log) if pilot else log
    (name, *others), parts = model_names([name]), two_component_models()
    if name == "personal":
        return _fit_personal(log, pilot, seed)
    if others or (name not in parts and name != "extended"):
        raise InputError(
            "Name one behaviour model to fit, such as extended or anb-cpt-logit-adj. Baselines only run in compare."
        )
    model: Model = parts.get(name) or Extended.supported_by(log.aided)
    if why := what_is_missing(log.aided, model.inputs, len(log.labels) if name in parts else 0):
        raise InputError(
            f"{name} cannot be fitted to {log.name} without {why}. The model extended uses whatever a log has."
        )
    whole = complete_sample(ALL, with_inputs(log.aided, model.inputs), model.inputs, 0)
    if whole.trials.is_empty():
        raise InputError(f"{log.name} has no trial with advice and all that {name} needs.")
    groups = [] if pooled or len(log.conditions) < 2 else list(log.groups(whole.trials))
    overall, *conditions = (estimate(model, complete_sample(*group, (), 0)) for group in [(ALL, whole.trials), *groups])
    notes = [*log.describe(), *clipping_note(log.aided)]
    notes.append(f"{name}: log loss {overall.fit.log_loss:.4f} per trial. Intervals are 95% and cluster by person.")
    if blank := log.aided.height - whole.trials.height:
        notes.append(f"The fit leaves out {count(blank, 'trial')} with a blank input.")
    if twins := [other for other in parts if other != name and parts[other].name == model.name]:
        notes.append(f"No data can tell it from {listing(twins)}.")
    values = {one.group: one.fit.named() for one in [overall, *conditions]}
    details = {"contrasts": parameter_contrasts(conditions)} if len(conditions) > 1 else {}
    if details and isinstance(model, TwoComponent) and model.pooling:
        details["surfaces"] = _surfaces(model, {one.group: values[one.group] for one in conditions})
    saved = _saved(log, name, model.inputs, parameters=values if by_condition else {ALL: values[ALL]}, pilot=pilot)
    return Fitted(parameter_table([overall, *conditions]), notes, details, model=saved)


def _fit_personal(log: Log, pilot: OwnJudgment | None, seed: int) -> Fitted:
    if why := what_is_missing(log.aided, ()):
        raise InputError(f"personal cannot be fitted to {log.name} without {why}.")
    trials = complete_sample(ALL, log.aided, (), seed).trials
    model = train(trials, seed)
    table = trait_table(trials["person"].unique(maintain_order=True), replay(model, trials)[1])
    notes = [
        *log.describe(),
        "Traits are in log-odds, as they stand after each person's last trial, with 95% posterior intervals.",
    ]
    notes += [
        f"Over everyone, {name} is {mean:.2f}, with a spread of {sd:.2f}."
        for name, (mean, sd) in model.traits_of(model.newcomer()).items()
    ]
    notes += [f"The model was trained on a sample of {MAX_TRAINING_ROWS:,} trials."] * (
        trials.height > MAX_TRAINING_ROWS
    )
    return Fitted(table, notes, model=_saved(log, "personal", (), parameters={}, pilot=pilot, personal=model))


def _saved(log: Log, name: str, inputs: tuple[str, ...], **learned: Any) -> SavedModel:
    """A model together with how its log was read."""
    return SavedModel(
        name, inputs, log.labels, probability_of=dict(log.probability_of), scales=dict(log.scales), **learned
    )


def _surfaces(model: TwoComponent, values: dict[str, dict[str, float]]) -> pl.DataFrame:
    """The paper's Figure 4: how belief and acceptance differ between two conditions, over their inputs."""
    half, whole = np.arange(0.525, 1, 0.05).round(3), np.arange(0.05, 1, 0.1).round(3)
    tables = []
    for group, reference in pairs_to_compare(list(values)):
        c, h = (grid.ravel() for grid in np.meshgrid(half, whole))
        belief, own = (grid.ravel() for grid in np.meshgrid(whole, half))
        panels = {"belief": (c, h, [model.belief({"c": c, "h": h}, values[name]) for name in (group, reference)])}
        for panel, lean in (("accept_agreeing", own), ("accept_disagreeing", 1 - own)):
            panels[panel] = (
                belief,
                own,
                [model.acceptance(belief, {"h": lean, "last": 0}, values[name]) for name in (group, reference)],
            )
        for panel, (x, y, (ours, theirs)) in panels.items():
            tables.append(
                pl.DataFrame(
                    {
                        "group": group,
                        "reference": reference,
                        "panel": panel,
                        "x": x,
                        "y": y,
                        "difference": ours - theirs,
                    }
                )
            )
    return pl.concat(tables)
