"""Power beside the same loop over lme4, and which models a study of the paper's size can tell apart.

With a path as its argument, it draws the model-recovery matrix there.
"""

from pathlib import Path

import polars as pl

import advisee
from advisee.behavior.models import two_component_models
from advisee.report.charts import COLOURS, to_svg
from benchmarks.measuring import ADVISEE, HERE, call, command, show

RUNS = 20


def recovery():
    names, rows = list(dict.fromkeys(model.name for model in two_component_models(paper_only=True).values())), []
    for name in names:
        for seed in range(RUNS):
            log = advisee.simulate(name, people=200, trials=40, seed=seed).table.drop("^item_.*$")
            table = advisee.compare(log, models=names).table
            rows += [
                {"true": name, "fitted": model, "tied": tied, "best": at == 0}
                for at, (model, tied) in enumerate(table.select("model", "tied_with_best").rows())
            ]
    return names, pl.DataFrame(rows).group_by("true", "fitted", maintain_order=True).mean()


def draw(names, matrix, path):
    def side(field, title):
        return {"field": field, "type": "nominal", "sort": names, "title": title, "axis": {"labelFontSize": 10}}

    colour = {
        "field": "tied",
        "type": "quantitative",
        "scale": {"range": ["#FFFFFF", COLOURS[0]], "interpolate": "lab"},
    }
    colour["legend"] = {"title": "Studies in which it ties with the best", "format": ".0%", "titleLimit": 300}
    encoding = {"x": side("fitted", "Fitted model"), "y": side("true", "Model that made the data"), "color": colour}
    Path(path).write_text(
        to_svg(
            {"data": {"values": matrix.to_dicts()}, "width": 640, "height": 480, "mark": "rect", "encoding": encoding}
        )
    )


def main(figure=None):
    advisee.power(effect=0.1, people=[10], trials=[10], runs=10)
    ours, _ = call(lambda: advisee.power(effect=0.1, people=[130], trials=[40], runs=200))
    theirs = float(command(["Rscript", HERE / "baselines" / "power.R", 130, 40, 200], one_thread=True).output)
    usual = command([*ADVISEE, "power", "--effect", 0.1]).cpu
    show(
        [
            {
                "200 runs, CPU s": ours,
                "lme4 s": theirs,
                "ratio": theirs / ours,
                "the command, 21 designs by 500 runs, s": usual,
            }
        ]
    )
    names, matrix = recovery()
    own, step = (
        matrix.filter(pl.col("true") == pl.col("fitted")),
        pl.col("true", "fitted").str.extract(r"(greedy|logit|hurdle)"),
    )
    won = matrix.with_columns(
        step.name.suffix("_selection"), pl.col("true", "fitted").str.ends_with("adj").name.suffix("_adj")
    )
    same = {
        part: won.filter(pl.col(f"true_{part}") == pl.col(f"fitted_{part}"))["best"].sum() / len(names)
        for part in ("selection", "adj")
    }
    show(
        [
            {
                "true model wins": own["best"].mean(),
                "ties": own["tied"].mean(),
                "models tied": matrix["tied"].sum() / len(names),
            }
            | {f"same {part}": share for part, share in same.items()}
        ]
    )
    if figure:
        draw(names, matrix, figure)
