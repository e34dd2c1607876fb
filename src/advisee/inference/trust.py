"""How stated trust moves over trials, whether it tracks behaviour, and what an error by the AI does to both."""

import numpy as np
import polars as pl

from advisee.inference.slopes import fit_slopes
from advisee.inference.variables import manageable, moderators_in
from advisee.numerics.arrays import codes_of, floats
from advisee.numerics.clustered import ClusteredFit
from advisee.numerics.testing import holm
from advisee.runtime.parallel import parallel_map
from advisee.tables.log import Log
from advisee.tables.outcomes import A, Y, given, reliance_outcome
from advisee.tables.result import Result, frame

TRUST = pl.col("trust")
_TEST = dict.fromkeys(("estimate", "low", "high", "se", "df", "p"), float)


def growth(log: Log, seed: int) -> Result:
    """The change in trust from the first trial on which it was asked to the last, and what moderates that."""
    asked, notes = manageable(log.trials.drop_nulls("trust"), seed)
    position = pl.col("position")
    columns = {"y": TRUST, "x": (position - position.mean()) / (position.max() - position.min())}
    usable = (
        asked["position"].n_unique() > 1 and asked["trust"].n_unique() > 1 and asked["person"].n_unique() < asked.height
    )
    moderators = list(moderators_in(asked, ["condition"] * (len(log.conditions) > 1) + log.columns("person_"))) * usable
    tests = [asked.select("person", **columns)] * usable
    tests += [
        asked.select("person", **columns, m=one.value).drop_nulls().with_columns(one.centred())
        for one in moderators
        if not one.note
    ]
    fits = iter(parallel_map(fit_slopes, tests, "Fitting growth models"))
    rows: list[dict] = [{"term": "trend", "note": "trust was asked once, or never varies"}]
    if usable:
        fit = next(fits)
        rows = [{"term": "trend", **fit.terms.get("x", {}), "note": fit.note}]
    for one in moderators:
        row = {"term": one.name, "level": one.level, "reference": one.reference, "note": one.note}
        if not one.note:
            fit = next(fits)
            row |= {**fit.terms.get("x:m", {}), "note": fit.note}
        rows.append(row)
    table = frame(rows, term=str, level=str, reference=str, **_TEST, note=str)
    adjusted = pl.concat([table["p"][:1], holm(table["p"][1:])])
    return Result(table.with_columns(p_adjusted=adjusted).select(pl.exclude("note"), "note"), notes)


def _regress(data: pl.DataFrame, terms: list[str]) -> list[dict]:
    """`y` on every other column, tested over `person` and over `item`: in a fixed order, what came before belongs to
    the item.
    """
    data = data.drop_nulls()
    if data.height < 3:
        return [{"note": "too few trials"}] * len(terms)
    names = [name for name in data.columns if name not in ("person", "item", "y")]
    x = np.column_stack([floats(data[name]) - floats(data[name]).mean() for name in names] + [np.ones(data.height)])
    units = ["person", "item"] if 2 < data["item"].n_unique() < data.height else ["person"]
    fit = ClusteredFit(x, floats(data["y"]), [codes_of(data[unit]) for unit in units])
    return [fit.test(np.eye(len(names) + 1)[names.index(term)]) for term in terms]


def _with_item(log: Log) -> pl.DataFrame:
    """Without an item column, the place in the order stands for the item."""
    return log.trials.with_columns(
        item=pl.col("item" if log.has("item") else "position").to_physical().cast(pl.Int64).fill_null(-1) + 1
    )


def trust_and_reliance(log: Log) -> pl.DataFrame:
    """Reliance per point of trust, between people and within them. A trial takes the next rating that follows it."""
    rows = []
    if outcome := reliance_outcome(log):
        data = (
            _with_item(log)
            .select("person", "item", y=outcome.value * outcome.scale, trust=TRUST.backward_fill().over("person"))
            .drop_nulls()
        )
        usual = TRUST.mean().over("person")
        found = _regress(
            data.select("person", "item", "y", between=usual, within=(TRUST - usual).round(12)), ["between", "within"]
        )
        rows = [
            {"measure": outcome.name, "people": name, "unit": outcome.unit, **row}
            for name, row in zip(("between", "within"), found, strict=True)
        ]
    return frame(rows, measure=str, people=str, **_TEST, unit=str, note=str)


def after_errors(log: Log) -> pl.DataFrame:
    """Trust and reliance after an error that the person was shown, against after right advice.

    Trust that is asked now and then is set against the share of errors since it was last asked. The advice on the
    trial itself, the trial's place and the person's overall share of errors are held constant.
    """
    rows = []
    if log.has("feedback", "advice", "truth") and log.trials["feedback"].any():
        erred = (A != Y) if log.kind == "choices" else (A - Y).abs() > (A - Y).abs().median()
        trials = _with_item(log).with_columns(now=erred.cast(pl.Float64))
        trials = trials.with_columns(shown=given(pl.col("feedback"), pl.col("now")).shift().over("person"))
        held = {
            "now": pl.col("now"),
            "place": pl.col("position") / pl.col("position").max(),
            "usual": pl.col("now").mean().over("person"),
        }
        if log.has("trust"):
            since = trials.with_columns(spell=(TRUST.is_not_null().cum_sum() - TRUST.is_not_null()).over("person"))
            data = since.select("person", "item", y=TRUST, error=pl.col("shown").mean().over("person", "spell"), **held)
            rows.append({"measure": "trust", "unit": "points of trust", **_regress(data, ["error"])[0]})
        if outcome := reliance_outcome(log):
            data = trials.select("person", "item", y=outcome.value * outcome.scale, error="shown", **held)
            rows.append({"measure": outcome.name, "unit": outcome.unit, **_regress(data, ["error"])[0]})
    return frame(rows, measure=str, **_TEST, unit=str, note=str)
