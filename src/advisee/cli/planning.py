"""Commands for planning a study or a product."""

from typing import Any

from advisee.cli.options import SEED, command, flag, option, out, pairs, split_pairs, split_words


def _conditions(context: Any, parameter: Any, texts: list[str]) -> dict[str, dict[str, float]] | None:
    parts = (text.partition(":") for text in texts)
    return {name.strip(): split_pairs(split_words(values), "--condition", float) for name, _, values in parts} or None


POPULATION = [
    option("--model", "NAME|FILE", "A model's name (by default anb-cpt-logit-adj), or one that fit saved."),
    pairs("--set parameters", "PARAMETER=VALUE", "A value for everyone.", float),
    option(
        "--condition conditions",
        "NAME[:PARAMETER=VALUE,...]",
        "A condition, and what differs in it. Repeatable.",
        multiple=True,
        callback=_conditions,
    ),
    option("--spread", "SD", "How much people differ (0.4); 0 makes them alike.", type=float),
]

COMMANDS = [
    command(
        "simulate",
        "Draw a simulated trial log from a model.",
        out("FILE", "Save the log."),
        option("--people", "N", "People in all (100).", type=int),
        option("--trials", "N", "Trials for each (40).", type=int),
        option("--items", "FILE", "An item table. Without one, loans are generated."),
        *POPULATION,
        flag("--feedback", "People see the truth after each trial."),
        SEED,
    ),
]
