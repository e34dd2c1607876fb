"""Raw cells as ids, numbers, flags and labels. Text is cleaned once for each distinct value."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from advisee.runtime.errors import InputError, count
from advisee.runtime.labels import MISSING, NUMBER, label_key
from advisee.tables.reading import Table

NO_NUMBER = ["none", ".", "-", "\u2013", "\u2014", "?"]
DECLINED = r"^(prefer not|rather not|declined?|unknown|no answer|missing|consent.revoked|data.expired|don.t know)"
TRUE = {"1", "y", "t", "accept", "accepted", "wahr", "vrai"}
FALSE = {"0", "n", "f", "reject", "rejected", "falsch", "faux"}
_REGIONS = ["EU", "EMEA", "APAC", "LATAM"]
"""Beside one of these, `NA` is North America and not a blank."""
_PADDING = " \t\n\r\x00\xa0\u200b\u3000\ufeff"


@dataclass(frozen=True)
class Column:
    """One column of a table, which can say where a fault lies. With `keeps_na`, `NA` is known to be a category."""

    table: Table
    name: str
    cells: pl.Series
    keeps_na: bool = False

    @classmethod
    def of(cls, table: Table, header: str) -> "Column":
        cells = table.column(header)
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
            raise InputError(f"{table.name}: column {header} holds lists or objects. Pass --ignore {header}.")
        if cells.dtype == pl.Duration:
            cells = cells.dt.total_microseconds() / 1e6
        if isinstance(cells.dtype, pl.Categorical | pl.Enum | pl.Null):
            cells = cells.cast(pl.String)
        return cls(table, header, cells.fill_nan(None) if cells.dtype.is_float() else cells)

    def refuse(self, wrong: pl.Series, problem: str) -> None:
        """Raise for the first row where `wrong` holds."""
        if wrong.any():
            index = wrong.arg_true()[0]
            raise self.table.fault(index, f"{self.name} is {str(self.cells[index])[:60]}, {problem}")

    def distinct(self) -> "Distinct":
        raw = self.cells.drop_nulls().unique().sort()
        if raw.dtype == pl.String:
            codes = self.cells.cast(pl.Enum(raw)).to_physical()
        elif raw.dtype in (pl.Int64, pl.Int32) and len(raw) and raw[-1] - raw[0] < len(self.cells):
            # Whole numbers that lie close together need no hashing.
            codes = (
                pl.zeros(raw[-1] - raw[0] + 1, pl.UInt32, eager=True)
                .scatter(raw - raw[0], np.arange(len(raw)))
                .gather(self.cells - raw[0])
            )
        else:
            codes = self.cells.replace_strict(raw, np.arange(len(raw)), default=None, return_dtype=pl.UInt32)
        text = raw.cast(pl.String).str.strip_chars(_PADDING).str.normalize("NFC").str.replace(r"^'([=+\-@])", "$1")
        if raw.dtype.is_float():
            text = text.str.strip_suffix(".0")
        blank = text.str.to_lowercase().is_in(MISSING)
        if (text == "NA").any() and (self.keeps_na or text.is_in(_REGIONS).any()):
            blank &= text != "NA"
        return Distinct(text.set(blank, None), codes)


@dataclass(frozen=True)
class Distinct:
    """A column's distinct values as tidy text, and which of them each row holds."""

    values: pl.Series
    codes: pl.Series

    def spread(self, parsed: pl.Series) -> pl.Series:
        """From one result per distinct value to one per row."""
        return parsed.gather(self.codes)

    def counts(self) -> Counter[str]:
        totals: Counter[str] = Counter()
        tally = np.bincount(self.codes.drop_nulls().to_numpy(), minlength=len(self.values))
        for value, number in zip(self.values, tally.tolist(), strict=True):
            if value is not None:
                totals[value] += number
        return totals


def cure(column: Column) -> str:
    name = column.name if column.name.isidentifier() else f'"{column.name}"'
    return f"Correct the cell or leave it blank, or do without the column: --ignore {name}"


def categories(values: pl.Series) -> pl.Series:
    """Every value that a column of ids or labels can take, in the order of its codes."""
    assert isinstance(values.dtype, pl.Enum)
    return values.dtype.categories


def ids(column: Column) -> pl.Series:
    """Text, kept as it is spelled: `007` is not `7`. The codes of the result follow the sorted ids."""
    found = column.distinct()
    return found.spread(found.values.cast(pl.Enum(found.values.drop_nulls().unique().sort())))


def text(column: Column) -> pl.Series:
    found = column.distinct()
    return found.spread(found.values)


def try_numbers(column: Column) -> tuple[pl.Series, pl.Series]:
    """The numbers in a column, and which rows hold something else. A percent sign is passed over."""
    cells = column.cells
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64)
        return values, values.is_infinite().fill_null(False)
    if cells.dtype == pl.String and not column.table.decimal_comma:
        values = cells.cast(pl.Float64, strict=False)
        if values.is_finite().sum() == cells.count():
            return values, values.is_infinite().fill_null(False)
    found = column.distinct()
    words = found.values.str.normalize("NFKC").str.replace_all("\u2212", "-")
    lower = words.str.to_lowercase()
    words = words.set((lower.is_in(NO_NUMBER) | lower.str.contains(DECLINED)).fill_null(False), None)
    words = words.str.replace_all(r"^[$€£¥]\s*|\s*[%$€£¥]$", "").str.replace_all(r"(\d)[ '](\d{3})", "$1$2")
    parsed = _with_points(column, found, words).cast(pl.Float64, strict=False)
    stray = words.is_not_null() & ~parsed.is_finite().fill_null(False)
    return found.spread(parsed), found.spread(stray).fill_null(False)


def _with_points(column: Column, found: Distinct, words: pl.Series) -> pl.Series:
    """Settle, for the whole column, whether commas mark decimals or thousands."""
    by_commas = words.str.contains(r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$").fill_null(False)
    by_points = words.str.contains(r"^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$").fill_null(False)
    unclear = words.str.contains(r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$").fill_null(False)
    comma, point = (words.str.contains(rf"^[+-]?\d*{mark}\d+([eE][+-]?\d+)?$") & ~unclear for mark in (",", r"\."))
    comma_decimals, point_decimals = (comma | by_points & ~unclear).any(), (point | by_commas & ~unclear).any()
    if comma_decimals == point_decimals:
        doubt = unclear & (by_points if column.table.decimal_comma and not comma_decimals else by_commas)
        column.refuse(
            found.spread(doubt),
            "which could hold a decimal mark or a thousands mark. Save the numbers without thousands marks, "
            "and with a decimal point in a comma-separated file.",
        )
    thousands = by_points if comma_decimals and not point_decimals else by_commas & point_decimals
    mark = "." if comma_decimals and not point_decimals else ","
    return words.str.replace_all(mark, "", literal=True).zip_with(thousands, words).str.replace(",", ".", literal=True)


def numbers(column: Column) -> pl.Series:
    values, stray = try_numbers(column)
    column.refuse(stray, f"which is not a number. {cure(column)}")
    return values


def flags(column: Column) -> pl.Series:
    if column.cells.dtype == pl.Boolean:
        return column.cells
    found = column.distinct()
    meaning = dict.fromkeys(TRUE, True) | dict.fromkeys(FALSE, False)
    parsed = pl.Series(
        [None if value is None else meaning.get(label_key(value)) for value in found.values], dtype=pl.Boolean
    )
    column.refuse(
        found.spread(parsed.is_null() & found.values.is_not_null()),
        f"but it must be yes or no (or 1 or 0). {cure(column)}",
    )
    return found.spread(parsed)


def labels(columns: list[Distinct], keyed: Callable[[str], str] = label_key) -> list[pl.Series]:
    """The columns on one shared, sorted set of labels. Each label takes its most common spelling."""
    keys = {spelling: keyed(spelling) for column in columns for spelling in column.values.drop_nulls()}
    if (
        len(set(keys.values())) > 2
        and set(keys.values()) <= {"1", "y", "t", "0", "n", "f"}
        and {"0", "1"} <= set(keys.values())
    ):
        keys = {spelling: "1" if key in TRUE else "0" for spelling, key in keys.items()}
    respelled = len(set(keys.values())) < len(keys)
    spellings: Counter[str] = sum((column.counts() for column in columns if respelled), Counter())
    shown: dict[str, str] = {}
    for spelling in sorted(keys, key=lambda spelling: (-spellings[spelling], spelling)):
        shown.setdefault(keys[spelling], spelling.removesuffix(".0") if NUMBER.fullmatch(spelling) else spelling)
    order = sorted(shown, key=lambda key: (0, float(key), "") if NUMBER.fullmatch(key) else (1, 0.0, key))
    dtype = pl.Enum([shown[key] for key in order])
    return [
        column.spread(
            pl.Series([None if value is None else shown[keys[value]] for value in column.values], dtype=dtype)
        )
        for column in columns
    ]


def _holds_codes(column: Column) -> bool:
    """Runs of four or more digits, of one length and some with a leading zero, are names like postcodes."""
    if column.cells.dtype != pl.String or not column.cells.str.contains(r"^0\d{2,}[1-9]0*$").any():
        return False
    return column.distinct().values.drop_nulls().str.len_chars().n_unique() == 1


def blanked_category(column: Column, values: pl.Series) -> list[str]:
    """A note where `NA` was read as a blank among categories, of which it could be one."""
    if not isinstance(values.dtype, pl.Enum) or column.cells.dtype != pl.String or "NA" in categories(values):
        return []
    rows = int((column.cells == "NA").sum())
    note = f"{column.name} is NA in {count(rows, 'row')}, which counts as blank. Spell it out if it is a category."
    return [note] * bool(rows)


def numbers_or_labels(column: Column) -> pl.Series:
    """A column of unknown type. A few words among numbers are typing slips, not a reason to make it categories."""
    if column.cells.dtype != pl.Boolean and not _holds_codes(column):
        values, stray = try_numbers(column)
        if 9 * stray.sum() <= values.count() and (values.count() or not stray.any()):
            column.refuse(stray, f"but the other rows hold numbers. {cure(column)}")
            return values
    return labels([column.distinct()])[0]
