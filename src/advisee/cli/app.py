"""The `advisee` command."""

import click

import advisee
from advisee.cli import advisors, analysis, planning, studies


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


app = _InOrderOfUse(
    "advisee",
    commands=[*analysis.COMMANDS, *advisors.COMMANDS, *studies.COMMANDS, *planning.COMMANDS],
    help="Measure, explain and predict how people rely on AI advice.\n\nStart with: advisee analyze LOG -o DIR",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(advisee.__version__, message="advisee %(version)s")(app)
