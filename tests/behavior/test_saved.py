import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import advisee
from advisee import InputError

STORED = Path(__file__).parents[1] / "expected" / "model-v1.json"


def test_predictions_keep_the_logs_rows_and_order(loans, tmp_path):
    fitted = advisee.fit(loans, "extended", tmp_path / "model.json")
    expected = advisee.predict(fitted, loans).table
    order = np.r_[np.random.default_rng(0).permutation(loans.height), 5]
    found = advisee.predict(tmp_path / "model.json", loans[order], tmp_path / "out.csv").table
    assert found.equals(expected[order])
    assert pl.read_csv(tmp_path / "out.csv")["p_accept"].to_list() == pytest.approx(found["p_accept"].to_list())


def test_a_version_1_file_predicts_undecided_rows_by_the_formula():
    cases = pl.DataFrame(
        {"person": "a", "advice": "x", "advice_confidence": [0.8, None], "initial": "y", "initial_confidence": 0.6}
    )
    belief = 1 / (1 + (0.2 / 0.8 * 0.6 / 0.4) ** 0.5)
    expected = 1 / (1 + np.exp(-(3 * (2 * belief - 1) + 2 * (0.4 - 0.5))))
    assert advisee.predict(STORED, cases).table["p_accept"].to_list() == pytest.approx([expected, None])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "Upgrade Advisee"),
        ({"format": "x"}, "not a saved"),
        ({"model": "os.system"}, "no model"),
        ({"parameters": {"all": {}}}, "needs kappa"),
    ],
)
def test_a_wrong_file_is_refused(tmp_path, change, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    with pytest.raises(InputError, match=message):
        advisee.load_model(tmp_path / "model.json")
