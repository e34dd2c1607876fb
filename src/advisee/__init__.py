"""Measure, explain and predict how people rely on AI advice, and run the studies that find out."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that each job imports only what it needs.
_HOMES = {
    "behavior.parts": ("Parameter", "pooling", "selection", "utility"),
    "behavior.saved": ("load_model",),
    "numerics.tracing": ("expit", "logit"),
    "runtime.errors": ("InputError",),
    "runtime.parallel": ("workers",),
    "tables.checking": ("read_log",),
    "tables.result": ("Result",),
    "workflows.advising": ("advisor",),
    "workflows.analysis": ("analyze",),
    "workflows.comparing": ("compare",),
    "workflows.describing": ("measures",),
    "workflows.designing": ("power", "route"),
    "workflows.features": ("features",),
    "workflows.inferring": ("mixed", "moderators"),
    "workflows.modelling": ("fit", "predict"),
    "workflows.planning": ("simulate",),
    "workflows.studies": ("bots", "check", "export", "new", "serve"),
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_MODULES)

if TYPE_CHECKING:
    from advisee.behavior.parts import Parameter, pooling, selection, utility
    from advisee.behavior.saved import load_model
    from advisee.numerics.tracing import expit, logit
    from advisee.runtime.errors import InputError
    from advisee.runtime.parallel import workers
    from advisee.tables.checking import read_log
    from advisee.tables.result import Result
    from advisee.workflows.advising import advisor
    from advisee.workflows.analysis import analyze
    from advisee.workflows.comparing import compare
    from advisee.workflows.describing import measures
    from advisee.workflows.designing import power, route
    from advisee.workflows.features import features
    from advisee.workflows.inferring import mixed, moderators
    from advisee.workflows.modelling import fit, predict
    from advisee.workflows.planning import simulate
    from advisee.workflows.studies import bots, check, export, new, serve


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'advisee' has no attribute {name!r}")
    return getattr(importlib.import_module(f"advisee.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
