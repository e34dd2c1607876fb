"""The advice, first and final answers and truth of a log, as choices or as ratings."""

from typing import Literal

import polars as pl

from advisee.runtime.errors import InputError, listing
from advisee.tables import cells
from advisee.tables.cells import Column, Distinct

Kind = Literal["choices", "ratings"]


def read_kind(word: str) -> Kind:
    key = cells.label_key(word).removesuffix("s")
    if key not in ("choice", "rating"):
        raise InputError(f"The kind is {word}, but it must be choices or ratings.")
    return "choices" if key == "choice" else "ratings"


def judge_kind(columns: dict[str, Column], found: dict[str, Distinct], if_unclear: Kind | None) -> Kind:
    """Text labels or two values are choices; other numbers are ratings, unless they could be class codes."""
    judged = [role for role in columns if role != "truth"]
    values = pl.concat([pl.Series(dtype=pl.String), *(found[role].values.drop_nulls() for role in judged)]).unique()
    if len(values) <= 50 and len({cells.label_key(value) for value in values}) <= 2:
        return "choices"
    parsed = {role: cells.try_numbers(columns[role]) for role in judged}
    numbers = pl.concat([numbers.drop_nulls() for numbers, _ in parsed.values()])
    distinct, words = numbers.unique(), sum(stray.sum() for _, stray in parsed.values())
    if words > 0.1 * len(numbers) or len(distinct) <= 2:
        return "choices"
    for role, (_, stray) in parsed.items():
        columns[role].refuse(
            stray, "but the other answers are numbers. Correct it, or pass --kind choices if they are labels."
        )
    if len(distinct) > 10 or (distinct != distinct.round()).any():
        return "ratings"
    if if_unclear:
        return if_unclear
    raise InputError(
        f"{columns[judged[0]].table.name}: the answers are {listing((f'{value:g}' for value in distinct.sort()), 10)}, "
        "which could be class codes or a scale. Pass --kind choices or --kind ratings."
    )


def read_choices(columns: dict[str, Column], found: dict[str, Distinct]) -> dict[str, pl.Series]:
    for role, values in found.items():
        broken = values.values.str.contains(r"^#(REF!|VALUE!|DIV/0!|NAME\?|NUM!)$")
        if broken.any():
            columns[role].refuse(values.spread(broken), "a spreadsheet error. Correct the cell or leave it blank.")
    answers = dict(zip(found, cells.labels(list(found.values())), strict=True))
    used = {role: set(values.drop_nulls().unique().to_list()) for role, values in answers.items()}
    for role in ("final", "initial", "truth"):
        others = set().union(
            *(used[other] for other in used if other != role and (other == "advice" or role != "final"))
        )
        # One label against one other is a tiny log in which the two always differ, not a second coding.
        if used.get(role) and others and not used[role] & others and len(used[role] | others) > 2:
            hint = " If it says whether the advice was taken, pass --map accepted=" + columns[role].name + "."
            columns[role].refuse(
                answers[role].is_not_null(),
                f"but {role} ({listing(sorted(used[role]))}) has no label in common with "
                f"{'advice' if 'advice' in used else 'the answers'} ({listing(sorted(others))}). "
                f"Use the same labels in both.{hint if role == 'final' else ''}",
            )
    return answers


def settle_decision(values: dict[str, pl.Series], columns: dict[str, Column]) -> None:
    """Fill `accepted` from `final`, and with two labels `final` from `accepted`."""
    advice, final, accepted = (values.get(role) for role in ("advice", "final", "accepted"))
    if advice is None:
        return
    if final is not None:
        followed = final == advice
        if accepted is not None:
            columns["accepted"].refuse(
                accepted != followed, "which contradicts that row's advice and final. Correct one."
            )
        values["accepted"] = followed if accepted is None else accepted.fill_null(followed)
    names = cells.categories(advice)
    if accepted is not None and len(names) == 2:
        chosen = (advice.to_physical().cast(pl.Boolean) == accepted).cast(pl.UInt32)
        derived = names.cast(advice.dtype).gather(chosen)
        values["final"] = derived if final is None else final.fill_null(derived)
