"""Which traits and case features change how closely people follow the advice or the truth."""

from functools import partial

import numpy as np
import polars as pl

from advisee.inference.slopes import fit_slopes, varies_within
from advisee.inference.variables import Moderator, manageable, moderators_in, standardised, with_items
from advisee.numerics.arrays import Floats, Ints, codes_of, floats
from advisee.numerics.clustered import ClusteredFit
from advisee.numerics.testing import with_holm
from advisee.runtime.errors import InputError
from advisee.runtime.parallel import parallel_map
from advisee.tables.log import Log
from advisee.tables.outcomes import F, Y, reliance_outcome
from advisee.tables.result import Result, frame

_COLUMNS = {
    **dict.fromkeys(("source", "moderator", "level"), str),
    **dict.fromkeys(("estimate", "se", "df", "p", "low", "high"), float),
    **dict.fromkeys(("source_estimate", "source_p", "moderator_estimate", "moderator_p"), float),
    **dict.fromkeys(("reference", "random_effects", "note"), str),
}
Test = tuple[str, Moderator, pl.DataFrame]


class Moderation(Result):
    """`details["lines"]` has what the plot of each interaction shows."""

    def shown(self) -> pl.DataFrame:
        names = ("source", "moderator", "level", "estimate", "se", "df", "p", "p_adjusted", "note")
        return Result(self.table.select(names)).shown()


def trend(x: Floats, y: Floats, clusters: list[Ints], weights: Floats | None = None) -> dict:
    """The slope of a share on a moderator, tested over people, and over items too where both are given."""
    return ClusteredFit(np.column_stack([np.ones(len(x)), x]), y, clusters, weights).test([0, 1])


def _complete(test: Test) -> pl.DataFrame | str:
    """The test's trials with `m` centred, or why there is no test."""
    _, moderator, data = test
    if moderator.note:
        return moderator.note
    data = (
        data.drop_nulls(~pl.selectors.matches("^item$"))
        .with_columns(pl.col("^item$").to_physical().cast(pl.Int64) + 1)
        .fill_null(0)
    )
    for name, words in (("m", "it"), ("x", test[0]), ("y", "the answer")):
        if name in data.columns and data[name].n_unique() < 2:
            return f"{words} does not vary"
    return data.with_columns(moderator.centred())


def _of_ratings(test: Test, paper: bool) -> tuple[dict, list[dict]]:
    if isinstance(data := _complete(test), str):
        return {"note": data}, []
    found = fit_slopes(data.with_columns(standardised("x")), paper)
    row = {**found.terms.get("x:m", {}), "random_effects": found.random_effects, "note": found.note}
    if not found.terms:
        return row, []
    for term, name in (("x", "source"), ("m", "moderator")):
        row |= {f"{name}_estimate": found.terms[term]["estimate"], f"{name}_p": found.terms[term].get("p")}
    base, a, b, c = (found.terms[term]["estimate"] for term in ("(Intercept)", "x", "m", "x:m"))
    x, lines = floats(data["x"]), []
    for series, m in _contrasted(test[1], data).items():
        for at in (x.min(), x.max()):
            z = (at - x.mean()) / x.std(ddof=1)
            lines.append({"series": series, "x": at, "value": base + a * z + b * m + c * z * m})
    return row, lines


def _contrasted(moderator: Moderator, data: pl.DataFrame) -> dict[str, float]:
    if moderator.level is None:
        return {"Low (-1 SD)": -1.0, "High (+1 SD)": 1.0}
    return {str(moderator.reference): floats(data["m"]).min(), moderator.level: floats(data["m"]).max()}


def _of_choices(test: Test) -> tuple[dict, list[dict]]:
    if isinstance(data := _complete(test), str):
        return {"note": data}, []
    by_item = "item" in data.columns and data["item"].n_unique() < data.height and varies_within(data, "m", "person")
    row = trend(
        floats(data["m"]), floats(data["y"]), [codes_of(data[unit]) for unit in ("person", "item")[: 1 + by_item]]
    )
    mean = floats(data["y"]).mean()
    lines = [
        {"series": series, "value": mean + row["estimate"] * m}
        for series, m in _contrasted(test[1], data).items()
        if "p" in row
    ]
    return row, lines


def find_moderators(log: Log, paper: bool, seed: int) -> Moderation:
    """Equations 3 to 6 of Tutul et al.: traits moderate the truth and the advice, and case features the advice."""
    trials = with_items(log)
    notes: list[str] = []
    if log.kind == "ratings":
        trials, notes = manageable(trials, seed)
        outcomes = {source: {"y": F, "x": pl.col(source)} for source in ("truth", "advice") if log.has("final", source)}
        notes.append(
            "An estimate is the change in the slope of final on the standardised source, per standard deviation "
            "of the moderator or from its reference level."
        )
        notes += [
            "This is the paper's model, with a random intercept only. Where people's slopes differ, its "
            "p-values are far too small."
        ] * paper
    else:
        if paper:
            raise InputError(f"--paper is a model of ratings, but {log.name} was read as choices.")
        reliance = reliance_outcome(log)
        outcomes = {"truth": {"y": (F == Y).cast(pl.Float64)}} if log.has("final", "truth") else {}
        outcomes |= {"advice": {"y": reliance.value}} if reliance else {}
        notes.append(
            f"An estimate is the change in accuracy (truth) or in {reliance.name if reliance else 'agreement'} "
            "(advice), as a share, per standard deviation of the moderator or from its reference level."
        )
    tests = [
        (source, one, trials.select("person", pl.col("^item$"), m=one.value if not one.note else None, **columns))
        for source, columns in outcomes.items()
        for one in moderators_in(
            trials,
            log.columns("person_")
            if source == "truth"
            else log.columns("person_") + log.columns("item_", "contribution_"),
        )
    ]
    found = parallel_map(
        partial(_of_ratings, paper=paper) if log.kind == "ratings" else _of_choices, tests, "Testing moderators"
    )
    keys = [
        {"source": source, "moderator": one.name, "level": one.level, "reference": one.reference}
        for source, one, _ in tests
    ]
    table = with_holm(frame((key | row for key, (row, _) in zip(keys, found, strict=True)), **_COLUMNS))
    lines = (
        key | line | {"test": at} for at, (key, (_, some)) in enumerate(zip(keys, found, strict=True)) for line in some
    )
    drawn = frame(lines, test=int, source=str, moderator=str, level=str, series=str, x=float, value=float)
    front = [*list(_COLUMNS)[:7], "p_adjusted"]
    notes = (
        notes
        if tests
        else ["There is nothing to test: that needs advice or truth, and person_*, item_* or contribution_* columns."]
    )
    return Moderation(table.select(*front, pl.exclude(front)), notes, {"lines": drawn})
