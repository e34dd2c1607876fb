"""Commands that run a study."""

from click import Argument

from advisee.cli.options import SEED, command, flag, option, out
from advisee.cli.planning import POPULATION

FOLDER = Argument(["folder"], metavar="DIR")
DATABASE = option(
    "--database",
    "URL",
    "A PostgreSQL address, in place of the folder's SQLite file.",
    envvar="ADVISEE_DATABASE",
    show_envvar=True,
)

COMMANDS = [
    command(
        "new",
        "Make a study folder from a template.",
        Argument(["template"], metavar="loan|speech|blank"),
        FOLDER,
        option("--items", "DIR|FILE", "An advisor's folder or an item table, in place of simulated items."),
    ),
    command("check", "List a study's faults, each with its place.", FOLDER),
    command(
        "serve",
        "Serve a study to participants.",
        FOLDER,
        option("--port", "N", "The port (8000); 0 takes any free one.", type=int),
        option("--host", "ADDRESS", "The address to listen on (127.0.0.1: this machine only)."),
        DATABASE,
        option("--workers", "N", "Server processes (1).", type=int),
        rows=False,
    ),
    command(
        "bots",
        "Play a served study with simulated participants.",
        Argument(["url"]),
        option("--study", "DIR", "The study's folder.", required=True),
        option("--people", "N", "How many (10).", type=int),
        *POPULATION,
        flag("--pilot", "Play the pilot, and not the main study."),
        option("--parallel", "N", "How many play at once (16).", type=int),
        option("--think", "SECONDS", "A pause before each answer (0).", type=float),
        SEED,
    ),
    command(
        "export",
        "Write a study's trial log, people and bonuses.",
        FOLDER,
        out("OUT", "The folder for trials.csv, people.csv and bonuses.csv.", required=True),
        flag("--include-tests", "Keep bots and previews."),
        flag("--include-unfinished", "Keep the trials of people who failed checks or did not finish."),
        DATABASE,
    ),
]
