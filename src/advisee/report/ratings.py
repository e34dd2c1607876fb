"""The sections that describe a log of ratings."""

from collections.abc import Mapping

import polars as pl

from advisee.report import charts
from advisee.report.choices import named
from advisee.report.page import Figure, Listing, Section
from advisee.report.wording import Row, by_measure, compact, direction, precision, span
from advisee.runtime.errors import count
from advisee.tables.result import Result

_ERRORS = {"error_alone": "Person alone", "error_advice": "AI alone", "error_team": "Team"}
_HISTOGRAMS = {
    "r_truth": (
        "Agreement with the truth",
        "Spearman's rho with the truth",
        (-1, 1),
        0,
        "As in Figure 4 of Tutul et al.",
    ),
    "r_advice": (
        "Agreement with the advice",
        "Spearman's rho with the advice",
        (-1, 1),
        0,
        "As in Figure 5 of Tutul et al.",
    ),
    "trust_ratio": (
        *("The trust ratio", "r_advice over r_truth", (-1, 4), 1),
        "As in Figure 6 of Tutul et al. It explodes as r_truth nears zero and changes sign below it, so the "
        "outer bins hold everything beyond them.",
    ),
    "consistency": (
        "Consistency",
        "Mean difference between repeated ratings",
        None,
        None,
        "As in Table 2 of Tutul et al.",
    ),
}


def error_section(measures: Result) -> Section:
    found, section = by_measure(measures.table), Section("Does the team beat its members?")
    if "error_team" in found:
        alone = "other people, unaided" if found.get("error_alone", {}).get("note") else "people alone"
        others = [
            f"{found[name]['value']:.3g} for {words}"
            for name, words in (("error_alone", alone), ("error_advice", "the AI alone"))
            if name in found
        ]
        finding = f"The team's ratings were {found['error_team']['value']:.3g} from the truth on average"
        finding += f", against {' and '.join(others)}." if others else "."
        if gap := found.get("error_saved") or found.get("error_saved_on_advice"):
            rival = "the better of its members" if "error_saved" in found else "the AI alone"
            verdict = {1: "beats", -1: "does worse than", 0: "cannot be told from"}[direction(gap)]
            side, sign = ("lower", 1) if gap["value"] >= 0 else ("higher", -1)
            finding += (
                f" The team {verdict} {rival}: its error is {abs(gap['value']):{precision(gap)}} rating points "
                f"{side}{span(gap, sign)}."
            )
        section.findings.append(finding)
    else:
        section.findings.append(
            "The log cannot show whether the team beats its members: that needs advice, final and truth."
        )
    if (errors := named(measures.table, _ERRORS, "series")).height:
        spec = charts.intervals(errors.rename({"group": "label"}), "Mean absolute error")
        section.figures.append(Figure("error", "Error of the team and its members", "Lines are 95% intervals.", spec))
    if measures.table.height:
        section.tables.append(
            Listing("measures", measures.table, "Every measure, with its 95% interval.", compact(measures.table, ".3g"))
        )
    section.notes = [
        f"{row['measure']}: {row['note']}."
        for row in measures.table.filter(group="all").drop_nulls("note").iter_rows(named=True)
    ]
    section.methods.append(
        "Errors and the weight of advice pool each group's trials; correlations are Spearman's, per person, and a "
        "group reports their median. The 95% intervals are expanded percentile intervals from resampling people."
    )
    return section


def _findings(found: Mapping[str, Row], people: pl.DataFrame) -> list[str]:
    findings = []
    if weight := found.get("weight_of_advice"):
        findings.append(
            f"People moved {weight['value']:.1%} of the way from their first answer to the "
            f"advice{span(weight, 100, '.1f')}."
        )
    if "r_advice" in found and "r_truth" in found:
        finding = (
            f"The median person's ratings correlate {found['r_advice']['value']:.2f} with the advice and "
            f"{found['r_truth']['value']:.2f} with the truth"
        )
        finding += (
            f"; the advice itself correlates {found['r_advice_truth']['value']:.2f} with the truth."
            if "r_advice_truth" in found
            else "."
        )
        for suffix, opening in (("", "By each person's own interval,"), ("_initial", "Before any advice,")):
            if "undetermined" + suffix in found and "r_difference" + suffix in found:
                advice, truth, neither = (
                    found[name + suffix]["value"] for name in ("closer_to_advice", "closer_to_truth", "undetermined")
                )
                finding += (
                    f" {opening} {advice:.0%} of people were closer to the advice, {truth:.0%} closer to the truth, "
                    f"and {neither:.0%} undetermined."
                )
        findings.append(finding + " Being closer to the advice does not by itself show over-trust.")
    if "consistency" in found:
        flags = people.filter(measure="inconsistent")["value"]
        findings.append(
            f"Repeated ratings differed by {found['consistency']['value']:.2f} on average. Flagged as inconsistent, "
            f"and kept in the analysis: {int(flags.sum())} of {count(flags.count(), 'person', 'people')} who rated an "
            "item twice."
        )
    return findings


def agreement_section(measures: Result, people: pl.DataFrame, by_trial: pl.DataFrame) -> Section:
    section = Section("How people relied", findings=_findings(by_measure(measures.table), people))
    for name, (title, label, ends, rule, caption) in _HISTOGRAMS.items():
        if len(values := people.filter(measure=name)["value"].drop_nulls()) > 1:
            spec = charts.histogram(values, label, ends or (0, values.max()), rule=rule)  # type: ignore[arg-type]
            section.figures.append(Figure(name.replace("_", "-"), title, caption, spec))
    leanings = {
        "r_truth": "Final with truth",
        "r_truth_initial": "First with truth",
        "r_advice": "Final with advice",
        "r_advice_initial": "First with advice",
        "r_advice_truth": "Advice with truth",
    }
    if (medians := named(measures.table.filter(group="all"), leanings, "label")).height > 1:
        spec = charts.intervals(
            medians.sort(pl.col("label").replace_strict(list(leanings.values()), range(5))), "Median Spearman's rho"
        )
        section.figures.append(
            Figure("correlations", "The correlations side by side", "Lines are 95% intervals.", spec)
        )
    if by_trial.height > 1:
        spec = charts.lines(
            by_trial,
            charts.axis("x", "Trial", "d"),
            charts.axis("value", by_trial["measure"][0].replace("_", " ").capitalize()),
        )
        section.figures.append(Figure("reliance-by-trial", "Reliance over trials", "The band is a 95% interval.", spec))
        section.tables.append(Listing("reliance_by_trial", by_trial))
    flagged = people.filter(measure="inconsistent", value=1)["person"].implode()
    flags = people.filter(pl.col("person").is_in(flagged), measure="consistency").select(
        "person", "group", consistency="value"
    )
    if flags.height:
        section.tables.append(
            Listing("inconsistent", flags, "Raters whose repeats imply a retest reliability under 0.5.")
        )
    if "r_difference" in measures.table["measure"]:
        section.methods.append(
            "A person counts as closer to the advice or the truth when Zou's 95% interval for the difference "
            "between the two correlations excludes zero."
        )
    return section
