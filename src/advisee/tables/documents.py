"""Versioned JSON that Advisee stores for users."""

import json
from pathlib import Path
from typing import Any, TypeVar

from advisee.runtime.errors import InputError
from advisee.runtime.writing import PathLike
from advisee.tables.reading import read_text

T = TypeVar("T")
MAX_DOCUMENT_BYTES = 100_000_000


def dump_document(kind: str, version: int, content: Any) -> str:
    from pydantic_core import to_jsonable_python

    return json.dumps({"format": kind, "version": version, **to_jsonable_python(content)}, allow_nan=False) + "\n"


def load_document(path: PathLike, kind: str, version: int, shape: type[T]) -> T:
    """Check a file into `shape`. Nothing in it is ever run."""
    from pydantic import TypeAdapter, ValidationError
    from pydantic_core import from_json

    file = Path(path)
    if not file.is_file():
        raise InputError(f"{file}: there is no such file.")
    try:
        content = from_json(read_text(file, MAX_DOCUMENT_BYTES), allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"{file.name} is not a saved {kind} file: {error}") from error
    if not isinstance(content, dict) or content.get("format") != kind:
        raise InputError(f'{file.name} is not a saved {kind} file: it lacks "format": "{kind}".')
    if content.get("version") != version:
        raise InputError(
            f"{file.name} has format version {str(content.get('version'))[:20]}, and this Advisee reads version "
            f"{version}. Upgrade Advisee to open it."
        )
    try:
        return TypeAdapter(shape).validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{file.name} is damaged at {'.'.join(map(str, first['loc'])) or 'its top'}: {first['msg']}."
        ) from error
