"""OpenMarkov's potentials that are formulas: regressions, hazards and functions.

They follow `tableProject` in its classes `LinearCombinationPotential`, `ExponentialPotential`, `WeibullHazardPotential`
and `ExponentialHazardPotential`.
"""

from collections.abc import Mapping
from fractions import Fraction
from xml.etree.ElementTree import Element

from dbncheck.base.errors import InputError
from dbncheck.base.text import counted
from dbncheck.formats.networks.functions import foreign_formula
from dbncheck.formats.networks.xml import words
from dbncheck.model.formulas.arithmetic import joined
from dbncheck.model.formulas.expressions import Expression, applied, difference, literal, value_of
from dbncheck.model.numbers import exact

WEIBULL = "Hazard (Weibull)"
HAZARDS = (WEIBULL, "Hazard (Exponential)")
NUMERIC = ("Linear combination", "Exponential", "Function")
_FUNCTIONS = ("abs", "exp", "log", "max", "min", "pow", "sqrt")  # of JEval, whose `log` is natural
_ONE = literal(1)


def numeric_value(potential: Element, parents: Mapping[str, Expression]) -> Expression:
    """For a kind in `NUMERIC`. `parents` has the value of each, in the potential's order."""
    if potential.get("type") == "Function":
        return _formula(potential.findtext("Function", ""), parents)
    total = joined("+", [term for _, term in _terms(potential, parents)])
    return applied("exp", total) if potential.get("type") == "Exponential" else total


def hazard(potential: Element, parents: Mapping[str, Expression], time: Fraction) -> Expression:
    """The probability of the second state, in the cycle that ends at this time."""
    terms = _terms(potential, parents)
    shapes = [term for covariate, term in terms if covariate == "Gamma"]
    if len(shapes) != (potential.get("type") == WEIBULL):
        raise InputError("a Weibull hazard has one covariate `Gamma`, and an exponential one has none")
    if time <= 0:
        return literal(0)
    rate = joined("+", [term for covariate, term in terms if covariate != "Gamma"])
    if potential.findtext("Log", "true").lower() == "true":
        rate = applied("exp", rate)
    shape = applied("exp", shapes[0]) if shapes else _ONE
    elapsed = difference(applied("^", literal(time - 1), shape), applied("^", literal(time), shape))
    return difference(_ONE, applied("exp", applied("*", rate, elapsed)))


def _terms(potential: Element, parents: Mapping[str, Expression]) -> list[tuple[str, Expression]]:
    """Each covariate, with its value times its coefficient."""
    fixed = ["Gamma", "Constant"] if potential.get("type") == WEIBULL else ["Constant"]
    covariates = [(each.text or "").strip() for each in potential.findall("Covariates/Covariate")] or [*fixed, *parents]
    if not parents.keys().isdisjoint(fixed):
        raise InputError(f"a parent is called {' or '.join(fixed)}, as a coefficient is")
    coefficients = [literal(exact(word)) for word in words(potential, "Coefficients")]
    if len(coefficients) != len(covariates) or covariates.count("Constant") != 1:
        raise InputError(
            f"it has {counted(len(coefficients), 'coefficient')} for {len(covariates)} covariates, or no `Constant`"
        )
    return [
        (
            covariate,
            coefficient if covariate in fixed else applied("*", coefficient, _formula(covariate, parents)),
        )
        for covariate, coefficient in zip(covariates, coefficients, strict=True)
    ]


def _formula(text: str, parents: Mapping[str, Expression]) -> Expression:
    if "^" in text:
        raise InputError("OpenMarkov has no operator `^`")
    bare = {name: value for name, value in parents.items() if isinstance(value_of(name), str)}
    return foreign_formula(text, bare | {f"{{{name}}}": value for name, value in parents.items()}, _FUNCTIONS)
