"""`features`: acoustic features for a table of clips, or for recordings."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import polars as pl

from advisee.advisors.audio import AUDIO_SUFFIXES
from advisee.advisors.speech import FEATURES, PitchRange, measure_file
from advisee.runtime.errors import InputError, count, import_extra, listing
from advisee.runtime.parallel import parallel_map
from advisee.runtime.writing import PathLike, check_target
from advisee.tables import cells
from advisee.tables.reading import Source, header_key, read_table
from advisee.tables.result import Rows, frame
from advisee.tables.saving import save_table

_BYTES_PER_PROCESS = 15_000_000
"""Praat has threads of its own, so another process pays for its start only with about this much audio."""


def _recordings(sources: Sequence[PathLike]) -> list[Path]:
    paths: list[Path] = []
    for path in map(Path, sources):
        paths += (
            sorted(file for file in path.rglob("*") if file.suffix.lower() in AUDIO_SUFFIXES)
            if path.is_dir()
            else [path]
        )
    if not paths:
        raise InputError(f"There are no recordings in {listing(sources)}.")
    return paths


def _clips(clips: Source, column: str) -> tuple[pl.DataFrame, list[Path | None], Path]:
    """The rows, each one's recording, and the folder that the table's paths start from."""
    sources = list(clips) if isinstance(clips, list | tuple) else [clips]
    first = Path(sources[0]) if sources and isinstance(sources[0], str | os.PathLike) else None
    if len(sources) != 1 or (first and (first.is_dir() or first.suffix.lower() in AUDIO_SUFFIXES)):
        paths = _recordings(sources)
        names = [path.stem for path in paths]
        names = names if len(set(names)) == len(names) else [path.as_posix() for path in paths]
        return pl.DataFrame({"item": names, "file": [path.as_posix() for path in paths]}), list(paths), Path()
    table = read_table(sources[0], [column, "item"])
    if (header := table.find(column)) is None:
        raise InputError(
            f"{table.name} has no column {column}. Name the one that has the recordings with --column. It has "
            f"{listing(table.headers, 30)}."
        )
    home, filled = table.path.parent if table.path else Path(), table.filled()
    files = cells.text(cells.Column.of(table, header)).filter(filled).str.replace_all("\\", "/", literal=True)
    return table.typed().filter(filled), [None if name is None else home / name for name in files], home


def features(
    clips: Source,
    out: PathLike | None = None,
    *,
    column: str = "file",
    pitch_floor: float = 75,
    pitch_ceiling: float = 600,
) -> Rows:
    """Pause, loudness, f0, zcr, jitter, shimmer and voicing, for a table of clips, recordings or folders.

    A measure that a clip lacks is blank, with the reason in `feature_note`.
    """
    for module in ("av", "parselmouth"):
        import_extra(module, "speech")
    rows, paths, home = _clips(clips, column)
    files, pitch = list(dict.fromkeys(path for path in paths if path)), PitchRange(pitch_floor, pitch_ceiling)
    inputs = [*files, *(clips if isinstance(clips, list | tuple) else [clips])]
    if out is not None:
        check_target(Path(out), inputs)
    size = sum(path.stat().st_size for path in files if path.is_file())
    jobs = max(1, min(size // _BYTES_PER_PROCESS, os.cpu_count() or 1))
    found = dict(
        zip(
            files,
            parallel_map(
                partial(measure_file, pitch=pitch), [path.absolute() for path in files], "Measuring speech", jobs
            ),
            strict=True,
        )
    )
    measured = frame(
        (found[path] if path else {"note": "no file is named"} for path in paths),
        **dict.fromkeys(FEATURES, float),
        note=str,
    )
    problems = [f"{path}: {row['note']}" for path, row in found.items() if row["note"]]
    if all("unreadable" in (row["note"] or "") for row in found.values()):
        raise InputError("No recording could be read. " + "\n".join(problems[:5]))
    added = measured.rename({"note": "feature_note"})
    if out is None or Path(out).absolute().parent != home.absolute():
        # The table's own paths start from its old folder.
        start = Path(out).absolute().parent if out is not None else Path.cwd()
        added = added.with_columns(
            file_path=pl.Series(
                [path and Path(os.path.relpath(path, start)).as_posix() for path in paths], dtype=pl.String
            )
        )
    table = rows.drop(name for name in rows.columns if header_key(name) in added.columns).hstack(added)
    if out is not None:
        save_table(table, out, inputs)
    notes = [f"Measured {count(len(files), 'recording')}, of which {len(problems):,} lack a measure.", *problems[:50]]
    return Rows(table, notes + [f"feature_note has the other {len(problems) - 50:,}."] * (len(problems) > 50))
