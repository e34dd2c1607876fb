"""A fitted model that can be stored and applied to other trials."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from advisee.behavior.extended import Extended
from advisee.behavior.inputs import ADVISES, columns_for, with_inputs
from advisee.behavior.models import Model, two_component_models
from advisee.behavior.personal.live import Person
from advisee.behavior.personal.model import Personal
from advisee.behavior.personal.replay import replay
from advisee.behavior.pilot import OwnJudgment
from advisee.numerics.arrays import Floats, floats
from advisee.numerics.tracing import expit
from advisee.runtime.errors import InputError, listing
from advisee.runtime.writing import PathLike, output_file
from advisee.tables.cells import label_key
from advisee.tables.documents import dump_document, load_document
from advisee.tables.log import ALL, Log

FORMAT, VERSION = "advisee-model", 1


@dataclass(frozen=True)
class SavedModel:
    """`parameters` has the group `all`, and any condition that was saved with values of its own."""

    model: str
    inputs: tuple[str, ...]
    labels: list[str]
    parameters: dict[str, dict[str, float]]
    pilot: OwnJudgment | None = None
    personal: Personal | None = None

    def __post_init__(self) -> None:
        if self.personal:
            return
        expected = self.formula.parameters
        if ALL not in self.parameters:
            raise InputError("it has no parameters for the group all")
        for values in self.parameters.values():
            for one in expected:
                if not one.low - 1e-9 <= values.get(one.name, np.nan) <= one.high + 1e-9:
                    raise InputError(f"{self.model} needs {one.name} between {one.low:g} and {one.high:g}")

    @property
    def formula(self) -> Model:
        if self.model == "extended":
            if odd := [
                name
                for name in self.inputs
                if name not in ("c", "h", "agree", "record") and not name.startswith(ADVISES)
            ]:
                raise InputError(f"extended has no input {odd[0]}")
            return Extended(self.inputs)
        if (model := two_component_models().get(self.model)) is None:
            raise InputError(f"there is no model {self.model}. If it has a part of your own, add that part first")
        return model

    def save(self, path: PathLike, inputs: Iterable[object] = ()) -> None:
        with output_file(path, inputs) as scratch:
            scratch.write_text(dump_document(FORMAT, VERSION, self), encoding="utf-8")

    def person(self, state: str | None = None) -> Person:
        """Someone to predict live: a newcomer, or the person whose `to_json()` gave `state`."""
        if not self.personal or self.pilot:
            raise InputError("Live prediction needs the model personal, fitted without a pilot.")
        return Person(self.personal, state)

    def probabilities(self, log: Log) -> Floats:
        """The chance of accepting, for each aided trial. NaN where an input is blank."""
        log.require("choices", "Predicting")
        log = self.pilot.apply(log) if self.pilot else log
        self._check_labels(log)
        if self.personal:
            self._require(log, log.aided, self.personal.coding.columns)
            return expit(replay(self.personal, log.aided)[0])
        formula = self.formula
        # With no feedback or no decision yet, a person simply has no history.
        trials = log.aided.with_columns(
            pl.lit(None, dtype).alias(name)
            for name, dtype in (("feedback", pl.Boolean), ("truth", log.trials.schema.get("advice", pl.Null)))
            if not log.has(name)
        )
        self._require(log, trials, columns_for(formula.inputs))
        trials = with_inputs(trials, formula.inputs)
        groups = {label_key(group): values for group, values in self.parameters.items()}
        p = np.empty(trials.height)
        own = [name for name in log.conditions if label_key(name) in groups]
        group = trials["condition"].cast(pl.String).fill_null(ALL) if own else pl.repeat(ALL, trials.height, eager=True)
        for name in (ALL, *own):
            rows = ((group == name) if name != ALL else ~group.is_in(own)).to_numpy()
            inputs = {column: floats(trials[column])[rows] for column in formula.inputs}
            p[rows] = expit(formula.log_odds(inputs, groups[label_key(name)]))
        return p

    def _require(self, log: Log, trials: pl.DataFrame, columns: list[str]) -> None:
        if absent := [name for name in columns if name not in trials.columns]:
            raise InputError(f"{log.name} lacks {listing(absent)}, which the model {self.model} needs.")

    def _check_labels(self, log: Log) -> None:
        if self.model not in ("extended", "personal") and len(log.labels) > 2:
            raise InputError(f"{self.model} is a model of two labels, but {log.name} has {listing(log.labels)}.")
        known = {label_key(label) for label in self.labels}
        uses_labels = any(name.startswith(ADVISES) for name in self.inputs) or (
            self.personal and self.personal.coding.side_label
        )
        if uses_labels and log.labels and not known & set(map(label_key, log.labels)):
            raise InputError(
                f"The model knows the labels {listing(self.labels)}, but {log.name} has {listing(log.labels)}."
            )


def load_model(path: PathLike) -> SavedModel:
    """Open a model that `fit` saved."""
    return load_document(path, FORMAT, VERSION, SavedModel)
