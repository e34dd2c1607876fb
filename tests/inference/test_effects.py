"""Moderators, conditions and trust: planted effects are found, and null ones are not."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import advisee
from advisee.inference import trust
from advisee.inference.conditions import compare_conditions
from advisee.inference.variables import standardised
from benchmarks.studies import study


def test_a_traits_test_is_the_mixed_model_with_a_random_slope():
    log = study("ratings", 60, 20, 1, effect=1.5).drop("person_expert", "item_feature")
    row = advisee.moderators(log).table.filter(source="advice").row(0, named=True)
    scaled = log.with_columns(standardised("advice"), standardised("person_trait"))
    direct = advisee.mixed(scaled, "final ~ advice * person_trait + (1 + advice | person) + (1 | item)").table.row(
        -1, named=True
    )
    assert [row[key] for key in ("estimate", "se", "df")] == pytest.approx(
        [direct[key] for key in ("estimate", "se", "df")], rel=1e-3
    )
    assert row["p_adjusted"] < 0.05


def test_the_papers_model_rejects_a_true_null_far_more_than_the_default():
    logs = [
        study("ratings", 11, 78, seed).select("person", "item", "advice", "final", "person_trait") for seed in range(60)
    ]
    default, paper = (
        np.mean([advisee.moderators(log, paper=flag).table["p"][0] < 0.05 for log in logs]) for flag in (False, True)
    )
    assert default < 0.12 < 0.35 < paper


def test_contributions_count_by_size_and_categories_by_level():
    rng, log = np.random.default_rng(0), study("ratings", 24, 40, 2).drop("person_trait", "item_feature", "truth")
    log = log.with_columns(contribution_pause=rng.normal(size=40)[log["item"]], person_site=pl.lit("same"))
    log = log.with_columns(final=pl.col("final") + pl.col("contribution_pause").abs() * (pl.col("advice") - 5))
    rows = {row["moderator"]: row for row in advisee.moderators(log).table.iter_rows(named=True)}
    assert rows["contribution_pause"]["estimate"] > 0 and rows["contribution_pause"]["p_adjusted"] < 0.001
    assert (rows["person_expert"]["level"], rows["person_expert"]["reference"]) == ("yes", "no")
    assert (rows["person_site"]["p"], rows["person_site"]["note"]) == (None, "it does not vary")


def test_a_trait_that_moderates_switching_is_found():
    table = advisee.moderators(study("choices", 200, 78, 0, effect=0.8)).table.filter(source="advice")
    assert (table["estimate"] > 0).all() and (table["p"] < 0.05).all()


@pytest.mark.parametrize("within", [False, True])
def test_accuracy_between_conditions_is_a_t_test_over_people(within):
    log = study("choices", 12, 40, 0)
    log = (
        log.with_columns(condition=pl.when(pl.col("trial") < 20).then(pl.lit("a")).otherwise(pl.lit("b")))
        if within
        else log
    )
    means = log.group_by("condition", "person", maintain_order=True).agg(
        right=100 * (pl.col("final") == pl.col("truth")).mean()
    )
    b, a = (means.filter(condition=name)["right"].to_numpy() for name in "ba")
    row = compare_conditions(advisee.read_log(log)).filter(measure="accuracy").row(0, named=True)
    expected = stats.ttest_rel(b, a) if within else stats.ttest_ind(b, a)
    assert (row["p"], row["low"], row["high"]) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert row["design"] == ("within" if within else "between")


def test_trust_growth_tracking_and_errors_are_recovered():
    rng, people, trials = np.random.default_rng(0), 150, 20
    log = study("choices", people, trials, 0).drop("person_expert", "condition")
    erred = (pl.col("advice") != pl.col("truth")).shift(fill_value=False).over("person")
    time = pl.col("trial") / (trials - 1)
    log = log.with_columns(
        trust=3 + (1 + 0.5 * standardised("person_trait")) * time - 0.4 * erred + rng.normal(0, 0.3, log.height)
    )
    log = log.with_columns(
        final=pl.when(pl.Series(rng.random(log.height)) < 0.15 * pl.col("trust")).then("advice").otherwise("initial")
    )
    checked = advisee.read_log(log)
    assert trust.growth(checked, 0).table["estimate"].to_list() == pytest.approx([1, 0.5], abs=0.08)
    assert trust.after_errors(checked).filter(measure="trust")["estimate"][0] == pytest.approx(-0.4, abs=0.05)
    assert trust.trust_and_reliance(checked).filter(people="within")["estimate"][0] == pytest.approx(15, abs=6)
