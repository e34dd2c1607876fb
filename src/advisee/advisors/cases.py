"""A table of cases, checked into a target, features and groups."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from advisee.numerics.arrays import Floats, Ints, codes_of, floats, renumber
from advisee.numerics.ranks import auc, spearman
from advisee.runtime.errors import InputError, count, did_you_mean, listing
from advisee.tables import cells
from advisee.tables.answers import Kind, judge_kind, read_choices, read_kind
from advisee.tables.cells import Column
from advisee.tables.reading import Source, Table, header_key, read_table

MIN_CASES, MAX_LABELS, MAX_CATEGORIES = 20, 20, 100
GIVEAWAY = {"ratings": 0.75, "choices": 0.95}
"""Spearman's rho, or the AUC, at which one column alone is taken to give the target away."""
_ID = re.compile(r"(.*_)?(id|uuid|guid)|item|case|index|row|unnamed.*")
_NOT_FEATURES = ("text", "file", "file_path", "feature_note", "simulated")


@dataclass(frozen=True)
class Cases:
    """`y` holds ratings, or codes into `labels`. `rows` are the cases' places in `source`."""

    source: Table
    rows: pl.Series
    items: pl.Series
    kind: Kind
    labels: list[str]
    y: Floats
    features: pl.DataFrame
    groups: Ints
    grouped: bool
    notes: list[str]

    def column(self, name: str) -> Column:
        return Column.of(self.source, find_header(self.source, name))

    def values(self, name: str) -> pl.Series:
        return cells.numbers_or_labels(self.column(name)).gather(self.rows)

    def files(self) -> list[Path | None]:
        header = self.source.find("file_path") or self.source.find("file")
        home = self.source.path.parent if self.source.path else Path()
        names = cells.text(self.column(header)).gather(self.rows).to_list() if header else []
        return [None if name is None else home / name.replace("\\", "/") for name in names]


def find_header(table: Table, name: str) -> str:
    if (header := table.find(name)) is None:
        raise InputError(
            f"{table.name} has no column {name}.{did_you_mean(name, table.headers)} It has "
            f"{listing(table.headers, 30)}."
        )
    return header


def read_cases(
    source: Source,
    target: str,
    *,
    group: str | None = None,
    features: Sequence[str] | None = None,
    reserved: Sequence[str] = (),
    ignore: Sequence[str] = (),
    kind: str | None = None,
    sheet: str | None = None,
) -> Cases:
    """Without `features`, every column is one but ids, free text, `group` and the `reserved` ones."""
    table = read_table(source, [target, group or "item", *(features or ())], sheet)
    column = Column.of(table, find_header(table, target))
    answers, found = {"final": column}, {"final": column.distinct()}
    known = read_kind(kind) if kind else judge_kind(answers, found, "ratings")
    y = read_choices(answers, found)["final"] if known == "choices" else cells.numbers(column)
    labels, rows = cells.categories(y).to_list() if known == "choices" else [], y.is_not_null().arg_true()
    if len(rows) < MIN_CASES or not 2 <= y.drop_nulls().n_unique() <= (MAX_LABELS if labels else len(rows)):
        raise InputError(
            f"{table.name} needs {MIN_CASES} or more cases, and {column.name} needs ratings that vary or 2 to "
            f"{MAX_LABELS} labels."
        )
    blank = int(table.filled().sum()) - len(rows)
    notes = [f"Left out: {count(blank, 'row')} with no {column.name}."] * bool(blank)
    y_values = codes_of(y.gather(rows)).astype(int) if labels else floats(y.gather(rows))
    if labels and (rarest := np.bincount(y_values)).min() < 5:
        raise InputError(
            f"{table.name}: {column.name} is {labels[rarest.argmin()]} in fewer than five cases. "
            "Correct or remove them."
        )
    apart = {find_header(table, name) for name in (target, *reserved, *ignore, *([group] if group else []))}
    items, groups = _items(table, rows, apart), _groups(table, rows, group)
    chosen = _features(table, rows, apart, features, notes)
    if group is None and (copies := _copies(chosen)) is not None:
        groups = copies
        notes.append(
            f"{count(len(rows) - int(copies.max()) - 1, 'row')} repeat another's features, and are held out "
            "together with it."
        )
    if features is None:
        _refuse_giveaways(chosen, y_values, known, column.name)
    return Cases(table, rows, items, known, labels, y_values, chosen, groups, bool(group), notes)


def _items(table: Table, rows: pl.Series, apart: set[str]) -> pl.Series:
    """The item column, or else an id that differs in every row, or else the row's number."""
    named = table.find("item")
    for header in (
        [named] if named else (one for one in table.headers if _ID.fullmatch(header_key(one)) and one not in apart)
    ):
        column = Column.of(table, header)
        ids = cells.text(column)
        faulty = (ids.is_null() | ~ids.is_first_distinct()) & pl.int_range(table.height, eager=True).is_in(
            rows.cast(pl.Int64).implode()
        )
        if named:
            column.refuse(faulty, "but each case needs a name of its own.")
        if not faulty.any():
            return ids.gather(rows)
    return (rows + table.first_row).cast(pl.String)


def _groups(table: Table, rows: pl.Series, group: str | None) -> Ints:
    if group is None:
        return np.arange(len(rows))
    column = Column.of(table, find_header(table, group))
    ids = cells.ids(column)
    column.refuse(
        pl.repeat(False, table.height, eager=True).scatter(rows, True) & ids.is_null(), "but each case needs a group."
    )
    codes, size = renumber(codes_of(ids.gather(rows)), len(cells.categories(ids)))
    if size < 3:
        raise InputError(
            f"{table.name}: {column.name} has {count(size, 'group')}. Holding groups out needs three or more."
        )
    return codes


def _copies(features: pl.DataFrame) -> Ints | None:
    """Groups of rows that are the same case again. Where features are coarse, equal rows are chance and not copies."""
    if not features.width:
        return None
    codes = codes_of(features.select(pl.struct(pl.all()).rank("dense")).to_series()).astype(int) - 1
    distinct, room = int(codes.max()) + 1, sum(np.log(column.n_unique()) for column in features)
    return codes if MIN_CASES <= distinct < len(codes) and room > np.log(100.0 * len(codes)) else None


def _features(
    table: Table, rows: pl.Series, apart: set[str], wanted: Sequence[str] | None, notes: list[str]
) -> pl.DataFrame:
    columns: dict[str, pl.Series] = {}
    passed: list[str] = []
    for header in table.headers if wanted is None else dict.fromkeys(find_header(table, name) for name in wanted):
        key = header_key(header)
        if header in apart or key in _NOT_FEATURES or _ID.fullmatch(key) or re.search(r"[a-z](Id|ID)$", header):
            if wanted is not None:
                raise InputError(f"--features: {header} is the target, the group or an id, and cannot be a feature.")
            passed += [header] * (header not in apart and key not in ("item", *_NOT_FEATURES))
            continue
        values = cells.numbers_or_labels(Column.of(table, header)).gather(rows)
        notes += cells.blanked_category(Column.of(table, header), values)
        distinct = values.drop_nulls().n_unique()
        if values.dtype.is_numeric():
            steps = values.sort().diff().drop_nulls()
            unusable = wanted is None and distinct == len(rows) and (steps == 1).all()
        else:
            unusable = distinct > (MAX_CATEGORIES if wanted else min(MAX_CATEGORIES, len(rows) / 2))
        if unusable and wanted:
            raise InputError(f"--features: {header} has {distinct:,} categories, over the limit of {MAX_CATEGORIES}.")
        if unusable or not distinct:
            passed.append(header)
        elif columns.setdefault(key.removeprefix("item_"), values) is not values:
            raise InputError(f"{table.name} has two columns that stand for {key}. Rename one.")
    notes += [f"Not used as features, being ids, free text or empty: {listing(passed, 20)}."] * bool(passed)
    return pl.DataFrame(columns)


def _alone(values: pl.Series, y: Floats, kind: Kind) -> float:
    """How well one column ranks the target. Its categories or bins are scored by the target in the other half of
    the rows.
    """
    targets = np.eye(int(y.max()) + 1)[y] if kind == "choices" else y[:, None]
    bins = int(np.clip(len(y) / 20, 2, 30))
    coarse = (
        (values.rank() * bins / (len(y) + 1)).floor()
        if values.dtype.is_numeric() and values.n_unique() > bins
        else values
    )
    codes = codes_of(coarse.rank("dense").fill_null(0))
    half, guess = np.random.default_rng(0).integers(2, size=len(y)), np.empty(targets.shape)
    for side in (half == 0, half == 1):
        sizes = np.bincount(codes[~side], minlength=codes.max() + 1) + 1
        guess[side] = np.column_stack(
            [(np.bincount(codes[~side], one[~side], len(sizes)) + one.mean()) / sizes for one in targets.T]
        )[codes[side]]
    ones = np.ones(len(y))
    scores = [auc(np.log(guess), y)(ones) if kind == "choices" else spearman(guess[:, 0], y)(ones)]
    if values.dtype.is_numeric() and (kind == "ratings" or targets.shape[1] == 2) and values.count() > len(y) / 2:
        x, known = floats(values.drop_nulls().rank()) / len(y), values.is_not_null().to_numpy()
        rank = (
            auc(np.column_stack([-x, x]), y[known])(ones[known])
            if kind == "choices"
            else spearman(x, y[known])(ones[known])
        )
        scores.append(max(rank, 1 - rank if kind == "choices" else -rank))
    return float(np.nan_to_num(scores).max())


def _refuse_giveaways(features: pl.DataFrame, y: Floats, kind: Kind, target: str) -> None:
    scores = {column.name: _alone(column, y, kind) for column in features}
    if leaks := [f"{name} ({score:.2f})" for name, score in scores.items() if score >= GIVEAWAY[kind]]:
        fair = ",".join(name for name, score in scores.items() if score < GIVEAWAY[kind])
        raise InputError(
            f"These columns give {target} away, by their {'AUC' if kind == 'choices' else 'rank correlation'} "
            f"alone: {listing(leaks, 30)}. "
            f"List the columns to use, with any of those that are fair, as in --features {fair or 'A,B'}."
        )
