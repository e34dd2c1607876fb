"""Parity with lmerTest."""

import json
from pathlib import Path

import polars as pl
import pytest
from expected.make_lmer import simulated_log

import advisee
from advisee import InputError

STORED = json.loads((Path(__file__).parents[1] / "expected" / "lmer.json").read_text())


@pytest.fixture(scope="module")
def log():
    return advisee.read_log(simulated_log())


def check(table, terms, tolerance):
    expected = pl.DataFrame(terms)
    assert table["term"].to_list() == expected["term"].to_list()
    for column, allowed in (("estimate", tolerance), ("se", tolerance), ("df", 0.01)):
        assert table[column].drop_nulls().to_list() == pytest.approx(
            expected[column].drop_nulls().to_list(), rel=allowed
        )


@pytest.mark.parametrize("name", "abcde")
def test_the_five_reference_fits(shared, name):
    fit = json.loads((shared / "reference" / "lmer.json").read_text())["fits"][name]
    found = advisee.mixed(
        shared / "data" / "trials" / fit["data"], fit["formula"], family="binomial" if name == "e" else "gaussian"
    )
    check(found.table, fit["tight"]["fixed"], 0.01 if name == "e" else 0.001)


@pytest.mark.parametrize("fit", STORED, ids=lambda fit: fit["formula"])
def test_shapes_of_formula(log, fit):
    check(advisee.mixed(log, fit["formula"], family=fit["family"]).table, fit["terms"], 0.001)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("final ~ advise + (1|person)", "Did you mean advice"),
        ("final ~ advice", "needs a random effect"),
        ("final ~ advice + (1|person", "at its end"),
        ("final ~ __import__(advice) + (1|person)", "cannot calculate"),
        ("final ~ log(item_feature) + (1|person)", "undefined for some rows"),
        ("site ~ advice + (1|person)", "needs numbers"),
        ("final ~ " + "(" * 200 + "advice" + ")" * 200 + " + (1|person)", "limit"),
    ],
)
def test_a_bad_formula_names_its_fault(log, formula, message):
    with pytest.raises(InputError, match=message):
        advisee.mixed(log, formula)


def test_a_predictor_far_from_zero_has_the_same_slope():
    data = simulated_log().with_columns(epoch=1767225600 + 60 * pl.col("trial"))
    near, far = (
        advisee.mixed(data, f"final ~ {name} + (1 | person)").table.row(1, named=True) for name in ("trial", "epoch")
    )
    assert (60 * far["estimate"], 60 * far["se"], far["df"]) == pytest.approx(
        (near["estimate"], near["se"], near["df"]), rel=1e-4
    )
