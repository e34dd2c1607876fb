"""The one error that users are meant to see, and help in wording it."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class InputError(ValueError):
    """Input that Advisee cannot use. The message says where, what and how to mend it."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the closest known word, or nothing."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else ""


def listing(words: Iterable[object], most: int = 8) -> str:
    """Words joined by commas, cut short when there are many."""
    shown = [str(word)[:60] for word in words]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most:,} more" if len(shown) > most else "")


def count(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that only an optional extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'This needs the {extra} extra. In a clone of Advisee, run: pip install ".[{extra}]" '
            f"(which installs advisee[{extra}])."
        ) from error


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31 - 1:
        raise InputError(f"The seed is {seed}, but it lies between 0 and 2,147,483,646.")
