import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

import advisee
from advisee.inference.conditions import compare_conditions
from benchmarks.studies import study


def power(**options):
    return advisee.power(**{"people": [40], "trials": [10], "runs": 2000} | options).table.row(0, named=True)


@pytest.mark.parametrize("within", [False, True])
def test_power_agrees_with_the_noncentral_t(within):
    df, se = (39, np.sqrt(2 * 4 / 5 / 40)) if within else (38, np.sqrt(2 * (0.25 + 4 / 10) / 20))
    found = power(effect=0.5, spread=0.5, noise=2, within=within)
    assert found["power"] == pytest.approx(stats.nct.sf(stats.t.ppf(0.975, df), df, 0.5 / se), abs=3 * found["se"])


@pytest.mark.parametrize("options", [{"effect": 0}, {"effect": 0, "within": True, "share": 0.4}, {"trait_effect": 0}])
def test_power_is_the_level_at_no_effect(options):
    assert power(**options)["power"] == pytest.approx(0.05, abs=0.015)


def test_power_from_a_pilot_predicts_how_often_whole_studies_succeed():
    pilot = advisee.read_log(study("choices", 2000, 20, 0, effect=0.6))
    items = pilot.trials.select("condition", "initial", "advice", "final").hstack(
        [pilot.trials["person"].to_physical()]
    )
    studies = items.with_columns(study=pl.col("person").cast(int).rank("dense").over("condition") % 40).partition_by(
        "study"
    )
    succeeded = np.mean([compare_conditions(advisee.read_log(one))["p"][0] < 0.05 for one in studies])
    assert power(log=pilot, people=[50], trials=[20])["power"] == pytest.approx(succeeded, abs=0.2)


def test_the_slope_test_that_power_simulates_is_the_default_mixed_model():
    log = study("ratings", 25, 30, 0, effect=0.5).select("person", "item", "advice", "final", "person_trait")
    slopes = log.group_by("person").agg(
        pl.col("person_trait").first(), slope=pl.cov("advice", "final") / pl.col("advice").var()
    )
    assert advisee.moderators(log).table["p"][0] == pytest.approx(
        stats.pearsonr(slopes["person_trait"], slopes["slope"]).pvalue, rel=0.01
    )
    assert power(log=log, trait_effect=0.6)["power"] > 0.8


def test_the_smallest_design_is_named_and_plotted(tmp_path):
    report = advisee.power(out=tmp_path, effect=0.15, runs=200)
    smallest, enough = report.table.filter("smallest").row(0, named=True), report.table.filter(pl.col("power") >= 0.8)
    assert smallest["people"] * smallest["trials"] == (enough["people"] * enough["trials"]).min()
    assert (
        f"{smallest['people']} people" in report.findings[0]
        and (tmp_path / "figures" / "power-conditions.svg").exists()
    )


def routed_log(planted):
    """Where `planted`, the AI is good on large cases, and the person alone on small ones of kind x."""
    rng, n = np.random.default_rng(0), 12_000
    size, kind = rng.random(n), rng.choice(["x", "y"], n)
    chance = (
        {"advice": np.where(size > 0.6, 0.95, 0.55), "initial": np.where(kind == "x", 0.85, 0.55), "final": 0.7}
        if planted
        else dict.fromkeys(("advice", "initial", "final"), 0.7)
    )
    truth = rng.integers(2, size=n)
    answers = {name: np.where(rng.random(n) < p, truth, 1 - truth) for name, p in chance.items()}
    return pl.DataFrame({"person": np.arange(n) // 30, "item_size": size, "item_kind": kind, "truth": truth} | answers)


def test_a_planted_rule_is_found_and_scored_at_its_true_worth(tmp_path):
    report = advisee.route(routed_log(True), tmp_path)
    rule = report.table.row(-1, named=True)
    assert (rule["accuracy"], rule["automated"]) == pytest.approx((0.4 * 0.95 + 0.3 * 0.85 + 0.3 * 0.7, 0.4), abs=0.015)
    assert any("item_kind is" in line and line.endswith("the person alone.") for line in report.findings)
    assert "one trial does not affect the next" in (tmp_path / "report.html").read_text()
    keys = re.findall(r"role-legend-symbol[^>]*><path([^>]*)>", (tmp_path / "figures" / "routing.svg").read_text())
    assert len(keys) == 4 and all('stroke-width="2"' in key for key in keys)


def test_the_cap_and_the_stakes_move_the_rule():
    log = routed_log(True)
    assert 0.1 < advisee.route(log, cap=0.2).table["automated"][-1] < 0.21
    assert advisee.route(log, cost=1).table["automated"][-1] == 1
    assert advisee.route(log, cost=1, penalty=30).table["automated"][-1] == pytest.approx(0.4, abs=0.03)


def test_no_rule_helps_on_noise():
    assert "no rule helps" in advisee.route(routed_log(False)).findings[1]


@pytest.mark.parametrize("name", ["cards", "dating"])
def test_no_rule_helps_where_the_ai_alone_is_best(real, name):
    assert "no rule helps: choose the AI alone" in advisee.route(real(name)).findings[1]


def test_simulation_repeats_with_its_seed_and_follows_a_saved_models_conditions(loans, tmp_path):
    advisee.fit(loans, "extended", tmp_path / "model.json", by_condition=True)
    first, again, other = (advisee.simulate(tmp_path / "model.json", people=400, seed=seed).table for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    contrast = compare_conditions(advisee.read_log(first)).row(0, named=True)
    assert (contrast["group"], contrast["reference"]) == ("low", "high") and contrast["low"] > 0


def test_a_pilots_baseline_is_its_reference_condition():
    rng = np.random.default_rng(0)
    pilot = pl.DataFrame(
        {
            "person": np.arange(8000) // 20,
            "condition": np.repeat(["a", "b"], 4000),
            "accepted": rng.random(8000) < np.repeat([0.6, 0.85], 4000),
        }
    )
    small = {"people": 16, "trials": 6}
    assert power(log=pilot, **small)["power"] == pytest.approx(
        power(effect=0.25, baseline=0.6, spread=0, **small)["power"], abs=0.08
    )


def test_rules_say_what_they_do_with_blanks_large_numbers_and_a_tight_cap():
    log = routed_log(True).drop("initial", "item_kind")
    shifted = advisee.route(log.with_columns(item_size=20260100 + 30 * pl.col("item_size")))
    assert shifted.table["accuracy"][-1] == pytest.approx(0.8, abs=0.015)
    blank = advisee.route(log.with_columns(item_size=pl.when(pl.col("item_size") <= 0.6).then("item_size")), cap=0.2)
    assert blank.table["accuracy"][-1] == pytest.approx(0.75, abs=0.015)
    assert any("item_size is blank: the AI alone for a random" in line for line in blank.findings)


def shared_cases_log(seed, cases, planted):
    """Thirty people meet the same cases. Where `planted`, the AI is good on those with a high first feature."""
    rng = np.random.default_rng(seed)
    features, truth, case = rng.random((2, cases)), rng.integers(2, size=cases), np.tile(np.arange(cases), 30)
    good = np.where(features[0] > 0.5, 0.97, 0.45) if planted else 0.72
    advice = np.where(rng.random(cases) < good, truth, 1 - truth)
    final = np.where(rng.random(len(case)) < 0.72, truth[case], 1 - truth[case])
    columns = {"item_a": features[0], "item_b": features[1], "truth": truth, "advice": advice}
    return pl.DataFrame(columns)[case].with_columns(person=np.arange(len(case)) // cases, item=case, final=final)


@pytest.mark.parametrize("without", [[], ["item"]])
def test_a_rule_cannot_pass_by_picking_out_the_shared_cases_that_the_ai_got_wrong(without):
    for seed in range(4):
        assert "no rule helps" in advisee.route(shared_cases_log(seed, 40, False).drop(without)).findings[1]
    found = advisee.route(shared_cases_log(0, 200, True).drop(without)).findings
    assert "a rule helps" in found[1] and "item_a" in found[2]


def test_with_no_item_column_shared_cases_show_in_the_confidence_but_not_in_a_coarse_feature():
    for seed in range(4):
        log = shared_cases_log(seed, 40, False).with_columns(advice_confidence=(0.5 + pl.col("item_a") / 2).round(2))
        assert "no rule helps" in advisee.route(log.drop("item", "item_a", "item_b")).findings[1]
    coarse = routed_log(True).drop("item_size").with_columns(truth=pl.col("item_kind") == "x")
    assert not any("held out too" in note for note in advisee.route(coarse).page.about)


@pytest.mark.parametrize("labels", [["cat", "dog"], ["a", "b", "c"]])
def test_a_saved_model_is_simulated_with_its_own_labels(labels):
    rng = np.random.default_rng(0)
    answers = {role: rng.choice(labels, 600) for role in ("advice", "initial", "final")}
    log = advisee.simulate(advisee.fit(pl.DataFrame(answers | {"person": np.arange(600) // 20})), people=200).table
    assert sorted(log["advice"].unique()) == labels
    assert (log["advice"] == log["truth"]).mean() == pytest.approx(log["advice_confidence"].mean(), abs=0.04)
