"""The sections that test conditions and moderators."""

import polars as pl

from advisee.report import charts
from advisee.report.page import Figure, Listing, Section, file_name, sentence_list
from advisee.report.wording import p_value, signed
from advisee.runtime.errors import count
from advisee.tables.result import Result

MAX_PLOTS = 40
OVER_PEOPLE = "cluster-robust t tests over people (CR2, with Bell and McCaffrey's degrees of freedom)"


def conditions_section(contrasts: pl.DataFrame) -> Section:
    section = Section("Do the conditions differ?")
    for (measure,), table in contrasts.group_by("measure", maintain_order=True):
        words, unit, tested = str(measure).replace("_", " "), table["unit"][0], table.drop_nulls("p")
        if tested.height:
            top, clear = (
                tested.sort("p", maintain_order=True).row(0, named=True),
                int((tested["p_adjusted"] < 0.05).sum()),
            )
            size = (
                f"{top['group']} minus {top['reference']} is {signed(top, unit)}, "
                f"{'adjusted ' * (tested.height > 1)}{p_value(top['p_adjusted'])}"
            )
            if tested.height == 1:
                section.findings.append(
                    f"The conditions {'differ' if clear else 'do not clearly differ'} in {words}: {size}."
                )
            else:
                opening = (
                    f"In {words}, {clear or 'none'} of {tested.height} pairs of conditions "
                    f"{'differs' if clear < 2 else 'differ'} clearly."
                )
                section.findings.append(f"{opening} The {'clearest' if clear else 'nearest'}: {size}.")
            rows = tested.head(30).with_columns(
                label=pl.col("group") + " \u2212 " + pl.col("reference"), value="estimate"
            )
            spec = charts.intervals(rows.select("label", "value", "low", "high"), f"Difference ({unit})", rule=0)
            section.figures.append(
                Figure(
                    file_name("conditions", measure),
                    f"Differences in {words}",
                    "Lines are 95% intervals, not adjusted for the number of pairs.",
                    spec,
                )
            )
        shown = table.select("group", "reference", "estimate", "low", "high", "df", "p", "p_adjusted", "design", "note")
        section.tables.append(
            Listing(
                f"conditions_{measure}",
                table,
                f"Differences in {words}, in {unit} (group minus reference; Holm's adjustment).",
                shown,
            )
        )
    if contrasts.height:
        section.methods.append(
            f"Conditions were compared by {OVER_PEOPLE}, which serve between and within people alike and hold for the "
            "items that were used. Holm's adjustment runs within each measure."
        )
    return section


def moderators_section(found: Result, kind: str) -> Section:
    section, table = Section("What changes reliance?"), found.table
    if table.is_empty():
        return section
    table = table.with_row_index("test").with_columns(
        label=pl.concat_str("moderator", "level", separator=": ", ignore_nulls=True)
    )
    tested = table.drop_nulls("p").sort("p", maintain_order=True)
    clear = [
        f"{row['label']} ({'more' if row['estimate'] > 0 else 'less'} in line with the {row['source']})"
        for row in tested.filter(pl.col("p_adjusted") < 0.05).iter_rows(named=True)
    ]
    if tested.height:
        named = f": {sentence_list(clear[:4])}" + (", among others" if len(clear) > 4 else "") if clear else ""
        section.findings.append(
            f"Of {count(tested.height, 'test')} of traits and case features, {len(clear) or 'none'} held after "
            f"adjustment{named}."
        )
    section.text = list(found.notes)
    shown = table.select("source", "moderator", "level", "reference", "estimate", "se", "df", "p", "p_adjusted", "note")
    section.tables.append(
        Listing("moderators", found.table, "Moderators, with Holm's adjustment over all the tests.", shown)
    )
    if kind == "choices":
        for (source,), part in tested.sort("test").group_by("source", maintain_order=True):
            words = "accuracy" if source == "truth" else "reliance"
            spec = charts.intervals(
                part.head(MAX_PLOTS).select("label", "low", "high", value="estimate"),
                f"Change in {words}",
                "+.0%",
                rule=0,
            )
            section.figures.append(
                Figure(
                    f"moderators-{source}",
                    f"Moderators of {words}",
                    "Per standard deviation, or from the reference level. Lines are 95% intervals, not adjusted.",
                    spec,
                )
            )
        section.methods.append(
            f"Moderators were tested by linear regression with {OVER_PEOPLE}, and over items too for what "
            "varies within a person."
        )
        return section
    for row in tested.head(MAX_PLOTS).iter_rows(named=True):
        lines = found.details["lines"].filter(test=row["test"]).select("series", "x", "value")
        spec = charts.lines(
            lines, charts.axis("x", row["source"].capitalize()), charts.axis("value", "Final rating"), points=False
        ) | {"height": 150}
        caption = f"The slopes differ by {signed(row)}, adjusted {p_value(row['p_adjusted'])}."
        section.figures.append(
            Figure(
                file_name("moderator", row["test"] + 1, row["source"], row["label"]),
                f"{row['source'].capitalize()} by {row['label']}",
                caption,
                spec,
            )
        )
    section.notes += [f"The {MAX_PLOTS} clearest interactions are plotted."] * (tested.height > MAX_PLOTS)
    section.methods.append(
        "Moderators were tested in linear mixed models (REML, Satterthwaite's degrees of freedom) on standardised "
        "inputs, with a random slope by person for every term that varies within people and an intercept for items. "
        "A singular fit lost its correlation, never a slope, and had its degrees of freedom capped by the number of "
        "people and items."
    )
    return section
