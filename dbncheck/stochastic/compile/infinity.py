"""Refusing a sum that may be infinite and has a negative term, since it then has no value."""

from dbncheck.base import limits
from dbncheck.base.budget import Budget
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom, references
from dbncheck.spec.events import NEVER
from dbncheck.stochastic.compile.gates import Gates
from dbncheck.stochastic.compile.slicing import relevant_part


def has_losses(model: Model, quantity: Atom, *, any_sum: bool = False) -> bool:
    """Whether a term of an endless sum can be negative; or with `any_sum`, of any."""
    names = [name for name, span in references(quantity.left) if (span.endless or any_sum) and not quantity.counted]
    gates = Gates(relevant_part(model, names), quantity.position, Budget(limits.BUDGET))
    return any(weight < 0 for name in names for weight in gates.payoffs(name).values())


def require_one_sign(model: Model, quantity: Atom) -> None:
    if has_losses(model, quantity):
        if quantity.event == NEVER:
            message, hint = "this sum may not converge", "add a discount below 1, or end the range"
        else:
            message = "the event of `until` may never come"
            hint = "add a discount below 1, end the range, or choose an event that is sure"
        raise quantity.position.error(f"{message}, and a utility is negative, so the sum has no value", hint)
