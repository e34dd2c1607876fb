"""The sections on stated trust, and on who the people were."""

import polars as pl

from advisee.reliance.people import FALLING, RISING
from advisee.report import charts
from advisee.report.inference import OVER_PEOPLE
from advisee.report.page import Figure, Listing, Section, file_name, sentence_list
from advisee.report.wording import direction, p_value, signed, span
from advisee.tables.result import Result

MAX_LINES, MAX_POINTS = 16, 8


def trust_section(
    paths: pl.DataFrame, mean: pl.DataFrame, groups: pl.DataFrame, growth: Result, tracking: pl.DataFrame
) -> Section:
    """`paths` has each person's `position`, `trust` and `direction`, and `groups` the traits by direction."""
    section = Section("Trust over time", notes=list(growth.notes), tables=[Listing("trust_by_person", paths)])
    people = paths.unique("person", maintain_order=True)
    trend, rising = growth.table.row(0, named=True), int((people["direction"] == RISING).sum())
    if trend["p"] is not None:
        verb = {1: "rose", -1: "fell", 0: "showed no clear trend"}[direction(trend)]
        finding = (
            f"Stated trust {verb} over the study: {trend['estimate']:+.2f} points from first to "
            f"last{span(trend, form='.2f')}."
        )
        finding += f" It ended as high as it began, or higher, for {rising:,} of {people.height:,} people."
        if (
            moderators := growth.table.slice(1)
            .filter(pl.col("p_adjusted") < 0.05)["term"]
            .unique(maintain_order=True)
            .to_list()
        ):
            finding += f" The trend depends on {sentence_list(moderators)}."
        section.findings.append(finding)
    x, y = charts.axis("x", "Trial", "d"), charts.axis("value", "Stated trust")
    if people.height:
        some = people["person"].gather_every(-(-people.height // MAX_LINES))
        lines = paths.filter(pl.col("person").is_in(some.implode()))
        stretch = pl.int_range(pl.len()).over("person") * MAX_POINTS // pl.len().over("person")
        points = lines.group_by("person", "direction", stretch.alias("stretch"), maintain_order=True).agg(
            x=pl.col("position").mean(), value=pl.col("trust").mean()
        )
        averaged = f" Each line is averaged into {MAX_POINTS} stretches." * (points.height < lines.height)
        lines = points.select("x", "value", series="direction", line=pl.col("person").rank("dense"))
        caption = "As in Figure 9 of Tutul et al." + f" {len(some)} of the {people.height:,} people are drawn." * (
            len(some) < people.height
        )
        spec = charts.trajectories(lines.sort(pl.col("series") == FALLING, maintain_order=True), x, y)
        section.figures.append(Figure("trust-by-person", "Each person's trust", caption + averaged, spec))
    if mean.height > 1:
        section.figures.append(Figure("trust", "Mean trust", "The band is a 95% interval.", charts.lines(mean, x, y)))
    section.tables += [
        Listing(
            "trust_groups", groups, "Traits of the people whose trust rose or held, and of those whose trust fell."
        ),
        Listing(
            "trust_growth",
            growth.table,
            "The trend in trust from first to last, and how each moderator changes it (per standard deviation, "
            "or from the reference).",
        ),
        Listing(
            "trust_and_reliance", tracking, "Reliance per point of stated trust, between people and within a person."
        ),
    ]
    if (tested := tracking.drop_nulls("p")).height:
        parts = [f"{signed(row)} {row['people']} people" for row in tested.iter_rows(named=True)]
        verdict = "goes with" if (tested["p"] < 0.05).any() else "does not clearly go with"
        section.findings.append(
            f"Stated trust {verdict} behaviour. Per point of trust, {tested['measure'][0].replace('_', ' ')} "
            f"changes by, in {tested['unit'][0]}: {sentence_list(parts)}."
        )
    section.methods.append(
        "The trend in trust comes from a linear growth model with a random intercept and slope per person, and each "
        "moderator from its own such model, with Holm's adjustment. Trust was set against reliance by "
        f"{OVER_PEOPLE} and items."
    )
    return section


def errors_section(after: pl.DataFrame, kind: str) -> Section:
    section = Section("After the AI errs")
    if after.height:
        error = "wrong advice" if kind == "choices" else "advice that was further from the truth than its median"
        parts = [
            f"{row['measure'].replace('_', ' ')} by {signed(row, row['unit'])}, {p_value(row['p'])}"
            for row in after.drop_nulls("p").iter_rows(named=True)
        ]
        verb = "moved" if (after["p"] < 0.05).any() else "did not clearly move"
        section.findings += [f"Seeing {error} {verb} the next trial: {'; '.join(parts)}."] * bool(parts)
        section.tables.append(
            Listing(
                "after_errors", after, f"The trial after feedback that showed {error}, against after other feedback."
            )
        )
        section.methods.append(
            "Effects of an error hold the current advice, the trial's place and the person's share of errors "
            f"constant, with {OVER_PEOPLE} and items."
        )
    return section


def people_section(traits: pl.DataFrame, times: pl.DataFrame) -> Section:
    section = Section(
        "The people and their answers",
        tables=[Listing("traits", traits, "Traits and survey answers.")] * bool(traits.height),
    )
    for at, ((trait,), answers) in enumerate(traits.drop_nulls("answer").group_by("trait", maintain_order=True)):
        title = str(trait).removeprefix("person_").replace("_", " ").capitalize()
        section.figures.append(
            Figure(
                file_name("survey", at + 1, title),
                title,
                "",
                charts.bars(answers.select(label="answer", value="people"), "People", "d"),
            )
        )
    if times.height:
        spec = charts.intervals(times.rename({"trials": "label"}), "Seconds")
        section.figures.append(
            Figure(
                "response-times",
                "Response times",
                "The median over people of each person's median, with its 95% interval.",
                spec,
            )
        )
        section.tables.append(Listing("response_times", times))
    return section
