"""Commands for planning a study or a product."""

from typing import Any

import click
from click import Argument

from advisee.cli.options import (
    LOG,
    PARALLEL,
    READING,
    SEED,
    command,
    flag,
    option,
    out,
    pairs,
    split_pairs,
    split_words,
    words,
)


def _conditions(context: Any, parameter: Any, texts: list[str]) -> dict[str, dict[str, float]] | None:
    named = split_pairs(
        [f"{name}={values or ','}" for name, _, values in (text.partition(":") for text in texts)], "--condition"
    )
    return {name: split_pairs(split_words(values), "--condition", float) for name, values in named.items()} or None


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
    command(
        "power",
        "Find how many people and trials a study needs.",
        Argument(["log"], required=False, metavar="[PILOT]"),
        out("DIR", "A folder for a report with the plot."),
        option("--effect", "X", "The difference between two conditions. Five points of a share is 0.05.", type=float),
        option("--trait-effect", "X", "The change per standard deviation of a trait.", type=float),
        words("--people", "N,N", "People in all. By default, a range around what is needed.", click.INT),
        words("--trials", "N,N", "Trials for each (20,40,80).", click.INT),
        flag("--within", "Each person spends half their trials in each condition."),
        option("--measure", "reliance|accuracy", "The pilot's outcome (reliance)."),
        option("--baseline", "X", "The share in the reference condition (0.5).", type=float),
        option("--spread", "SD", "The standard deviation between people (0.2).", type=float),
        option("--noise", "SD", "The one within a person, for an outcome that is not a share.", type=float),
        option("--share", "X", "The share of trials that count, such as disagreements (1).", type=float),
        option("--runs", "N", "Simulated studies for each design (500).", type=int),
        *READING,
        *PARALLEL,
        SEED,
    ),
    command(
        "route",
        "Learn which cases should go to the AI, a person or both.",
        LOG,
        out("DIR", "A folder for a report with the plot."),
        option("--cap", "X", "The largest share of cases that may be automated (1).", type=float),
        option(
            "--penalty", "X", "The loss for a wrong answer, where a right one earns 1 (the log's, or 1).", type=float
        ),
        pairs("--miss", "LABEL=X", "The loss for a wrong answer when this label is right.", float),
        option("--cost", "X", "The cost of a person's time on a case (0).", type=float),
        *READING,
        *PARALLEL,
        SEED,
    ),
]
