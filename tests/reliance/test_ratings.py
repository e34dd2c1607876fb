import numpy as np
import polars as pl
import pytest
from helpers import values
from scipy.stats import spearmanr

import advisee
from benchmarks.studies import study


def per_person(log, measure, **options):
    return advisee.measures(log, per="person", **options).table.filter(measure=measure)


def test_correlations_match_scipy_and_groups_report_medians():
    log = study("ratings", 9, 30, 0).with_columns(pl.col("final").round())
    people = log.partition_by("person")
    truth, advice = (
        np.array([spearmanr(one["final"], one[to]).statistic for one in people]) for to in ("truth", "advice")
    )
    assert per_person(log, "r_truth")["value"].to_list() == pytest.approx(truth)
    found = values(advisee.measures(log))
    assert (found["r_advice"], found["trust_ratio"]) == pytest.approx((np.median(advice), np.median(advice / truth)))
    assert found["error_team"] == pytest.approx((log["final"] - log["truth"]).abs().mean())


def test_weight_of_advice_is_clipped_and_counted():
    log = pl.DataFrame(
        {"person": "a", "initial": [1.5, 2, 2, 4], "advice": [3.5, 4, 2, 2], "final": [2, 5, 3, 4]}, strict=False
    )
    result = advisee.measures(log)
    assert values(result)["weight_of_advice"] == pytest.approx((0.25 + 1 + 0) / 3)
    assert "undefined in 1 trial where the advice equals the first answer, and clipped to 0-1 in 1." in result.notes[-1]


def test_the_interval_on_the_difference_holds_its_level():
    rng = np.random.default_rng(0)
    common, a, y, f = rng.normal(size=(4, 2000 * 40))
    log = pl.DataFrame(
        {
            "person": np.arange(len(a)) // 40,
            "advice": common + a,
            "truth": common + y,
            "final": common + f + 0.3 * (a + y),
        }
    )
    assert values(advisee.measures(log))["undetermined"] == pytest.approx(0.95, abs=0.02)


def test_inconsistent_raters_are_flagged_and_leave_only_when_asked():
    log = pl.DataFrame(
        {
            "person": ["a"] * 5 + ["b"] * 4,
            "item": [1, 2, 1, 2, 2, 1, 2, 1, 2],
            "advice": 3,
            "final": [1, 5, 1, 5, 4, 1, 5, 5, 2],
        }
    )
    assert per_person(log, "consistency", kind="ratings")["value"].to_list() == pytest.approx([1 / 3, 3.5])
    assert per_person(log, "inconsistent", kind="ratings")["value"].to_list() == [0, 1]
    for options in ({"max_inconsistency": 1}, {"exclude": ["b"]}):
        result = advisee.measures(log, kind="ratings", **options)
        assert values(result)["consistency"] == pytest.approx(1 / 3)
        assert "4 rows of 1 person excluded" in result.notes[1]


def test_constant_ratings_are_undefined_with_a_reason():
    log = study("ratings", 4, 12, 0).with_columns(final=pl.when(pl.col("person") == 0).then(3).otherwise("final"))
    assert per_person(log, "r_truth").select("value", "note").row(0) == (None, "final or truth never varies")


def test_most_people_are_closer_to_the_advice_before_they_see_it(real):
    assert (per_person(real("apartments"), "r_difference_initial")["value"] > 0).mean() == pytest.approx(0.85, abs=0.01)
