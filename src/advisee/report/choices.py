"""The sections that describe a log of choices."""

from collections.abc import Mapping

import polars as pl

from advisee.reliance.curves import calibration_error
from advisee.report import charts
from advisee.report.page import Figure, Listing, Section
from advisee.report.wording import Row, by_measure, compact, direction, percent, points, span
from advisee.tables.result import Result

NAMES = {
    "accuracy_alone": "Person alone",
    "accuracy_advice": "AI alone",
    "accuracy_implied": "AI, by its confidence",
    "accuracy_team": "Team",
    "switch": "Switched to the advice",
    "rair": "Took right advice (RAIR)",
    "rsr": "Kept right answer (RSR)",
    "agreement": "Agreed with the advice",
    "over_reliance": "Over-reliance",
    "under_reliance": "Under-reliance",
}
RESAMPLING = (
    "Shares pool each group's trials. Their 95% intervals are expanded percentile intervals from 2,000 resamples "
    "of people."
)


def named(table: pl.DataFrame, names: Mapping[str, str], to: str) -> pl.DataFrame:
    """The rows whose measure has a name, with that name in the column `to`."""
    if table.is_empty():
        return table
    return (
        table.filter(pl.col("measure").is_in(list(names)))
        .with_columns(pl.col("measure").replace(dict(names)).alias(to))
        .drop_nulls("value")
    )


def _verdict(found: Mapping[str, Row]) -> list[str]:
    if "accuracy_team" not in found:
        return ["The log cannot show whether the team beats its members: that needs advice, final and truth."]
    members = {"accuracy_alone": "people alone", "accuracy_advice": "the AI alone"}
    if found.get("accuracy_alone", {}).get("note"):
        members["accuracy_alone"] = "other people, unaided"
    beside = " and ".join(f"{percent(found[name])} for {words}" for name, words in members.items() if name in found)
    level = f"The team was right {percent(found['accuracy_team'])} of the time" + (
        f", against {beside}." if beside else "."
    )
    if "complementarity_implied" in found:
        gap, rival = (
            found["complementarity_implied"],
            "the better of its members" if "accuracy_alone" in found else "that label",
        )
        level += (
            " Some advice came at a confidence under 50%: the label that the confidence implies was right "
            f"{percent(found['accuracy_implied'])} of the time."
        )
    elif "complementarity" in found:
        gap, rival = found["complementarity"], "the better of its members"
    elif "team_minus_advice" in found:
        gap, rival = found["team_minus_advice"], "the AI alone"
    else:
        return [level]
    verdict = {
        1: f"The team beats {rival}, by {points(gap)}.",
        -1: f"The team does worse than {rival}, by {points(gap)}.",
        0: f"The team cannot be told from {rival}: the difference is {100 * gap['value']:+.1f} "
        f"points{span(gap, 100, '.1f')}.",
    }[direction(gap)]
    return [f"{level} {verdict}"]


def _losses(found: Mapping[str, Row]) -> list[str]:
    if "reliance_loss" not in found:
        return []
    rate, choice = found["reliance_loss"], found["discrimination_loss"]
    return [
        "Where accuracy is lost, against a simple chooser between the first answer and the advice: "
        f"{100 * rate['value']:.1f} points{span(rate, 100, '.1f')} by switching too seldom or too often, and "
        f"{100 * choice['value']:.1f} points{span(choice, 100, '.1f')} by switching on the wrong trials."
    ]


def accuracy_section(measures: Result) -> Section:
    found, section = by_measure(measures.table), Section("Does the team beat its members?")
    section.findings = [*_verdict(found), *_losses(found)]
    accuracy = named(
        measures.table, {name: words for name, words in NAMES.items() if name.startswith("accuracy")}, "series"
    )
    if accuracy.height:
        spec = charts.intervals(accuracy.rename({"group": "label"}), "Accuracy", ".0%")
        section.figures.append(
            Figure("accuracy", "Accuracy of the team and its members", "Lines are 95% intervals.", spec)
        )
    lost = named(
        measures.table, {"reliance_loss": "How often they switch", "discrimination_loss": "Where they switch"}, "series"
    )
    if lost.height:
        spec = charts.intervals(lost.rename({"group": "label"}), "Accuracy lost", ".0%", rule=0)
        caption = (
            "Reliance loss (how often) and discrimination loss (where). Both are estimates and can dip below zero."
        )
        section.figures.append(Figure("losses", "Where accuracy is lost", caption, spec))
        section.methods.append(
            "Reliance and discrimination loss follow Guo et al. (2024), with a ridge logistic chooser on the "
            "confidences and case features, cross-validated by person and held fixed in the resamples."
        )
    section.tables.append(
        Listing(
            "measures",
            measures.table,
            "Every measure in percent or points, with its 95% interval.",
            compact(measures.table, "%"),
        )
    )
    section.methods.insert(0, RESAMPLING)
    return section


def _reliance_findings(found: Mapping[str, Row]) -> list[str]:
    findings = []
    if "switch" in found:
        findings.append(
            f"When the advice differed from their first answer, people switched {percent(found['switch'])} of "
            f"the time{span(found['switch'], 100, '.1f')}."
        )
        if "rair" in found and "rsr" in found:
            findings[0] += (
                f" They took {percent(found['rair'])} of the advice that would have mended a wrong answer, and kept "
                f"{percent(found['rsr'])} of their right answers against wrong advice."
            )
    if "agreement" in found:
        agreed = f"Final answers agreed with the advice on {percent(found['agreement'])} of trials"
        agreed += f", and with {percent(found['over_reliance'])} of wrong advice." if "over_reliance" in found else "."
        before = [
            f"{found[name]['without_advice']:.1%}"
            for name in ("agreement", "over_reliance")
            if found.get(name, {}).get("without_advice") is not None
        ]
        caveat = f" Agreeing is not relying: before any advice, first answers already stood at {' and '.join(before)}."
        findings.append(
            agreed
            + (caveat if before else " With no first answers, the log cannot tell relying from happening to agree.")
        )
    return findings


def reliance_section(measures: Result, people: pl.DataFrame, curves: Mapping[str, pl.DataFrame]) -> Section:
    found, section = by_measure(measures.table), Section("How people relied")
    section.findings = _reliance_findings(found)
    shares = named(
        measures.table.filter(group="all"),
        {name: words for name, words in NAMES.items() if not name.startswith("accuracy")},
        "label",
    )
    if shares.height:
        spec = charts.intervals(
            shares.rename({"without_advice": "other"}), "Share of the trials concerned", ".0%", domain=(0, 1)
        )
        hollow = " Hollow dots are what the first answers scored, before any advice." * bool(
            shares["without_advice"].count()
        )
        section.figures.append(Figure("reliance", "Reliance", "Lines are 95% intervals." + hollow, spec))
        lead = shares.row(0, named=True)
        spec = charts.histogram(people.filter(measure=lead["measure"])["value"], lead["label"], (0, 1), form=".0%")
        section.figures.append(
            Figure(
                "reliance-by-person",
                "How people differ",
                "Each person's own share. Few trials each make the spread look wider than it is.",
                spec,
            )
        )
    views = {
        "reliance_by_confidence": (
            "Reliance and the AI's confidence",
            charts.axis("x", "The AI's stated confidence", ".0%"),
        ),
        "reliance_by_trial": ("Reliance over trials", charts.axis("x", "Trial", "d")),
    }
    for name, (title, x) in views.items():
        if (curve := named(curves[name], NAMES, "series")).height and curve["x"].n_unique() > 1:
            spec = charts.lines(curve, x, charts.axis("value", "Share of trials", ".0%", (0, 1)))
            section.figures.append(Figure(name.replace("_", "-"), title, "Bands are 95% intervals.", spec))
            section.tables.append(Listing(name, curves[name]))
    if (calibration := curves["calibration"]).height:
        section.figures.append(calibration_figure(calibration))
        section.tables.append(Listing("calibration", calibration))
        section.findings.append(
            f"The AI's stated confidence was {100 * calibration_error(calibration):.1f} points from its "
            "accuracy on average."
        )
    return section


def calibration_figure(
    calibration: pl.DataFrame, name: str = "calibration", title: str = "The advisor's calibration"
) -> Figure:
    spec = charts.lines(
        calibration,
        charts.axis("x", "The AI's stated confidence", ".0%"),
        charts.axis("value", "Advice that was right", ".0%"),
        diagonal=True,
    )
    return Figure(name, title, "A calibrated advisor lies on the dashed line. The band is a 95% interval.", spec)
