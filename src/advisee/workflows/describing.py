"""`measures`: how much people relied, and how well it went."""

from typing import Unpack

from advisee.reliance.summary import group_measures, person_measures
from advisee.runtime.errors import InputError
from advisee.tables.checking import check_log
from advisee.tables.log import Reading
from advisee.tables.reading import Source
from advisee.tables.result import Result


def measures(log: Source, *, per: str = "group", seed: int = 0, **reading: Unpack[Reading]) -> Result:
    """Measures of reliance and accuracy with 95% intervals, overall and by condition, or `per="person"`."""
    if per not in ("group", "condition", "person"):
        raise InputError(f"--per is {per}, but it must be group or person.")
    checked = check_log(log, reading)
    return person_measures(checked, seed) if per == "person" else group_measures(checked, seed)
