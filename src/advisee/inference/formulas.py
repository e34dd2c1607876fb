"""An lme4 formula as columns of numbers, coded and named as R does.

mixedlm's own expansion lacks `/`, `^` and functions, and drops a level from a term such as `site:advice`.
"""

import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from advisee.inference.mixed import INTERCEPT, Design, RandomEffect
from advisee.inference.syntax import Tree, parse
from advisee.numerics.arrays import Floats, codes_of, combine, floats
from advisee.runtime.errors import InputError, listing
from advisee.tables.cells import categories

MAX_COLUMNS, MAX_CELLS = 1000, 200_000_000
_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    **{name: getattr(np, name) for name in ("log", "log1p", "log2", "log10", "exp", "sqrt", "abs")},
    "scale": lambda x: (x - np.nanmean(x)) / np.nanstd(x, ddof=1),
    "I": lambda x: x,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow}
Term = frozenset[str]


@dataclass
class _Terms:
    """The terms of one side, or of one random effect. The empty term is the intercept."""

    variables: dict[str, Tree] = field(default_factory=dict)
    bars: list[Tree] = field(default_factory=list)
    intercept: bool = True

    def expand(self, tree: Tree, adding: bool = True) -> list[Term]:
        if tree.kind in ("name", "call"):
            self.variables.setdefault(tree.text, tree)
            return [frozenset([tree.text])]
        if tree.kind == "number" and tree.text in ("0", "1"):
            self.intercept = (tree.text == "1") == adding
            return []
        if tree.kind == "()" and tree.parts[0].kind in ("|", "||"):
            self.bars.append(tree.parts[0])
            return []
        if tree.kind == "()" or (tree.kind == "-" and len(tree.parts) == 1):
            return self.expand(tree.parts[0], adding == (tree.kind == "()")) * (tree.kind == "()")
        if tree.kind == "^" and tree.parts[1].text.isdigit() and int(tree.parts[1].text) > 0:
            base = self.expand(tree.parts[0])
            return reduce(_crossed, [base] * min(int(tree.parts[1].text), len(base) or 1))
        if tree.kind not in ("+", "-", "*", "/", ":"):
            raise InputError(f"{tree.text} is not a term. Put a random effect in brackets, and arithmetic in I().")
        left, right = self.expand(tree.parts[0], adding), self.expand(tree.parts[1], adding == (tree.kind != "-"))
        if tree.kind == "-":
            return [term for term in left if term not in right]
        if tree.kind == "/":
            return left + [term.union(*left) for term in right]
        return (left + right) * (tree.kind != ":") + (_crossed(left, right) if tree.kind != "+" else [])

    def ordered(self, tree: Tree) -> list[list[str]]:
        terms = sorted(dict.fromkeys(self.expand(tree)), key=len)
        return [[name for name in self.variables if name in term] for term in terms]


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > 10 * MAX_COLUMNS:
        raise InputError(f"The formula is over the limit of {MAX_COLUMNS:,} terms.")
    return list(dict.fromkeys(one | other for one in left for other in right))


def _factor(values: pl.Series) -> pl.Series:
    """With only the levels that occur."""
    levels = values.drop_nulls().unique().sort().cast(pl.String)
    return values.cast(pl.String).cast(pl.Enum(levels))


def _evaluate(tree: Tree, find: Callable[[str], pl.Series]) -> pl.Series:
    if tree.kind == "name":
        return find(tree.text)
    if tree.kind == "call" and tree.parts[0].text in ("factor", "as.factor"):
        values = _evaluate(tree.parts[1], find)
        return _factor(
            values.cast(pl.Int64) if values.dtype.is_float() and (values == values.round()).all() else values
        )
    with np.errstate(all="ignore"):
        result = _calculate(tree, find)
    blank = np.isnan(sum(floats(find(name)) for name in _names(tree)))
    if not np.ndim(result) or not np.isfinite(result[~blank]).all():
        raise InputError(f"{tree.text} is undefined for some rows, or has no column in it.")
    return pl.Series(result, nan_to_null=True)


def _names(tree: Tree) -> list[str]:
    return (
        [tree.text]
        if tree.kind == "name"
        else [name for part in tree.parts[tree.kind == "call" :] for name in _names(part)]
    )


def _calculate(tree: Tree, find: Callable[[str], pl.Series]) -> Any:
    if tree.kind == "number":
        return np.float64(tree.text)
    if tree.kind == "name":
        if isinstance(find(tree.text).dtype, pl.Enum):
            raise InputError(f"{tree.text} holds labels, so the formula cannot calculate with it.")
        return floats(find(tree.text))
    if tree.kind == "call" and tree.parts[0].text in _FUNCTIONS:
        return _FUNCTIONS[tree.parts[0].text](_calculate(tree.parts[1], find))
    if tree.kind != "()" and tree.kind not in _ARITHMETIC:
        raise InputError(
            f"The formula cannot calculate {tree.text}. It has arithmetic, and {listing([*_FUNCTIONS, 'factor'], 20)}."
        )
    values = [_calculate(part, find) for part in tree.parts]
    return values[0] if tree.kind == "()" else _ARITHMETIC[tree.kind](*[0] * (2 - len(values)), *values)


def _columns(terms: list[list[str]], intercept: bool, data: pl.DataFrame) -> dict[str, Floats]:
    """A factor loses its first level where the rest of its term is in the model already."""
    columns, owed = ({INTERCEPT: np.ones(data.height)}, False) if intercept else ({}, True)
    for at, term in enumerate(terms):
        codings: list[list[tuple[str, Any]]] = []
        for name in term:
            if not isinstance(data[name].dtype, pl.Enum):
                codings.append([(name, None)])
                continue
            levels, rest = list(enumerate(categories(data[name]))), set(term) - {name}
            if len(levels) < 2:
                raise InputError(f"The model could not be fitted: {name} has only one value.")
            contrasted = not owed and (not rest or any(rest <= set(earlier) for earlier in terms[:at]))
            codings.append([(name + level, code) for code, level in levels[contrasted:]])
            owed = False
        width = len(columns) + np.prod([float(len(coding)) for coding in codings])
        if width > MAX_COLUMNS or width * data.height > MAX_CELLS:
            raise InputError(
                f"{':'.join(term)} makes {width:,.0f} columns, which is too many. An id belongs in (1 | id)."
            )
        for choice in (choice[::-1] for choice in itertools.product(*codings[::-1])):
            factors = (
                floats(data[name]) if code is None else codes_of(data[name]) == code
                for name, (_, code) in zip(term, choice, strict=True)
            )
            columns[":".join(label for label, _ in choice)] = reduce(operator.mul, factors, np.ones(data.height))
    return columns


def build_design(formula: str, find: Callable[[str], pl.Series], binomial: bool) -> Design:
    """`find` gives the column for a name. Rows with a blank in any column of the formula are left out."""
    response, right = parse(formula)
    fixed = _Terms()
    terms = fixed.ordered(right)
    if not fixed.bars:
        raise InputError("The formula needs a random effect, as in: final ~ advice + (1 | person)")
    variables, random = {response.text: response, **fixed.variables}, []
    for bar in fixed.bars:
        slopes, groups = _Terms(), _Terms()
        own = slopes.ordered(bar.parts[0])
        random += [(own, slopes.intercept, group, bar.kind == "|") for group in groups.ordered(bar.parts[1])]
        variables |= slopes.variables | groups.variables
    data = pl.DataFrame({name: _evaluate(tree, find) for name, tree in variables.items()}).drop_nulls()
    if data.height < 3:
        raise InputError("The model could not be fitted: fewer than three rows have all its columns.")
    data = data.with_columns(_factor(column) for column in data.select(pl.selectors.enum()))
    effects = []
    for own, intercept, group, correlated in random:
        codes = combine(
            ((codes_of(one), len(categories(one))) for one in map(_factor, data.select(group))), data.height
        )[0]
        effects.append(RandomEffect(":".join(group), codes, _columns(own, intercept, data), correlated))
    return Design(_response(data[response.text], binomial), _columns(terms, fixed.intercept, data), effects, binomial)


def _response(values: pl.Series, binomial: bool) -> Floats:
    seen = values.unique().sort()
    if binomial and isinstance(values.dtype, pl.Enum) and len(seen) == 2:
        return floats(values == seen[1])
    if isinstance(values.dtype, pl.Enum) or (binomial and not np.isin(floats(seen), [0, 1]).all()):
        needs = (
            "a binomial response needs two values, as accepted has"
            if binomial
            else "a Gaussian response needs numbers. For a choice, use accepted with --family binomial"
        )
        raise InputError(f"{values.name} holds {listing(seen, 5)}, but {needs}.")
    return floats(values)
