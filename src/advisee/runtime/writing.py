"""Writes that appear whole or not at all, and never land on an input or a study's data."""

import filecmp
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from advisee.runtime.errors import InputError

PathLike = str | os.PathLike[str]
MANIFEST = ".advisee-files.json"


def check_target(path: Path, inputs: Iterable[object] = ()) -> None:
    """Refuse a file that must not be replaced. `inputs` may hold anything; only paths count."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name for the output.")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Choose another output.")
    if any(isinstance(one, str | os.PathLike) and Path(one).exists() and path.samefile(one) for one in inputs):
        raise InputError(f"{path} is an input of this run and would be overwritten. Choose another output.")
    if _belongs_to_a_study(path.resolve()):
        raise InputError(f"{path} belongs to a study and would be overwritten. Choose another output.")


def _belongs_to_a_study(file: Path) -> bool:
    """Its settings, database and secret, and once it has run, its items and any other file that its settings name."""
    home = next((folder for folder in file.parents if (folder / "study.toml").is_file()), None)
    if home is None:
        return False
    name = file.relative_to(home).as_posix()
    if name.startswith(("study.", ".secret")):
        return True
    named = re.search(rf"""["'](\./)?{re.escape(name)}["']""".encode(), (home / "study.toml").read_bytes())
    return (home / ".secret").exists() and bool(named or name.startswith(("items.", "explanations.")))


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A scratch folder on the same disk as `folder`, so that moving out of it is atomic."""
    nearest = next(parent for parent in (folder.absolute(), *folder.absolute().parents) if parent.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so nothing can be written inside it. Choose another output.")
    with tempfile.TemporaryDirectory(prefix=".advisee-", dir=nearest) as scratch:
        yield Path(scratch)


@contextmanager
def output_file(path: PathLike, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """A scratch path, which becomes `path` if the block ends well."""
    target = Path(path)
    check_target(target, inputs)
    with _staging(target.parent) as scratch:
        yield scratch / target.name
        target.parent.mkdir(parents=True, exist_ok=True)
        (scratch / target.name).replace(target)


@contextmanager
def output_folder(path: PathLike, job: str, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """A scratch folder, whose files move into `path` if the block ends well.

    Files that the same job wrote earlier, and did not write again, are removed. Other files stay, and one that
    stands in the way stops the run.
    """
    folder, inputs = Path(path), list(inputs)
    with _staging(folder) as scratch:
        yield scratch
        names = sorted(file.relative_to(scratch).as_posix() for file in scratch.rglob("*") if file.is_file())
        manifest = _read_manifest(folder)
        present = {file.relative_to(folder).as_posix() for file in folder.glob("*/*")} | {
            file.name for file in folder.glob("*")
        }
        stale = (set(manifest.get(job, [])) - set(names)) & present
        for other, theirs in manifest.items():
            if other != job and (clash := sorted(set(names) & set(theirs) & present)):
                raise InputError(
                    f"{folder / clash[0]} was written by advisee {other}, and would be lost. Choose another folder."
                )
        for name in [*names, *stale]:
            check_target(folder / name, inputs)
        for name in sorted(set(names) & present - set(manifest.get(job, []))):
            if not filecmp.cmp(scratch / name, folder / name, shallow=False):
                raise InputError(
                    f"{folder / name} was not written by advisee {job}, and would be lost. "
                    "Move it, or choose another folder."
                )
        (scratch / MANIFEST).write_text(json.dumps({**manifest, job: names}), encoding="utf-8")
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name in [MANIFEST, *names]:
            (scratch / name).replace(folder / name)
        for name in stale:
            (folder / name).unlink()


@contextmanager
def new_folder(path: PathLike) -> Iterator[Path]:
    """A scratch folder, whose content moves into `path` if the block ends well. Nothing may be there yet."""
    folder = Path(path)
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose a new folder, so that nothing is overwritten.")
    with _staging(folder) as scratch:
        yield scratch
        folder.mkdir(parents=True, exist_ok=True)
        for entry in list(scratch.iterdir()):
            entry.replace(folder / entry.name)


def _read_manifest(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / MANIFEST).read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}
