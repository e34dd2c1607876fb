"""Measures of reliance for a log of choices."""

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, codes_of, run_starts
from advisee.numerics.resampling import ratio
from advisee.reliance import losses
from advisee.reliance.totals import Totals, matched, mean_totals, means_of, side_by_side
from advisee.tables.log import Log
from advisee.tables.outcomes import SWITCH, A, F, H, Y, given

ORDER = (
    *("switch", "rair", "rsr", "agreement", "over_reliance", "under_reliance"),
    *("accuracy_alone", "accuracy_advice", "accuracy_implied", "accuracy_team"),
    *("complementarity", "complementarity_implied", "team_minus_alone", "team_minus_advice"),
    *("reliance_loss", "discrimination_loss"),
)
_THREE = ("accuracy_alone", "accuracy_advice", "accuracy_team")
UNADVISED = " without advice"
"""Marks a measure computed with the first answer in place of the final one."""


def shares(log: Log) -> dict[str, pl.Expr]:
    """Each measure as an event that is null on the trials it is not about."""
    aided, accepted = pl.col("aided"), pl.col("accepted")

    def of_answer(follows: pl.Expr, answer: pl.Expr) -> dict[str, pl.Expr]:
        return {
            "agreement": follows,
            "over_reliance": given(A != Y, follows),
            "under_reliance": given(A == Y, ~follows),
            "accuracy_team": given(aided, answer == Y),
        }

    events = {
        "switch": SWITCH,
        "rair": given((H != Y) & (A == Y), accepted),
        "rsr": given((H == Y) & (A != Y), F == Y),
        **of_answer(accepted, F),
        **{name + UNADVISED: event for name, event in of_answer(H == A, H).items()},
        "accuracy_alone": H == Y,
        "accuracy_advice": A == Y,
    }
    if len(log.labels) == 2 and log.has("advice_confidence") and (log.trials["advice_confidence"] < 0.5).any():
        events["accuracy_implied"] = (A == Y) != (pl.col("advice_confidence") < 0.5)
    return events | matched(log, events, _THREE) | matched(log, events, _THREE[1:])


def choice_totals(log: Log, trials: pl.DataFrame, seed: int) -> dict[str, Floats]:
    totals = mean_totals(trials, shares(log))
    if log.has(*losses.NEEDS):
        person = codes_of(trials["person"])
        people = person[run_starts(person)]
        totals |= {"loss " + name: values[people] for name, values in losses.loss_totals(trials, seed).items()}
    return totals


def choice_figures(totals: Totals) -> dict[str, Floats]:
    figures = means_of(totals)
    team, alone = figures.get("accuracy_team"), figures.get("accuracy_alone")
    if team is not None:
        if "accuracy_advice" in figures:
            figures["team_minus_advice"] = np.diff(side_by_side(figures, *_THREE[1:]), axis=0)[0]
        if alone is not None:
            figures["team_minus_alone"] = team - alone
        if alone is not None and "accuracy_advice" in figures:
            own, advice, both = side_by_side(figures, *_THREE)
            figures["team_minus_alone"], figures["complementarity"] = both - own, both - np.maximum(own, advice)
        if (implied := figures.get("accuracy_implied")) is not None:
            figures["complementarity_implied"] = team - (implied if alone is None else np.fmax(alone, implied))
    if "loss trials" in totals:
        rational = totals.get("loss chooser", np.maximum(totals["loss alone"], totals["loss advice"]))
        figures["reliance_loss"] = ratio(rational - totals["loss held"], totals["loss trials"])
        figures["discrimination_loss"] = ratio(totals["loss held"] - totals["loss team"], totals["loss trials"])
    return figures
