"""The one place that calls mixedlm."""

import itertools
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from advisee.numerics.arrays import Floats, Ints
from advisee.numerics.testing import t_row
from advisee.runtime.errors import InputError

INTERCEPT = "(Intercept)"
_SINGULAR = 1e-3


@dataclass(frozen=True)
class RandomEffect:
    group: str
    codes: Ints
    columns: Mapping[str, Floats]
    correlated: bool = True

    def __str__(self) -> str:
        slopes = [name for name in self.columns if name != INTERCEPT]
        return (
            f"({' + '.join([str(int(INTERCEPT in self.columns)), *slopes])} "
            f"{'|' if self.correlated else '||'} {self.group})"
        )


@dataclass(frozen=True)
class Design:
    y: Floats
    fixed: Mapping[str, Floats]
    random: Sequence[RandomEffect]
    binomial: bool = False


@dataclass(frozen=True)
class MixedFit:
    """`terms` lacks any column that the others determine. `singular` says of each random effect whether it is."""

    terms: dict[str, dict]
    spreads: list[dict]
    singular: list[bool]
    converged: bool


def fit_mixed(design: Design) -> MixedFit:
    """REML with Satterthwaite's degrees of freedom, or for a binomial response Laplace with Wald's z."""
    import pandas as pd
    from mixedlm import families, glmer, glmerControl, lmer, lmerControl
    from mixedlm.inference.ddf import satterthwaite_df

    _check(design)
    fit: Any
    data, names, units = {"y": design.y}, {INTERCEPT: INTERCEPT}, {INTERCEPT: 1.0}

    def side(columns: Mapping[str, Floats]) -> str:
        """mixedlm sees plain names, and columns of one size, on which its optimisers are at home."""
        keys = [str(int(INTERCEPT in columns))]
        for name in (name for name in columns if name != INTERCEPT):
            keys.append(key := f"x{len(data)}")
            names[key], units[key] = name, float(np.sqrt(np.mean(columns[name] ** 2))) or 1.0
            data[key] = columns[name] / units[key]
        return " + ".join(keys)

    # A predictor far from zero, such as a time, is nearly the intercept. It is fitted centred, and moved back below.
    centres = {
        name: x.mean() if abs(x.mean()) > 100 * x.std() > 0 and INTERCEPT in design.fixed else 0
        for name, x in design.fixed.items()
    }
    formula = "y ~ " + side({name: x - centres[name] for name, x in design.fixed.items()})
    for at, effect in enumerate(design.random):
        formula += f" + ({side(effect.columns)} {'|' if effect.correlated else '||'} g{at})"
        data[f"g{at}"] = effect.codes
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            if design.binomial:
                fit = glmer(
                    formula, pd.DataFrame(data), family=families.Binomial(), control=glmerControl(optimizer="SLSQP")
                )
                covariance, df, sigma = _laplace_covariance(fit), np.full(len(fit.beta), np.inf), 1.0
            else:
                fit = lmer(formula, pd.DataFrame(data), control=lmerControl())
                covariance, df, sigma = fit.vcov(), satterthwaite_df(fit).df, fit.sigma
    except (ValueError, ArithmeticError, RuntimeError, np.linalg.LinAlgError) as error:
        raise InputError(f"The model could not be fitted: {error}") from error
    if not sigma > 1e-6 * design.y.std():
        raise InputError("The model could not be fitted: it leaves no residual variation.")
    keys = fit.matrices.fixed_names
    back = np.diag([1 / units[key] for key in keys])
    back[:1] -= [centres[names[key]] / units[key] for key in keys]
    estimates, errors = back @ fit.beta, np.sqrt(np.diag(back @ covariance @ back.T))
    terms = {names[key]: t_row(estimates[at], errors[at], df[at]) for at, key in enumerate(keys)}
    groups = [fit.VarCorr().groups[f"g{at}"] for at in range(len(design.random))]
    spreads = [
        {"group": effect.group, "term": names[key], "sd": sd / units[key]}
        for effect, group in zip(design.random, groups, strict=True)
        for key, sd in group.stddev.items()
    ]
    singular = [bool(np.linalg.eigvalsh(np.atleast_2d(group.cov)).min() < (_SINGULAR * sigma) ** 2) for group in groups]
    return MixedFit(
        terms, spreads + [{"group": "Residual", "sd": sigma}] * (not design.binomial), singular, bool(fit.converged)
    )


def _check(design: Design) -> None:
    if np.ptp(design.y) == 0:
        raise InputError("The model could not be fitted: the response has only one value.")
    for effect in design.random:
        levels = len(np.unique(effect.codes))
        if levels < 2 or not effect.columns:
            raise InputError(
                f"The model could not be fitted: {effect} needs a term, and two or more values of {effect.group}."
            )
        if levels * len(effect.columns) >= len(design.y) + design.binomial and effect.correlated:
            raise InputError(f"The model could not be fitted: {effect} has as many effects as there are rows.")


def _laplace_covariance(fit: Any) -> Floats:
    """From the curvature in all parameters, as in lme4. mixedlm's own hold the variances fixed, and
    run a little small.
    """
    from mixedlm.estimation.joint_glmm import JointGLMMObjective

    deviance, plain = JointGLMMObjective(fit.matrices, fit.family, pirls_tol=1e-10), fit.vcov()
    best, size = np.r_[fit.theta, fit.beta], len(fit.theta) + len(fit.beta)
    steps, floor = 1e-3 * np.eye(size), deviance(best)

    def bend(step: Floats) -> float:
        return (deviance(best + step) + deviance(best - step) - 2 * floor) / 1e-6

    hessian = np.diag([bend(step) for step in steps])
    for i, j in itertools.combinations(range(size), 2):
        hessian[i, j] = hessian[j, i] = (bend(steps[i] + steps[j]) - hessian[i, i] - hessian[j, j]) / 2
    if not (np.isfinite(hessian).all() and np.linalg.eigvalsh(hessian).min() > 0):
        return plain
    return np.linalg.inv(hessian / 2)[len(fit.theta) :, len(fit.theta) :]
