"""Commands that read a trial log."""

from click import Argument

from advisee.cli.options import LOG, PARALLEL, READING, SEED, command, flag, option, out, words

PILOT = option("--pilot", "LOG", "Unaided answers, from which the models learn own judgment.")
POOLED = flag("--pooled", "Fit one group, all, and not each condition.")
EXCLUSIONS = [
    words("--exclude", "ID,ID", "Leave these people out."),
    option("--max-inconsistency", "X", "Leave out raters whose repeated ratings differ by more than this.", type=float),
]

COMMANDS = [
    command(
        "analyze",
        "Write a report of every analysis that a log supports.",
        LOG,
        out("DIR", "The folder for report.html, its tables and its figures.", required=True),
        PILOT,
        flag("--show-ids", "Name people by their ids, and not by running numbers."),
        *EXCLUSIONS,
        *READING,
        *PARALLEL,
        SEED,
    ),
    command(
        "measures",
        "Measure reliance and accuracy, with intervals.",
        LOG,
        option("--per", "group|person", "List groups (the default) or people."),
        *EXCLUSIONS,
        *READING,
        *PARALLEL,
        SEED,
    ),
    command(
        "compare",
        "Compare models of accepting advice on held-out people.",
        LOG,
        option("--models", "A,B", "Names, or the sets paper, baselines and all (the default)."),
        POOLED,
        PILOT,
        *READING,
        *PARALLEL,
        SEED,
    ),
    command(
        "fit",
        "Estimate one model's parameters, and save it.",
        LOG,
        option("--model", "NAME", "Such as extended (the default), personal or anb-cpt-logit-adj."),
        out("FILE", "Save the model as JSON."),
        POOLED,
        flag("--by-condition", "Save each condition's own parameters, and predict from those."),
        PILOT,
        *READING,
        SEED,
    ),
    command(
        "predict",
        "Add the probability of accepting to a log's rows.",
        Argument(["model"]),
        LOG,
        out("FILE", "Save the rows with p_accept."),
        *READING,
    ),
    command(
        "moderators",
        "Test which traits and case features change reliance.",
        LOG,
        flag(
            "--paper", "Use Tutul et al.'s model, a random intercept only. For replication: its p-values are too small."
        ),
        *EXCLUSIONS,
        *READING,
        *PARALLEL,
        SEED,
    ),
    command(
        "mixed",
        "Fit an lme4 formula, with Satterthwaite's degrees of freedom.",
        LOG,
        Argument(["formula"]),
        option("--family", "gaussian|binomial", "Gaussian (the default), or binomial for accepted."),
        *READING,
    ),
]
