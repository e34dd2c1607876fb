"""The item table: the cases of a study, each with its advice."""

from contextlib import suppress
from dataclasses import dataclass
from math import inf

import polars as pl

from advisee.runtime.errors import InputError, listing
from advisee.tables import cells, confidence
from advisee.tables.answers import Kind, judge_kind, read_choices
from advisee.tables.cells import Column
from advisee.tables.reading import Source, header_key, read_table

_NAMES = ("item", "advice", "advice_confidence", "truth", "intercept", "file", "text", "subset", "simulated")


@dataclass(frozen=True)
class Items:
    """Ids and labels are plain text here. Columns that an item table does not know are left behind."""

    table: pl.DataFrame
    kind: Kind
    labels: list[str]
    name: str


def read_items(source: Source, kind: Kind | None = None, as_written: bool = False) -> Items:
    """With `as_written`, `item_*` cells stay the text that they are, to be shown to people, beside `number_*`."""
    table = read_table(source, _NAMES)
    roles = {header_key(header): header for header in table.headers}
    columns = {
        role: Column.of(table, header)
        for role, header in roles.items()
        if role in _NAMES or role.startswith(("item_", "contribution_"))
    }
    if "item" not in columns:
        raise InputError(
            f"{table.name} has no item column, which names each case. It has {listing(table.headers, 30)}."
        )
    filled, values = table.filled(), {"item": cells.text(columns["item"])}
    columns["item"].refuse(filled & values["item"].is_null(), "but each item needs a name.")
    columns["item"].refuse(
        filled & ~values["item"].is_first_distinct(), "which an earlier row has too. Give each item one row."
    )
    answers: dict[str, Column] = {role: columns[role] for role in ("advice", "truth") if role in columns}
    found = {role: column.distinct() for role, column in answers.items()}
    kind = kind or judge_kind(answers, found, "ratings")
    values |= (
        read_choices(answers, found)
        if kind == "choices"
        else {role: cells.numbers(one) for role, one in answers.items()}
    )
    labels = cells.categories(values[next(iter(answers))]).to_list() if answers and kind == "choices" else []
    for role, column in columns.items():
        if role == "advice_confidence":
            values[role] = confidence.probabilities(column, role)[0]
            if labels and "advice" in values:
                confidence.in_own_answer(column, role, values[role], values["advice"], None)
        elif role == "intercept" or role.startswith("contribution_"):
            values[role] = cells.numbers(column)
        elif role == "simulated":
            values[role] = cells.flags(column)
        elif role not in values:
            if as_written and role.startswith("item_"):
                with suppress(InputError):
                    values["number_" + role.removeprefix("item_")] = cells.try_numbers(column)[0].replace(
                        [inf, -inf], None
                    )
            values[role] = (
                cells.numbers_or_labels(column) if role.startswith("item_") and not as_written else cells.text(column)
            )
    items = pl.DataFrame(values).filter(filled).with_columns(pl.selectors.enum().cast(pl.String))
    return Items(
        items.select(name for name in items.columns if items[name].count() or name == "item"), kind, labels, table.name
    )
