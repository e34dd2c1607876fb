"""The average person's own judgment of a case, learned from a pilot in which people answered alone."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, floats
from advisee.numerics.encoding import Feature, encode, learn_features
from advisee.numerics.folds import FOLDS, assign_folds
from advisee.runtime.errors import InputError, count, listing
from advisee.runtime.labels import label_key
from advisee.tables.log import Log

MIN_ITEMS = 10
_HIDDEN_UNITS = 16


@dataclass(frozen=True)
class Network:
    """One tanh layer. The outputs are the answer, and the belief in the second label, each from -1 to 1.

    Confidence is the size of that belief, and each output has hidden units of its own. Learning confidence directly
    smooths its kink at 0.5, and shared units bend it towards the answer's step. Either biases the models' parameters.
    """

    hidden: list[list[float]]
    hidden_bias: list[float]
    output: list[list[float]]
    output_bias: list[float]

    @classmethod
    def train(cls, x: Floats, belief: Floats, weight: Floats, seed: int) -> "Network":
        from scipy.linalg import block_diag
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.multioutput import MultiOutputRegressor
        from sklearn.neural_network import MLPRegressor

        targets = np.column_stack([np.sign(belief - 0.5), 2 * belief - 1])
        model = MLPRegressor(
            hidden_layer_sizes=[_HIDDEN_UNITS],
            activation="tanh",
            solver="lbfgs",
            alpha=2,
            max_iter=150,
            random_state=seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            halves = MultiOutputRegressor(model).fit(x, targets, sample_weight=weight / weight.mean()).estimators_
        hidden, output, hidden_bias, bias = zip(*(half.coefs_ + half.intercepts_ for half in halves), strict=True)
        parts = np.hstack(hidden), np.hstack(hidden_bias), block_diag(*output), np.hstack(bias)
        return cls(*(part.tolist() for part in parts))

    def judge(self, x: Floats) -> tuple[Floats, Floats]:
        """Whether the answer is the second label, and the confidence in it."""
        lean, belief = (np.tanh(x @ self.hidden + self.hidden_bias) @ self.output + self.output_bias).T
        return lean > 0, np.round(np.clip((1 + np.abs(belief)) / 2, 0.5, 1), 3)


@dataclass(frozen=True)
class OwnJudgment:
    labels: tuple[str, str]
    features: list[Feature]
    network: Network
    items: int
    accuracy: float
    confidence_error: float

    def describe(self) -> str:
        return (
            f"Own judgment comes from a network trained on {count(self.items, 'pilot item')}. Cross-validated, it "
            f"gives the average person's answer for {self.accuracy:.1%} of items, and their confidence with a mean "
            f"absolute error of {self.confidence_error:.3f}."
        )

    def apply(self, log: Log) -> Log:
        """The log with the average person's answer and confidence as everyone's first answer."""
        if absent := [feature.name for feature in self.features if not log.has(feature.name)]:
            raise InputError(f"{log.name} lacks {listing(absent)}, from which the pilot's network predicts.")
        ours = {label_key(label): label for label in log.labels}
        if not log.has("advice") or set(ours) - {label_key(label) for label in self.labels}:
            raise InputError(f"{log.name} needs advice with the pilot's labels ({listing(self.labels)}).")
        names = [ours.get(label_key(label), label) for label in self.labels]
        second, confidence = self.network.judge(encode(log.trials, self.features))
        answers = pl.Series(names, dtype=pl.Enum(names)).gather(second.astype(np.uint32))
        trials = log.trials.with_columns(
            pl.col("^(advice|final|truth)$").cast(pl.String).cast(answers.dtype),
            initial=answers,
            initial_confidence=confidence,
        )
        return replace(log, trials=trials, notes=(*log.notes, self.describe()))


def learn_own_judgment(pilot: Log, log: Log, seed: int) -> OwnJudgment:
    """Without confidences in the pilot, the share of people who gave the answer stands in for confidence."""
    shared = [name for name in pilot.columns("item_") if log.has(name)]
    if pilot.kind != "choices" or len(pilot.labels) != 2 or not pilot.has("initial"):
        raise InputError(f"The pilot {pilot.name} needs first answers (initial) with two labels.")
    if not shared:
        raise InputError(f"The pilot {pilot.name} and {log.name} have no item_* column in common to predict from.")
    own = pl.col("initial_confidence").clip(0.5, 1) if pilot.has("initial_confidence") else pl.lit(1.0)
    items = (
        pilot.trials.with_columns(belief=pl.when(pl.col("initial") == pilot.labels[1]).then(own).otherwise(1 - own))
        .drop_nulls(["initial", "belief"])
        .group_by(*(["item"] if pilot.has("item") else []), *shared, maintain_order=True)
        .agg(pl.col("belief").mean().round(12), pl.len())
    )
    features = learn_features(items.select(shared))
    if items.height < MIN_ITEMS or not features:
        raise InputError(
            f"The pilot {pilot.name} needs at least {MIN_ITEMS} items that differ in their item_* columns."
        )
    x, belief, weight = encode(items, features), floats(items["belief"]), floats(items["len"])
    fold, second, confidence = assign_folds(items.height, seed + 1), np.empty(items.height), np.empty(items.height)
    for test in (fold == at for at in range(FOLDS)):
        second[test], confidence[test] = Network.train(x[~test], belief[~test], weight[~test], seed).judge(x[test])
    accuracy = np.where(belief == 0.5, 0.5, second == (belief > 0.5)).mean()
    error = np.abs(confidence - np.maximum(belief, 1 - belief)).mean()
    labels = (pilot.labels[0], pilot.labels[1])
    return OwnJudgment(
        labels, features, Network.train(x, belief, weight, seed), items.height, float(accuracy), float(error)
    )
