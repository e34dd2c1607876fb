"""The `advisee` command."""

from typing import Annotated

from typer import Exit, Option, Typer

import advisee
from advisee.cli import analysis, planning

app = Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for group in (analysis, planning):
    app.add_typer(group.app)


def _version(asked: bool) -> None:
    if asked:
        print(f"advisee {advisee.__version__}")
        raise Exit


@app.callback()
def advisee_command(version: Annotated[bool, Option("--version", callback=_version, help="Show the version.")] = False) -> None:
    """Measure, explain and predict how people rely on AI advice. Start with: advisee analyze LOG -o DIR"""
