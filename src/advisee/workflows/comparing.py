"""`compare`: which model of accepting advice predicts best."""

from collections.abc import Iterable
from typing import Unpack

from advisee.behavior.comparison import Comparison, compare_models
from advisee.behavior.pilot import OwnJudgment, learn_own_judgment
from advisee.tables.checking import check_log
from advisee.tables.columns import COLUMNS
from advisee.tables.log import Log, Reading
from advisee.tables.reading import Source, read_table


def with_pilot(log: Log, pilot: Source | None, reading: Reading, seed: int) -> tuple[Log, OwnJudgment | None]:
    """The pilot is read like the log, as far as it has the same columns."""
    if pilot is None:
        return log, None
    log.require("choices", "A pilot")
    if not isinstance(pilot, Log):
        mapping = reading.get("map") or {}
        table = read_table(pilot, [*COLUMNS, *mapping.values()])
        shared: Reading = {
            "map": {ours: theirs for ours, theirs in mapping.items() if table.find(theirs)},
            "kind": "choices",
        }
        for option in ("scale", "probability_of"):
            stated = reading.get(option) or {}
            shared[option] = {name: value for name, value in stated.items() if table.find(mapping.get(name, name))}  # type: ignore[attr-defined]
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
