"""Writing a model in another format, and reading it back to see what that changed."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import look_alikes
from dbncheck.base.source import File
from dbncheck.base.text import counted, listing
from dbncheck.formats.registry import EXTENSIONS, FORMATS, WRITERS, function_named, read_model
from dbncheck.formats.slices.network import Reading
from dbncheck.formats.writing import nearest_rows
from dbncheck.model.builder import BINARY
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.tables import OpenPart, Table
from dbncheck.model.template import Model
from dbncheck.model.totals import is_total
from dbncheck.results.models import Conversion

_ROUNDING = 1e-12  # a written number that is farther off than this was not merely rounded


def converted(model: Model, extension: str) -> Conversion:
    """Raises InputError where the text would give other edges."""
    if extension not in WRITERS:
        raise InputError(f"`{extension}` files cannot be written", f"use one of {', '.join([*WRITERS, '.tra'])}")
    format, notes = FORMATS[EXTENSIONS[extension]], list[str]()
    if model.intervened or extension not in (".dbn", ".csv", ".tsv"):
        model.require_oriented(model.links)
    if model.equivalence == "pag" or model.latent:
        lost = f"that {listing(model.latent)} cannot be measured" if model.latent else "that the graph is a PAG"
        raise model.error(f"{extension} would lose {lost}", "keep the file, or convert it without that mark or option")
    if model.equivalence:
        notes.append(f"to read the file as this same model, use --equivalence-class {model.equivalence}")
    if model.omitted_from_initial:
        notes.append(f"`initial` never mentions {listing(model.omitted_from_initial)}; the copy says it is meant")
    if model.labels:
        notes.append(f"the chain's labels are not written: {listing(model.labels)}")
    for name, state in sorted(model.unbounded_states):
        notes.append(f"the rows for `{name}` = {state} stand for one value of that clock only; do not hold it there")
    if format.writes_tables:
        if stateless := list(filter(model.is_stateless, model.states)):
            notes.append(f"{extension} needs states, so the default 0 and 1 were given to {listing(stateless)}")
            model = replace(model, states={**model.states, **dict.fromkeys(stateless, BINARY)})
        if any(table.is_varied and table.expressions for table in model.tables.values() if model.parameters):
            model = replace(model, shaping=model.known_parameters)
        notes += _about_parameters(model, extension)
        usable = _with_usable_tables(model, notes, extension)
        if extension != ".dbn":
            _require_room_for_open_parts(usable, extension)
            model = usable
    elif model.tables:
        notes.append("this format holds no tables, so they were left out")
        model = replace(model, tables={})
    text, pattern = function_named(WRITERS[extension])(model)
    file = File(f"{model.file} as {extension}", text.encode())
    copy = read_model(file, Reading(time_pattern=pattern, distinct_names=True))
    _require_same_edges(model, copy, extension)
    if EXTENSIONS[extension] == "edges" and look_alikes(model.states):
        notes.append("some names differ only in case or width; to read the file, use --distinct-names")
    if format.writes_tables and extension != ".dbn":
        notes += _compare_tables(model, copy, extension)
    if pattern and _needs_pattern(file, copy):
        notes.append(f"to read the file as this same model, use --time-pattern '{pattern}'")
    return Conversion(text, notes)


def _about_parameters(model: Model, extension: str) -> Iterator[str]:
    fixed = [name for name in model.parameters if extension != ".dbn" or name in model.shaping]
    if fixed:
        yield f"these parameters were written as their values: {listing(fixed)}"
    for table in model.tables.values() if model.unknowns else ():
        if table.is_varied and table.unknowns:
            message = f"the table of `{table.name}` is varied, and has an unknown parameter; no file can hold both"
            raise model.error(message, "drop --vary")


def _with_usable_tables(model: Model, notes: list[str], extension: str) -> Model:
    tables: dict[tuple[str, int], Table] = {}
    for key, table in model.tables.items():
        if isinstance(table, FormulaTable) and (extension == ".dbn" or table.names_utilities):
            tables[key] = table
            continue
        try:
            if table.size > limits.WRITTEN_CELLS:
                raise InputError(f"the table of `{table.name}` has more than {limits.WRITTEN_CELLS:,} cells")
            if table.entries:
                tables[key] = table
        except OpenPart:  # it was derived from one with intervals, and cannot keep them
            raise
        except InputError as fault:
            if f"left out: {fault.message}" not in notes:
                notes.append(f"left out: {fault.message}")
    return replace(model, tables=tables)


def _require_room_for_open_parts(model: Model, extension: str) -> None:
    for table in model.tables.values():
        if is_total(table):
            raise model.error(f"`{table.name}` is a total of utilities, and {extension} would lose that", "write .dbn")
        if table.is_open:
            raise model.error(f"{extension} has no intervals, and the table of `{table.name}` has", "write .dbn")
    if model.decisions and extension != ".xdsl":
        message = f"{extension} has no decisions, so it would lose {listing(model.decisions)}"
        raise model.error(message, "write .dbn or .xdsl, or fix each with --do NAME=STATE")


def _statements(model: Model) -> dict[tuple[object, ...], str]:
    """Each edge in words, by what identifies it."""
    found: dict[tuple[object, ...], str] = {
        node: f"`-> {model.numbered(*node)}`" for node in sorted(model.replaced) if not model.parents(*node)
    }
    for edge in model.edges:
        place = " in slice 0" if edge.initial and model.dynamic else ""
        found[edge.identity, model.is_static.isdisjoint(edge.ends)] = f"`{model.statement(edge)}`{place}"
    for link in model.links:
        ends = frozenset(link.ends) if link.reversible else link.ends
        found[ends, link.lag, link.mark, *link.blocks] = f"`{model.link_statement(link)}`"
    return found


def _require_same_edges(model: Model, copy: Model, extension: str) -> None:
    before, after = _statements(model), _statements(copy)
    for verb, having, lacking in (("lose", before, after), ("gain", after, before)):
        if changed := [statement for key, statement in having.items() if key not in lacking]:
            message = f"as {extension} the model would {verb} {counted(len(changed), 'edge')}: {listing(changed, 4)}"
            lacks = FORMATS[EXTENSIONS[extension]].lacks or "no way to say that"
            raise model.error(message, f"it has {lacks}; write .dbn, which holds any structure")


def _compare_tables(model: Model, copy: Model, extension: str) -> Iterator[str]:
    """Notes on what changed. Raises InputError where that is more than rounding."""
    rounded, missing = dict[str, None](), dict[str, None]()
    for name, time in model.places():
        table, written = model.find_table(name, time), copy.find_table(name, time)
        if table is None:
            if name not in copy.decisions:
                missing[name] = None
            continue
        rows = written.ordered_rows(table.parents) if written else []
        if rows == table.numbers:
            continue
        pairs = zip(chain(*rows), chain(*nearest_rows(table)), strict=True)
        if not rows or any(abs(a - b) > _ROUNDING * max(Fraction(1), abs(b)) for a, b in pairs):
            message = f"as {extension}, `{name}` would lose its table of slice {time}"
            raise model.error(message, "without lag edges it has only one there; write .dbn or .bif")
        rounded[name] = None
    if rounded:
        yield f"fractions were rounded to decimals in the tables of {listing(rounded)}"
    if missing:
        yield f"uniform tables, marked as placeholders, stand for the missing ones of {listing(missing)}"


def _needs_pattern(file: File, copy: Model) -> bool:
    try:
        guessed = read_model(file, Reading(distinct_names=True))
    except InputError:
        return True
    return (guessed.dynamic, guessed.variables) != (copy.dynamic, copy.variables)
