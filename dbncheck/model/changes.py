"""The edges and rows in which two models differ. States and parents are matched by name, so order is no change."""

from collections.abc import Iterator
from dataclasses import dataclass

from dbncheck.base.errors import InputError
from dbncheck.base.names import spell
from dbncheck.base.search import reachable
from dbncheck.model.edges import Edge
from dbncheck.model.entries import OpenRow
from dbncheck.model.formulas.text import expression_text
from dbncheck.model.sparse import FunctionTable
from dbncheck.model.tables import Table
from dbncheck.model.template import Model
from dbncheck.model.totals import is_total


@dataclass(frozen=True)
class TableChange:
    """One row, in the order of the new model's states; or with no rows, `what` happened to the table as a whole.

    `slice` is None for the step. `line` is in the new model.
    """

    variable: str
    slice: int | None
    what: str
    line: int | None
    given: dict[str, str]
    old: OpenRow | None = None
    new: OpenRow | None = None


@dataclass(frozen=True)
class TableChanges:
    """`uncompared` names the variables with a table that cannot be read far enough to tell."""

    changed: list[TableChange]
    uncompared: list[str]

    def __bool__(self) -> bool:
        return bool(self.changed)


def edges_only_in(model: Model, other: Model) -> list[Edge]:
    known = {edge.identity for edge in other.edges}
    return [edge for edge in model.edges if edge.identity not in known]


def changed_marks(old: Model, new: Model) -> Iterator[str]:
    """These change no independence, but may change what can be adjusted for, or what a property's names mean."""
    for label in dict.fromkeys([*old.labels, *new.labels]):
        if _labelled_states(old, label) != _labelled_states(new, label):
            yield f"the label {spell(label)} marks other states"
    if old.equivalence != new.equivalence:
        yield f"the graph was a {old.equivalence or 'single one'}, and is a {new.equivalence or 'single one'}"
    for name in {**old.parameters, **new.parameters}:
        was, now = (_definition(model, name) for model in (old, new))
        if was != now:
            yield f"the parameter {spell(name)} was {was}, and is {now}"
    for name in new.states:
        if name in old.states and (name in old.latent) != (name in new.latent):
            yield f"{spell(name)} {'became' if name in new.latent else 'is no longer'} latent"


def _definition(model: Model, name: str) -> str:
    return expression_text(model.parameters[name].operands[0]) if name in model.parameters else "not declared"


def _labelled_states(model: Model, label: str) -> set[tuple[str, ...]] | None:
    """Each by the values of the model's variables, so that the numbers of the states do not count."""
    if model.chain is None or label not in model.labels:
        return None
    chain, names = model.chain, sorted(name for name in model.variables if not model.is_utility(name))
    tables = {name: table for (name, _), table in chain.tables.items() if isinstance(table, FunctionTable)}
    return {
        tuple(chain.states[name][tables[name].outcomes[state] if name in tables else state] for name in names)
        for state in tables[label].outcomes.nonzero()[0].tolist()
    }


def downstream_of_changes(old: Model, new: Model, tables: TableChanges) -> list[str]:
    """The variables whose distribution may differ, nearest to the changes first."""
    edges = edges_only_in(old, new) + edges_only_in(new, old)
    changed = [each.variable for each in tables.changed] + tables.uncompared
    changed += [name for edge in edges for name in (edge.ends if edge.bidirected else [edge.child])]
    changed += [name for name in new.states if set(new.states[name]) != set(old.states.get(name, ()))]
    changed += sorted(old.is_static ^ new.is_static)
    children: dict[str, list[str]] = {}
    for edge in (*old.edges, *new.edges):
        if not edge.bidirected:
            children.setdefault(edge.parent, []).append(edge.child)
    return reachable(changed, lambda name: children.get(name, ()))


def table_changes(old: Model, new: Model) -> TableChanges:
    changed: list[TableChange] = []
    uncompared: dict[str, None] = {}
    opening = max(old.opening, new.opening)
    for name in new.states:
        if name not in old.states or (name in old.is_static) != (name in new.is_static):
            continue
        times = [opening, *range(opening)] if new.dynamic and name not in new.is_static else [0]
        compared = set()  # one table often serves several slices
        for time in times:
            pair = old.find_table(name, time), new.find_table(name, time)
            if pair not in compared:
                compared.add(pair)
                try:
                    changed += _changes(old, new, name, time, None if time == opening else time)
                except InputError:
                    uncompared[name] = None
    return TableChanges(changed, list(uncompared))


def _changes(old: Model, new: Model, name: str, time: int, slice: int | None) -> list[TableChange]:
    before, after = old.find_table(name, time), new.find_table(name, time)

    def whole(what: str) -> list[TableChange]:
        return [TableChange(name, slice, what, after.position.line if after else None, {})]

    if (name in old.decisions) != (name in new.decisions):
        return whole("it became a decision" if name in new.decisions else "it is no longer a decision")
    if before is None and after is None:
        has_states = not (old.is_stateless(name) or new.is_stateless(name))
        return whole("its states changed") if has_states and set(old.states[name]) != set(new.states[name]) else []
    if before is None:
        return whole("the table was added")
    if after is None:
        return whole("the table was removed")
    if set(before.parents) != set(after.parents):
        return whole("its parents changed")
    family = [name, *(parent for parent, _ in after.parents)]
    if any(set(old.states[member]) != set(new.states[member]) for member in family):
        return whole("its states, or those of a parent, changed")
    try:
        rows = list(_changed_rows(old, before, new, after))
    except InputError:
        texts = before.as_written(), after.as_written()
        if None in texts:
            raise
        in_order = before.parents == after.parents and all(old.states[each] == new.states[each] for each in family)
        return [] if in_order and texts[0] == texts[1] else whole("its definition changed")
    labels = [_parent_label(new, parent, lag, slice) for parent, lag in after.parents]
    return [
        TableChange(
            name, slice, "a row changed", after.position.line, dict(zip(labels, setting, strict=True)), was, now
        )
        for setting, was, now in rows
    ]


def _changed_rows(
    old: Model, before: Table, new: Model, after: Table
) -> Iterator[tuple[tuple[str, ...], OpenRow, OpenRow]]:
    if any(is_total(table) or table.is_compact or table.unknowns for table in (before, after)):
        raise InputError("its rows do not say all, or are too many, so it is compared as it is written")
    rows = before.entries
    columns = [0] if after.is_utility else [old.states[before.name].index(state) for state in new.states[after.name]]
    places = [before.parents.index(parent) for parent in after.parents]
    by_setting = {
        tuple(setting[place] for place in places): row for setting, row in zip(before.settings(), rows, strict=True)
    }
    for setting, row in zip(after.settings(), after.entries, strict=True):
        was = tuple(by_setting[setting][column] for column in columns)
        if was != row:
            yield setting, was, row


def _parent_label(model: Model, parent: str, lag: int, slice: int | None) -> str:
    if not model.dynamic:
        return parent
    if slice is None:
        return model.reference(parent, lag, brackets=True)
    return model.numbered(parent, slice - lag)
