"""Reading the single atoms and nodes that a command is given, with the definitions of its project."""

from collections.abc import Iterable
from functools import lru_cache

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import normal, spell
from dbncheck.base.source import Source, text_file
from dbncheck.base.syntax import Syntax
from dbncheck.base.text import shorten
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom, Reference
from dbncheck.spec.binding import Binder
from dbncheck.spec.sharing import needed_parts, words
from dbncheck.spec.spans import FOREVER, shifted
from dbncheck.spec.syntax import Specification, parse_specification


def bind_atom(binder: Binder, source: Source) -> Atom:
    """The one atom that a text holds."""
    found = binder.bind(parse_specification(source))
    if len(found) != 1 or found[0].formula.atom is None:
        message = f"`{shorten(source.text)}` is not one atom"
        raise InputError(message, "write one such as `dsep(A, B | C)`", source.name, 1)
    return found[0].formula.atom


def read_atoms(model: Model, texts: Iterable[str], *, quantities: bool = False) -> list[Atom]:
    sources = (text_file("<atom>", text, limits.SPEC_BYTES).decode() for text in texts)
    return [bind_atom(_binder_for(model, source, quantities), source) for source in sources]


_parsed_file = lru_cache(maxsize=16)(lambda file: parse_specification(file.decode()))


def shared_specifications(model: Model) -> list[Specification]:
    return list(map(_parsed_file, model.shared.files))


def _binder_for(model: Model, source: Source, quantities: bool = False) -> Binder:
    """It knows those of the project's definitions that the text uses."""
    binder = Binder(model, quantities=quantities)
    if model.shared.files:
        for each in needed_parts(
            shared_specifications(model), words(parse_specification(source).items), properties=False
        ):
            binder.bind(each)
    return binder


def read_nodes(model: Model, text: str) -> list[Reference]:
    """A variable's bare name, or a set as a specification writes it, whose nodes keep their distance from t."""
    written = spell(text) if normal(text) in model.states else text
    source = text_file("<argument>", f"let nodes = {{{written}}}", limits.SPEC_BYTES).decode()
    try:
        definition, *others = (item for item in parse_specification(source).items if isinstance(item, Syntax))
        if others:
            raise InputError("more follows the set", "write nodes such as `X[t-2], Y`")
        binder = _binder_for(model, source)
        binder.source = source
        found = list(binder.expand(definition.parts[1]))
    except InputError as fault:
        raise InputError(f"`{shorten(text)}` names no nodes: {fault.message}", fault.hint) from None
    if not found or not all(span == FOREVER or (span.low_moves and span.high_moves) for _, span in found):
        raise InputError(f"`{shorten(text)}` does not move with t", "write a node such as `X[t-2]`")
    if any(span != FOREVER and max(-span.low, span.high) > limits.LAG for _, span in found):
        raise InputError(f"`{shorten(text)}` is farther from t than the limit of {limits.LAG:,}", "use a nearer node")
    static = [(name, span) for name, span in found if span == FOREVER]
    moving = [(name, span) for name, span in found if span != FOREVER]
    return static + [(name, shifted(offset)) for name, span in moving for offset in range(span.low, span.high + 1)]
