"""Refusing atoms and properties that would let a gate pass by accident."""

from math import inf

from dbncheck.base.errors import InputError
from dbncheck.base.names import spell
from dbncheck.base.text import shorten
from dbncheck.model.formulas.reals import Undefined
from dbncheck.model.template import GIVE_STATES, Model
from dbncheck.spec.atoms import Atom, Side, references
from dbncheck.spec.constants import constant_values
from dbncheck.spec.emptiness import empty_times
from dbncheck.spec.events import ALWAYS, NEVER, first_time
from dbncheck.spec.formula import Formula, Property
from dbncheck.spec.kinds import INDEP, QuantityKind
from dbncheck.spec.linear import comes_out_the_same, has_no_room
from dbncheck.spec.sets import NO_TIME
from dbncheck.spec.spans import NOW
from dbncheck.spec.tautologies import awaits_a_settled_part, is_settled


def lacks_states(model: Model, atom: Atom) -> bool:
    """Whether it is about the numbers of variables of which the model gives only the graph."""
    return not atom.structural and any(map(model.is_stateless, atom.names))


def check_atom(atom: Atom, model: Model) -> None:
    if atom.kind is not INDEP and lacks_states(model, atom):
        raise atom.position.error(f"the model is only a graph, so `{atom.kind}` has no states to work on", GIVE_STATES)
    pairs = (atom.left, atom.right), (atom.left, atom.held), (atom.right, atom.held)
    for first, second in pairs if atom.kind.conditions_hide_sides else ():
        others = dict(second)
        for span, names in first:
            if shared := set(names).intersection(others.get(span, ())):
                name = spell(min(shared))
                hint = f"remove it from one of them, for example with `{{* except {name}}}`"
                raise atom.position.error(f"`{name}{span}` is on two sides of this atom", hint)
    if "0" not in empty_times(atom):
        message = "a side of this atom is empty at all times, or a value is fixed at no node, so it checks nothing"
        raise atom.position.error(message, "give each side a node that is not conditioned on")
    if atom.looks_ahead and not model.dynamic:
        raise atom.position.error("this looks ahead, but the model is a plain network, which has no time", NO_TIME)
    if model.terminals:
        _check_terminals(atom, set(model.terminals))
    atom.kind.check(atom, model)
    _check_interventions(atom)
    if awaits_a_settled_part(atom.event) or awaits_a_settled_part(atom.condition):
        raise settled_event(atom)


def _check_interventions(atom: Atom) -> None:
    held = {name for name, _ in atom.interventions}
    subjects = [{name for name, _ in references(side)} for side in (atom.left, atom.right)]
    if not atom.about_dependence:
        subjects = [{test.name for test in atom.event.tests()} if atom.event.tests() and not atom.left else set()]
    if any(names and names <= held for names in subjects):
        message = "this is about variables that its own `do` holds, so it is the same in every model"
        raise atom.position.error(message, "ask about a variable that follows from them")


def settled_event(atom: Atom) -> InputError:
    message = "this event, or a part that it awaits, comes out the same in every model, so the atom checks nothing"
    return atom.position.error(message, "look for a variable that is fixed twice, or is on both sides of the bar")


def check_awaited_event(atom: Atom, word: str) -> None:
    """For a quantity that looks for its event in each slice."""
    if atom.event in (ALWAYS, NEVER):
        raise atom.position.error("this event is the same on every run, so the atom checks nothing", "change it")
    if is_settled(atom.event):
        raise settled_event(atom)
    if not atom.event.bounded or any(part.operator == "observed" for part in atom.event.conjuncts):
        hint = "give each operator an upper bound, as in `G[0:5]`, and leave `@observed` out"
        raise atom.position.error(f"the event of `{word}` must be settled within a set number of slices", hint)


def check_pair(atom: Atom, other: Atom) -> None:
    if atom.alone.meaning == other.meaning:
        raise atom.position.error("this compares a quantity with itself, so it checks nothing", "change one side")
    if atom.given and other.given and set(references(atom.given)) != set(references(other.given)):
        if not (atom.about_dependence or other.about_dependence):
            message = "the two quantities have different conditions with no state, so their values cannot be paired"
            raise atom.position.error(message, "give both the same ones, or fix their states")


def shared_conditions(atom: Atom) -> Side:
    """Of an arithmetic atom: the conditions with no state, which its quantities take in the same setting."""
    if any(each.marginal for each in atom.quantities):
        raise atom.position.error("a whole marginal has several numbers, so it cannot stand here", "write `A = yes`")
    sides = [each.given for each in atom.quantities if each.given and not each.about_dependence]
    if len({frozenset(references(side)) for side in sides}) > 1:
        message = "the quantities have different conditions with no state, so their values cannot be paired"
        raise atom.position.error(message, "give all the same ones, or fix their states")
    if any(not span.single or span.first_time for side in sides for span, _ in side):
        message = "in arithmetic, a condition with no state must be one node that exists from t=0"
        raise atom.position.error(message, "write `Z[0]`, or shift all to later slices; or fix its state")
    return sides[0] if sides else ()


def check_arithmetic(atom: Atom, model: Model) -> None:
    """Each link of a chain must be able to fail, and to hold."""
    assert atom.formula
    for link in atom.formula.operands if atom.formula.operator == "and" else [atom.formula]:
        if comes_out_the_same(link, model):
            message = "this comparison comes out the same in every model, so it checks nothing"
            raise atom.position.error(message, "change the bound or the sign")
    if len(atom.compared) == 3 and has_no_room(atom.formula):
        raise atom.position.error("no number lies between the ends of this chain", "swap them, or the signs")


def check_early_times(atom: Atom, first_looked_at: int) -> None:
    """An atom is vacuous while it looks before slice 0. That is fair only if it needs a value at a missing node."""
    events = [event for each in atom.quantities for event in (each.event, each.condition)]
    needed = [first_time(part) for event in events for part in event.conjuncts if part.operator == "is"]
    time, start = max(first_looked_at, *needed, 0), max(map(first_time, events))
    if time < start:
        message = f"at t={time}, this event looks before slice 0 though it may be settled without, so it is not checked"
        hint = (
            f"start at t={start}, as with `G[{start}:]` or, in the event, `F[{start}:]`; ask about earlier times apart"
        )
        raise atom.position.error(message, hint)


def _check_terminals(atom: Atom, terminals: set[str]) -> None:
    named = [reference for side in atom.sides for reference in references(side)]
    named += [(test.name, test.span) for test in atom.event.tests() + atom.condition.tests()]
    used = [(name, span) for name, span in named if name in terminals]
    for name, span in used:
        if span != NOW:
            hint = f"write it with no subscript, or leave it out with `except {spell(name)}`"
            raise atom.position.error(f"terminal node `{name}` exists only after the last slice, which is t", hint)
    if used and (atom.looks_ahead or any(span.high > 0 for span in atom.spans)):
        message = f"terminal node `{used[0][0]}` makes t the last slice, but this atom also names a later one"
        raise atom.position.error(message, "refer only to slices up to t")


def check_bound(atom: Atom, model: Model) -> None:
    """A bound that every model meets checks nothing; nor does one that none meets, since it may be negated."""
    if not atom.comparison or atom.other or atom.formula or not isinstance(atom.kind, QuantityKind):
        return
    least, greatest = atom.kind.range_in(atom, model)
    above_all = atom.bound > greatest or (atom.bound == greatest and atom.comparison in ("<=", ">"))
    if above_all or (atom.bound == least and atom.comparison in (">=", "<")):
        message = "this comparison comes out the same in every model, so it checks nothing"
        extent = f"is at least {least:g}" if greatest == inf else f"lies between {least:g} and {greatest:.4g}"
        raise atom.position.error(message, f"change the bound or the sign: `{atom.kind}` {extent} here")


def _check_reach(formula: Formula) -> None:
    """In `G a & b` the operator binds `a` alone, so `b` is about time 0."""
    for part in formula.outermost():
        if part.stray:
            message = "this atom is outside the temporal operator before it, so it would be checked at t=0 only"
            hint = "write `G (a & b)` to put it under the operator, or `(G a) & X[0] b` if time 0 is what you mean"
            raise part.stray.position.error(message, hint)


def _is_about_the_whole_run(quantity: Atom) -> bool:
    """Even at time 0. A record that is read up to t would then be left unread."""
    parts = quantity.event.conjuncts + quantity.condition.conjuncts
    recorded = [part.test.span for part in parts if part.operator == "observed" and part.test]
    return quantity.looks_ahead and not any(span.high_moves for span in recorded)


def check_property(claim: Property, model: Model) -> None:
    formula, atoms = claim.formula, claim.formula.atoms()
    if not atoms:
        raise claim.position.error("this property has no atom, so it checks nothing", "use one, such as `dsep(A, B)`")
    if (value := constant_values(formula)[formula]) is not None:
        message = f"a constant makes this property {str(value).lower()} in every model, so it checks nothing"
        raise claim.position.error(message, "remove the `true`, `false`, `1` or `0`")
    if not model.dynamic and formula.temporal:
        message = "a temporal operator, but the model is a plain network, which has no time"
        raise claim.position.error(message, f"drop the operator; {NO_TIME}")
    moves = any(each.moves and not _is_about_the_whole_run(each) for atom in atoms for each in atom.quantities)
    if model.dynamic and moves and not formula.temporal:
        message = "this property has no temporal operator, so it would check time 0 alone"
        raise claim.position.error(message, "write `G (...)` for all times, or `X[0] (...)` if time 0 is what you mean")
    _check_reach(formula)
    for atom in atoms:
        check_bound(atom, model)


def no_property(file: str | None) -> InputError:
    hint = "give one in a file or with -f, such as `G dsep(A, B | C)`"
    return InputError("there is no property to check", hint, file, 1 if file else None)


def no_value(model: Model, atom: Atom, time: int, cause: str) -> InputError:
    when = f" at t={time}" if model.dynamic and atom.moves else ""
    hint = "leave such times out, as with `G[1:]` or `prob(B = yes) > 0 -> ...`; or multiply the divisor out"
    return atom.position.error(f"`{shorten(atom.text, 100)}` has no value{when}: {cause}", hint).as_a(Undefined)
