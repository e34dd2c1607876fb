"""Leaving people out, only when asked."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from advisee.reliance.ratings import consistency
from advisee.runtime.errors import InputError, count, listing
from advisee.tables.log import Log


def exclude_people(
    log: Log, listed: Iterable[str] | str = (), max_inconsistency: float | None = None, show_ids: bool = False
) -> Log:
    """The log without these people, and with a record of who left and why."""
    names = list(dict.fromkeys([listed] if isinstance(listed, str) else map(str, listed)))
    if names and (unknown := set(names) - set(log.trials["person"].unique())):
        raise InputError(f"--exclude: {log.name} has no person {listing(sorted(unknown))}.")
    reasons = {"by request": names}
    if max_inconsistency is not None:
        log.require("ratings", "--max-inconsistency")
        if (repeats := consistency(log)).is_empty():
            raise InputError(f"--max-inconsistency: nobody in {log.name} rated an item twice.")
        over = repeats.filter(pl.col("consistency") > max_inconsistency)["person"].to_list()
        reasons[f"for repeated ratings that differ by more than {max_inconsistency:g}"] = [
            name for name in over if name not in names
        ]
    for reason, people in reasons.items():
        if people:
            who = count(len(people), "person", "people") + (f" ({listing(people, 50)})" if show_ids else "")
            log = log.without(pl.col("person").cast(pl.String).is_in(people), f"of {who} excluded {reason}")
        elif reason != "by request":
            log = replace(log, notes=(*log.notes, f"Nobody was excluded {reason}."))
    return log
