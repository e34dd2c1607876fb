"""What the commands share: options, and the printing of a result."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from advisee.runtime.errors import InputError
from advisee.runtime.parallel import workers

LogFile = Annotated[Path, Argument(metavar="LOG", help="A trial log: CSV, TSV, xlsx, Parquet or JSON Lines.")]
Folder = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 2, metavar="N", help="The same input and seed give the same output.")]
Pilot = Annotated[Path | None, Option(metavar="LOG", help="Unaided answers, from which to learn own judgment.")]


def repeatable(metavar: str, explanation: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=explanation + " Repeatable.")


_READING = {
    "map": Annotated[list[str] | None, repeatable("COLUMN=THEIRS", "Your file's name for a column.", "--map")],
    "kind": Annotated[str | None, Option(metavar="choices|ratings", help="What the answers are, where that is unclear.")],
    "scale": Annotated[list[str] | None, repeatable("COLUMN=LOW-HIGH", "The ends of a confidence that is a rating.")],
    "probability_of": Annotated[list[str] | None, repeatable("COLUMN=LABEL", "A confidence that is really P(LABEL).")],
    "sheet": Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")],
}
_PARALLEL = {
    "jobs": Annotated[int | None, Option(metavar="N", help="Local processes to use; -1 is every core.")],
    "cluster": Annotated[str | None, Option(metavar="ADDRESS", help="A running Dask scheduler to use instead.")],
}
_JSON = Annotated[bool, Option("--json", help="Print the rows as JSON, and nothing else on stdout.")]


def pairs(options: list[str] | None, flag: str) -> dict[str, str]:
    """`A=B` options as a dictionary."""
    found: dict[str, str] = {}
    for option in options or []:
        name, equals, value = (part.strip() for part in option.partition("="))
        if not (name and equals and value):
            raise InputError(f"{flag} {option}: write it as NAME=VALUE.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} twice, as {found[name]} and as {value}.")
    return found


def numbers(options: list[str] | None, flag: str) -> dict[str, float]:
    named = pairs(options, flag)
    try:
        return {name: float(value) for name, value in named.items()}
    except ValueError as error:
        raise InputError(f"{flag} takes numbers, as in pull=2.5 ({error}).") from error


def words(option: str | None) -> list[str]:
    """A comma-separated option as a list."""
    return [word.strip() for word in (option or "").split(",") if word.strip()]


def command(app: Typer, parallel: bool = False) -> Callable[[Callable[..., Any]], None]:
    """Register a function that returns a result. It gains --json, and the reading options if it takes `**reading`."""

    def register(function: Callable[..., Any]) -> None:
        own = dict(inspect.signature(function).parameters)
        shared = (_READING if own.pop("reading", None) else {}) | (_PARALLEL if parallel else {})

        @functools.wraps(function)
        def run(json: bool, jobs: int | None = None, cluster: str | None = None, **options: Any) -> None:
            for name in {"map", "scale", "probability_of"} & set(shared):
                options[name] = pairs(options[name], "--" + name.replace("_", "-"))
            with workers(jobs, cluster):
                result = function(**options)
            if json:
                print(*result.notes, sep="\n", file=sys.stderr)
            print(result.to_json() if json else result)

        keyword = inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(name, keyword, default=None, annotation=kind) for name, kind in shared.items()]
        added.append(inspect.Parameter("json", keyword, default=False, annotation=_JSON))
        run.__signature__ = inspect.Signature([*own.values(), *added])  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in (*own.values(), *added)}
        app.command()(run)

    return register
