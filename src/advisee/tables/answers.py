"""The advice, first and final answers and truth of a log, as choices or as ratings."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from advisee.runtime.errors import InputError, listing
from advisee.runtime.labels import NUMBER, label_key
from advisee.tables import cells
from advisee.tables.cells import Column, Distinct

Kind = Literal["choices", "ratings"]
MAX_LABELS = 10_000
_PLACEHOLDERS = [*cells.NO_NUMBER, "timeout", "time out", "timed out", "skipped", "missing", "no answer", "no response"]


def read_kind(word: str) -> Kind:
    key = label_key(word).removesuffix("s")
    if key not in ("choice", "rating"):
        raise InputError(f"The kind is {word}, but it must be choices or ratings.")
    return "choices" if key == "choice" else "ratings"


def judge_kind(columns: dict[str, Column], found: dict[str, Distinct], if_unclear: Kind | None) -> Kind:
    """Text labels or two values are choices; other numbers are ratings, unless they could be class codes."""
    judged = [role for role in columns if role != "truth"]
    values = pl.concat([pl.Series(dtype=pl.String), *(found[role].values.drop_nulls() for role in judged)]).unique()
    if len(values) <= 50 and len({label_key(value) for value in values}) <= 2:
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


def refuse_scores(columns: dict[str, Column], found: dict[str, Distinct]) -> None:
    """Scores beside answers of two labels would pass for ratings or labels, and never match an answer."""
    roles = [role for role in found if role in ("initial", "final")] or [role for role in found if role == "truth"]
    if "advice" not in found or len(found["advice"].values) < 3 or any(len(found[role].values) > 50 for role in roles):
        return
    labels = {label_key(value) for role in roles for value in found[role].values.drop_nulls()} - set(_PLACEHOLDERS)
    is_binary = labels == {"0", "1"} or (len(labels) == 2 and not any(map(NUMBER.fullmatch, labels)))
    if is_binary and sum(found[role].codes.count() for role in roles) >= 10:
        scores = cells.try_numbers(columns["advice"])[0]
        if (distinct := scores.drop_nulls().n_unique()) > 10 or (distinct > 2 and (scores != scores.round()).any()):
            columns["advice"].refuse(
                ~scores.is_in([0.0, 1.0]),
                f"but {roles[-1]} has two labels, so it looks like a score and not the advised label. Put the label in "
                "advice and its probability in advice_confidence, or pass --kind ratings if the answers are estimates.",
            )


def read_choices(
    columns: dict[str, Column], found: dict[str, Distinct], known: Sequence[str] = ()
) -> dict[str, pl.Series]:
    """`known` has labels that are real, however few rows show them."""
    real = set(map(label_key, known))
    for role, values in found.items():
        if len(values.values) > MAX_LABELS:
            raise InputError(
                f"{columns[role].table.name}: {columns[role].name} has {len(values.values):,} values, over the limit "
                f"of {MAX_LABELS:,} labels. If they are free text, give an accepted column, and pass --ignore "
                f"{','.join(column.name for column in columns.values())}."
            )
        broken = values.values.str.contains(r"^#(REF!|VALUE!|DIV/0!|NAME\?|NUM!)$")
        if broken.any():
            columns[role].refuse(values.spread(broken), "a spreadsheet error. Correct the cell or leave it blank.")
    found = _without_placeholders(found, [word for word in _PLACEHOLDERS if label_key(word) not in real])
    answers = dict(zip(found, cells.labels(list(found.values())), strict=True))
    used = {role: set(values.drop_nulls().unique().to_list()) for role, values in answers.items()}
    if real and all(label_key(label) in real for labels in used.values() for label in labels):
        return answers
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
    pairs = [role for role in used if len(used[role]) == 2 and answers[role].count() >= 20]
    if len(set().union(*used.values())) == 3 and len(pairs) == len(used) > 1:
        role = next(role for role in pairs if used[role] != used[pairs[0]])
        columns[role].refuse(
            answers[role].is_in(list(used[role] - used[pairs[0]])),
            f"but {pairs[0]} has the labels {listing(sorted(used[pairs[0]]))}. Use the same two "
            "labels in both columns.",
        )
    return answers


def _without_placeholders(found: dict[str, Distinct], words: list[str]) -> dict[str, Distinct]:
    """`none` or `timeout` is a blank, unless both the person's side and another use it, as they would a real label."""
    marks = {role: one.values.str.to_lowercase().is_in(words).fill_null(False) for role, one in found.items()}
    sides = {"person" if role in ("initial", "final") else role for role in found if marks[role].any()}
    if len(sides) != 1 or len(found) == 1:
        return found
    return {role: Distinct(one.values.set(marks[role], None), one.codes) for role, one in found.items()}


def stray_label_notes(trials: pl.DataFrame) -> list[str]:
    roles = [role for role in ("advice", "initial", "final", "truth") if isinstance(trials.schema.get(role), pl.Enum)]
    if len(roles) < 2 or len(cells.categories(trials[roles[0]])) < 3:
        return []
    used = {role: set(trials[role].drop_nulls().unique().to_list()) for role in roles}
    others = {role: set().union(*(used[other] for other in roles if other != role)) for role in roles}
    return [
        f"Only {role} has {listing(sorted(used[role] - others[role]))}, which counts as a label. Blank it if "
        "it means no answer."
        for role in roles
        if used[role] - others[role] and len(others[role]) == 2
    ]


def settle_decision(values: dict[str, pl.Series], columns: dict[str, Column]) -> None:
    """Fill `accepted` from `final`, and `final` from `accepted` where that tells it."""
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
    elif accepted is not None and final is not None:
        values["final"] = final.fill_null(pl.select(pl.when(accepted).then(advice)).to_series())
