"""Proving and refuting properties."""

from typing import Any

from dbncheck.api.load import ModelLike, as_model
from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.results.verification import Report, Solution
from dbncheck.verification.claims import SpecLike
from dbncheck.verification.verifier import Settings, verified


def verify(
    model: ModelLike,
    *specs: SpecLike,
    engine: str = "auto",
    checker: str = "auto",
    budget: int = limits.BUDGET,
    explain: bool = False,
    never_claims: str | None = None,
) -> Report:
    """Judge every property of the specifications, each of which is a text or a `Path`."""
    return verified(as_model(model), specs, Settings(engine, checker, budget, explain, never_claims))


def solve(model: ModelLike, parameter: str, *specs: SpecLike, **options: Any) -> Solution:
    """Find where the verdict changes with a `parameter`, such as `"p=[0.1, 0.9]"` or `"n=1..720"`.

    The options are those of `verify`.
    """
    from dbncheck.model.sweeps import read_search_range
    from dbncheck.verification.solving import solved

    if not isinstance(parameter, str):
        raise InputError("the parameter and its range must be a text", 'write "p=[0.1, 0.9]" or "n=1..720"')
    model = as_model(model)
    return solved(model, specs, read_search_range(model, parameter), Settings(**options))
