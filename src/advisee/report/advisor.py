"""The report on an advisor."""

import numpy as np
import polars as pl

from advisee.advisors.building import Advisor, Recipe
from advisee.advisors.cases import Cases
from advisee.numerics.folds import at_most
from advisee.reliance.summary import wilson
from advisee.report import charts
from advisee.report.choices import calibration_figure
from advisee.report.page import Figure, Listing, Section, file_name, sentence_list
from advisee.report.wording import span
from advisee.runtime.errors import count
from advisee.tables.explanations import Glassbox

_MODELS = {
    "trees": "Gradient-boosted trees",
    "glassbox": "An Explainable Boosting Machine without interactions",
    "own": "Your own advisor",
}
_FILTERS = {
    "shape": "Inside each fold, a feature was dropped if its |rho| with the target was under 0.1 and its tenths did "
    "not clearly differ.",
    "paper": "Inside each fold, a feature was dropped if its |rho| with the target was under 0.1.",
    "none": "No feature was filtered out.",
}
MAX_CURVES = 30


def quality_section(cases: Cases, recipe: Recipe, advisor: Advisor) -> Section:
    found = {row["measure"]: row for row in advisor.measures.drop_nulls("value").iter_rows(named=True)}
    name, words = ("auc", "AUC") if cases.labels else ("spearman", "Spearman's rho")
    section = Section(
        "How good is the advice?", tables=[Listing("measures", advisor.measures, "The advisor and its pool.")]
    )
    finding = f"{_MODELS[recipe.model]}: held-out {words} of " + (
        f"{found[name]['value']:.3f}{span(found[name], form='.3f')}."
        if name in found
        else "nothing, as its advice never varies."
    )
    section.findings.append(
        finding
        + (f" A linear model reaches {found[name + '_linear']['value']:.3f}." if name + "_linear" in found else "")
    )
    if effect := found.get("edit_effect"):
        section.findings.append(
            f"Editing {sentence_list([*recipe.flatten, *recipe.drop])} changes the held-out {words} by "
            f"{effect['value']:+.3f}{span(effect, form='.3f')}."
        )
    rivals = {name: "This advisor", f"{name}_unedited": "Before the edits", f"{name}_linear": "Linear model"}
    if rows := [{**found[key], "label": label} for key, label in rivals.items() if key in found]:
        section.figures.append(
            Figure(
                "quality", "Held-out quality", "Lines are 95% intervals.", charts.intervals(pl.DataFrame(rows), words)
            )
        )
    if not cases.labels:
        some = at_most(np.arange(len(cases.y)), 600, recipe.seed)
        points = pl.DataFrame({"x": cases.y[some], "value": advisor.held_out[some, 0]})
        spec = charts.scatter(points, charts.axis("x", "Truth"), charts.axis("value", "Held-out advice"))
        section.figures.append(
            Figure("held-out", "Advice against the truth", f"{len(some):,} of {len(cases.y):,} cases.", spec)
        )
    unit = "groups" if cases.grouped else "cases"
    scheme = (
        "leaving out one group at a time"
        if cases.grouped and advisor.folds == cases.groups.max() + 1
        else f"{advisor.folds} folds of {unit}"
    )
    section.methods.append(
        f"{_MODELS[recipe.model]} was scored on {count(len(cases.y), 'case')}"
        + (f" by {scheme}" if recipe.model != "own" else "")
        + f". Intervals resample {unit}."
    )
    section.methods += [_FILTERS[recipe.filter], "The items all come from one model, trained without their groups."] * (
        recipe.model == "glassbox"
    )
    return section


def pool_section(cases: Cases, recipe: Recipe, advisor: Advisor) -> Section:
    items, section = advisor.items, Section("The items that people will see")
    finding = f"The pool has {count(items.height, 'item')}" + (
        f", {recipe.pilot:,} of them set aside for a pilot." if recipe.pilot else "."
    )
    if cases.labels:
        right, confidence = (items["advice"] == items["truth"]).to_numpy(), items["advice_confidence"].to_numpy()
        shares = [f"{label} for {(items['advice'] == label).to_numpy().mean():.0%}" for label in cases.labels[:6]]
        finding += (
            f" The advice is {sentence_list(shares)} of them, at a confidence of {confidence.min():.0%} to "
            f"{confidence.max():.0%} (mean {confidence.mean():.0%}), and it is right for {right.mean():.0%}."
        )
        bins = reliability(items)
        section.figures.append(calibration_figure(bins, "reliability", "Reliability on the pool"))
        section.figures.append(
            Figure(
                "confidence",
                "Stated confidence",
                "",
                charts.histogram(
                    items["advice_confidence"], "Confidence", (min(0.5, confidence.min()), 1), form=".0%", unit="Items"
                ),
            )
        )
        section.tables.append(
            Listing(
                "reliability",
                bins.rename({"x": "confidence", "value": "accuracy"}),
                "Stated confidence and accuracy on the pool, with 95% Wilson intervals.",
            )
        )
        seldom = min(cases.labels, key=lambda label: (items["advice"] == label).sum())
        if (items["advice"] == seldom).sum() < 0.5 * items.height / len(cases.labels):
            section.findings.append(
                f"The advice is seldom {seldom}, which makes a poor study of reliance. Try a smaller --pool, in "
                "which that label can have its share."
            )
        natural = np.bincount(cases.y) / len(cases.y)
        if not recipe.natural and natural.min() < 0.8 / len(natural):
            section.findings.append(
                f"The truth is {cases.labels[natural.argmin()]} in {natural.min():.0%} of the cases and "
                f"{(items['truth'] == cases.labels[natural.argmin()]).to_numpy().mean():.0%} of the pool. The "
                "confidence holds for this pool, not for the population, so tell participants that the cases were "
                "selected."
            )
        section.methods.append(
            "Confidence was calibrated by "
            f"{'histogram binning' if recipe.calibration == 'histogram' else 'isotonic regression'} within each "
            "advised label, on other cases weighted by their chance of being drawn."
        )
    else:
        finding += (
            f" On them, the advice is {np.abs((items['advice'] - items['truth']).to_numpy()).mean():.3g} from the "
            "truth on average."
        )
    section.findings.insert(0, finding)
    factors = advisor.pool.factors
    if factors.width:
        counts = [
            column.gather(advisor.pool.chosen)
            .alias("level")
            .value_counts(name="items")
            .sort("level")
            .select(pl.lit(column.name).alias("factor"), pl.col("level").cast(pl.String), "items")
            for column in factors
        ]
        section.tables.append(
            Listing(
                "balance",
                pl.concat(counts),
                "Items at each level of each factor. Numbers are cut into thirds of the cases.",
            )
        )
        section.methods.append(
            f"The pool gives equal shares to the combinations of {sentence_list(factors.columns)}, as far "
            "as there are cases."
        )
    return section


def reliability(items: pl.DataFrame) -> pl.DataFrame:
    """Accuracy in bins of five points of confidence."""
    confidence = pl.col("advice_confidence")
    bins = items.group_by(bin=(confidence * 20 + 1e-6).floor()).agg(
        x=confidence.mean().round(6), value=(pl.col("advice") == pl.col("truth")).mean(), items=pl.len()
    )
    low, high = wilson(bins["value"].to_numpy(), bins["items"].to_numpy())
    return bins.with_columns(low=low, high=high).sort("bin").drop("bin")


def explanation_section(model: Glassbox, items: pl.DataFrame, features: list[str]) -> Section:
    section = Section("What the advisor looks at")
    scale = f"Log-odds of {model.outputs[0]}" if model.outputs else "Effect on the advice"
    for at, curve in enumerate(model.curves[:MAX_CURVES]):
        band = curve.band()
        spec = (
            charts.intervals(band, scale, rule=0)
            if curve.levels
            else charts.lines(
                band, charts.axis("x", curve.feature), charts.axis("value", scale), points=False, steps=True
            )
        )
        caption = "As in Figure 1 of Tutul et al. The band spans two standard deviations over the model's bags." * (
            not at
        )
        section.figures.append(
            Figure(file_name("curve", at + 1, curve.feature), f"The curve of {curve.feature}", caption, spec)
        )
    if model.curves:
        item = items.row(0, named=True)
        local = pl.DataFrame(
            [{"label": curve.feature, "value": item[f"contribution_{curve.feature}"]} for curve in model.curves]
        )
        caption = (
            f"As in Figure 2 of Tutul et al. With the intercept, {item['intercept']:.2f}, these add up to "
            "the model's output."
        )
        spec = charts.bars(local.sort(pl.col("value").abs(), descending=True).head(MAX_CURVES), "Contribution")
        section.figures.append(Figure("local", f"The explanation of item {item['item']}", caption, spec))
    if unused := [name for name in features if name not in {curve.feature for curve in model.curves}]:
        section.text.append(f"The items' model has no curve for {sentence_list(unused)}: filtered out or dropped.")
    return section
