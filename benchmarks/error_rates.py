"""How often each default test rejects at the 5% level: with no effect, and with a real one.

Arguments: runs with no effect (4,000), and optionally one kind of log and one number of people.
"""

import itertools
from functools import partial

import polars as pl

import advisee
from advisee.inference import trust
from advisee.inference.conditions import compare_conditions
from advisee.runtime.parallel import parallel_map
from benchmarks.measuring import show
from benchmarks.studies import study

SIZES = [(11, 78), (200, 30)]
EFFECT = 0.5


def p_values(seed, kind, people, items, effect):
    data = study(kind, people, items, seed, effect)
    # A trait that few people have is a hard case only in a small study.
    data = data.drop("person_expert") if people > 50 else data
    log, within = (
        advisee.read_log(data, kind=kind),
        advisee.read_log(study(kind, people, items, seed, effect, True), kind=kind),
    )
    tables = {
        "between people": (compare_conditions(log), "measure"),
        "within people": (compare_conditions(within), "measure"),
        "moderator": (advisee.moderators(log).table, "source", "moderator"),
        "trust with reliance": (trust.trust_and_reliance(log), "people"),
        "after an error": (trust.after_errors(log), "measure"),
    }
    if kind == "choices":  # The growth model does not look at the answers.
        tables["growth"] = (trust.growth(log, 0).table, "term")
    elif people < 50:
        paper = advisee.moderators(data.drop("truth", "person_expert", "item_feature"), kind=kind, paper=True)
        tables["the paper's model (not a default)"] = (paper.table, "source", "moderator")
    return [
        (f"{name}: {' by '.join(row[:-1])}", row[-1])
        for name, (table, *keys) in tables.items()
        for row in table.select(*keys, "p").rows()
    ]


def rejections(kind, people, items, effect, runs):
    work = partial(p_values, kind=kind, people=people, items=items, effect=effect)
    found = parallel_map(work, range(runs), f"{kind}, {people} people, effect {effect}")
    table = pl.DataFrame([row for run in found for row in run], schema={"test": str, "p": float}, orient="row")
    rate = (pl.col("p") < 0.05).mean().alias("power" if effect else "level")
    failed = [] if effect else [pl.col("p").null_count().alias("undefined")]
    return table.group_by("test", maintain_order=True).agg(rate, *failed)


def main(runs=4000, only_kind=None, only_people=None):
    for size, kind in itertools.product(SIZES, ("choices", "ratings")):
        if only_kind not in (None, kind) or only_people not in (None, str(size[0])):
            continue
        level, power = rejections(kind, *size, 0, int(runs)), rejections(kind, *size, EFFECT, int(runs) // 20)
        print(f"{kind}, {size[0]} people by {size[1]} items: {runs} runs with no effect, {int(runs) // 20} with one\n")
        show(level.join(power, "test", maintain_order="left"))
