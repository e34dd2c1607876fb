import pytest

from advisee.report.wording import signed


@pytest.mark.parametrize(
    ("estimate", "low", "high", "text"),
    [
        (-2.63, -5.81, 0.558, "-2.6 points (95% interval -5.8 to 0.6)"),
        (0.0123, 0.004, 0.0206, "+0.0123 points (95% interval 0.0040 to 0.0206)"),
        (52_340.2, 41_000.4, 63_680.0, "+52340 points (95% interval 41000 to 63680)"),
        (2.0, 2.0, 2.0, "+2 points (95% interval 2 to 2)"),
        (1.2345, None, None, "+1.23 points"),
    ],
)
def test_an_estimate_and_its_interval_share_their_decimals(estimate, low, high, text):
    assert signed({"estimate": estimate, "low": low, "high": high}, "points") == text
