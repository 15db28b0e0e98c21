"""How much each parameter moves a quantity, by central differences. They are plain floats, and prove nothing."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from math import isfinite

from dbncheck.base.errors import InputError
from dbncheck.model.formulas.reals import ends
from dbncheck.model.template import Model
from dbncheck.results.traces import ParameterEffect

_STEP = Fraction(1, 10**4)  # of the value; the error is then about its square
_KINK = 0.1  # one-sided slopes that differ by more than this share are no derivative
_CURVATURE, _NOISE = 1e-6, 1e-13  # changes below these shares of the quantity are no kink, and nothing


def parameter_effects(model: Model, measure: Callable[[Model], float]) -> list[ParameterEffect]:
    """Returns them by their effect, with each unknown parameter in the middle of its range.

    Those that are derived from others follow them, and are left out. So are those with no derivative, such as a count.
    """
    model = model.set({name: _middle(model, name) for name in model.unknowns})
    middle, found = measure(model), []
    for name, definition in model.parameters.items():
        if name not in model.shaping and definition.names_of("parameter") == [name]:
            value = _middle(model, name)
            derivative = _derivative(lambda other: measure(model.set({name: other})), value, middle)  # noqa: B023
            if derivative is not None:
                found.append(ParameterEffect(name, float(value), derivative, derivative * float(value) / 100))
    return sorted(found, key=lambda each: -abs(each.effect))


def _middle(model: Model, name: str) -> Fraction:
    low, high = ends(model.parameter(name))
    return Fraction(low) if low == high else Fraction(repr(float(Fraction(low + high) / 2)))


def _derivative(function: Callable[[Fraction], float], value: Fraction, middle: float) -> float | None:
    step, changes = abs(value) * _STEP or _STEP**2, []
    for sign in (-1, 1):
        with suppress(InputError):  # the value is at the end of what it can be
            changes.append(sign * (function(value + sign * step) - middle))
    if not changes or not all(map(isfinite, changes)):
        return None
    if max(changes) - min(changes) > max(_KINK * max(map(abs, changes)), _CURVATURE * abs(middle)):
        return None
    change = sum(changes) / len(changes)
    return float(f"{change / float(step):.7g}") if abs(change) > _NOISE * abs(middle) else 0.0
