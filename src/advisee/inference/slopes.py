"""Whether a slope depends on a moderator, in a mixed model with the random effects that the design calls for."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from advisee.inference.mixed import INTERCEPT, Design, RandomEffect, fit_mixed
from advisee.numerics.arrays import codes_of, floats
from advisee.numerics.testing import t_row
from advisee.runtime.errors import InputError


@dataclass(frozen=True)
class SlopeTest:
    """Rows of `estimate, se, df, p ...` for the terms `x`, `m` and `x:m`, and the random effects that were used."""

    terms: dict[str, dict]
    random_effects: str | None = None
    note: str | None = None


def varies_within(data: pl.DataFrame, column: str, unit: str) -> bool:
    """Whether the column differs within more than a few of the units."""
    differs = data.group_by(unit).agg(differs=pl.col(column).max() > pl.col(column).min())["differs"]
    return bool(differs.sum() > max(1, 0.05 * len(differs)))


def fit_slopes(data: pl.DataFrame, paper: bool = False) -> SlopeTest:
    """`y` on `x`, and if there is an `m` on it and their product. `data` also has `person`, and may have `item`.

    Whatever varies within a person gets a random slope by person, and items that recur get an intercept. Where the
    person's intercept and slope are singular, their correlation is removed; no slope ever is. Satterthwaite's method
    counts from the variances, and a singular fit has lost one, so its degrees of freedom are capped at what the people
    and items can give.
    """
    fixed = {INTERCEPT: np.ones(data.height), "x": floats(data["x"])}
    if moderated := "m" in data.columns:
        fixed |= {"m": floats(data["m"]), "x:m": fixed["x"] * floats(data["m"])}
    people, items = data["person"].n_unique(), data["item"].n_unique() if "item" in data.columns else 0
    if people < 3:
        return SlopeTest({}, note="fewer than three people")

    def by(unit: str, *terms: str) -> RandomEffect:
        return RandomEffect(unit, codes_of(data[unit]), {term: fixed[term] for term in terms}, INTERCEPT in terms)

    random = [by("person", INTERCEPT, *["x"] * (not paper and varies_within(data, "x", "person")))]
    of_cases = not paper and moderated and varies_within(data, "m", "person")
    if of_cases:
        random.append(by("person", "m", "x:m"))
    if crossed := not paper and 2 <= items <= data.height / 1.5:
        random.append(by("item", INTERCEPT))
    try:
        if people * len(random[0].columns) >= data.height:
            # Two rows a person cannot tell a slope from noise, and then the intercept alone is the whole model.
            random[0] = by("person", INTERCEPT)
        fit = fit_mixed(Design(floats(data["y"]), fixed, random))
        if len(random[0].columns) > 1 and (fit.singular[0] or not fit.converged):
            random[0] = replace(random[0], correlated=False)
            fit = fit_mixed(Design(floats(data["y"]), fixed, random))
    except InputError as error:
        return SlopeTest({}, note=str(error))
    if len(fit.terms) < len(fixed) or not fit.converged:
        return SlopeTest({}, note="its terms cannot be told apart" if fit.converged else "the fit did not converge")
    terms = fit.terms
    if any(fit.singular) and not paper:
        cap = min(people - 1, max(items - 4, 1) if crossed else people) if of_cases else people - 1 - moderated
        terms = {
            name: t_row(row["estimate"], row.get("se", 0), min(row.get("df", 0), cap)) for name, row in terms.items()
        }
    return SlopeTest(terms, " + ".join(map(str, random)), "singular fit" if any(fit.singular) else None)
