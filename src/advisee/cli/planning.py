"""Commands for planning a study or a product."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

import advisee
from advisee.cli.options import Seed, command, numbers, repeatable, words

app = Typer()


@command(app)
def simulate(
    model: Annotated[str, Option(metavar="NAME|FILE", help="A model's name, or one that fit saved.")] = "anb-cpt-logit-adj",
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Save the log.")] = None,
    people: Annotated[int, Option(metavar="N", help="People in all.")] = 100,
    trials: Annotated[int, Option(metavar="N", help="Trials for each.")] = 40,
    items: Annotated[Path | None, Option(metavar="FILE", help="An item table. Without one, loans are generated.")] = None,
    parameters: Annotated[list[str] | None, repeatable("PARAMETER=VALUE", "A value for everyone.", "--set")] = None,
    condition: Annotated[list[str] | None, repeatable("NAME[:PARAMETER=VALUE,...]", "A condition, and what differs in it.")] = None,
    spread: Annotated[float, Option(metavar="SD", help="How much people differ; 0 makes them alike.")] = 0.4,
    feedback: Annotated[bool, Option("--feedback", help="People see the truth after each trial.")] = False,
    seed: Seed = 0,
) -> Any:
    """Draw a simulated trial log from a model."""
    parts = (option.partition(":") for option in condition or [])
    conditions = {name.strip(): numbers(words(settings), "--condition") for name, _, settings in parts}
    return advisee.simulate(
        model,
        out,
        people=people,
        trials=trials,
        items=items,
        parameters=numbers(parameters, "--set"),
        conditions=conditions,
        spread=spread,
        feedback=feedback,
        seed=seed,
    )
