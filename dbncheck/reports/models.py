"""The report of `info`, as text and as JSON."""

from collections.abc import Iterator
from typing import Any

from dbncheck.base.names import spell
from dbncheck.base.text import capped, counted, indented, listing
from dbncheck.model.formulas.tables import FormulaTable
from dbncheck.model.formulas.text import expression_text
from dbncheck.model.template import Model
from dbncheck.reports.openness import open_lines
from dbncheck.results.models import Info

_MOST, _MOST_PROBLEMS = 200, 5  # names or edges, and tables; the JSON has them all


def model_headline(model: Model) -> str:
    return f"{model.file}: {counted(len(model.states), 'variable')}, {counted(len(model.edges), 'edge')}"


def structure_lines(model: Model, most: int = _MOST) -> Iterator[str]:
    if model.dynamic:
        lag = max(model.unfolding.lags, default=0)
        yield f"{model.file}: a dynamic network, longest lag {lag}" + (", restricted" if model.restricted else "")
    else:
        yield f"{model.file}: a plain network, with no time"
    if model.convention:
        yield f"time: {model.convention}"
    groups = {
        "variables": model.variables,
        "static": model.static,
        "terminal": model.terminals,
        "decisions": model.decisions,
        "latent": model.latent,
        "labels": model.labels,
    }
    for title, names in groups.items():
        if names:
            yield f"{title} ({len(names):,}): {listing(map(spell, names), _MOST)}"
    blocks = {"initial" if model.dynamic else "graph": model.initial + model.initial_bidirected}
    if model.dynamic:
        blocks["step"] = model.step + model.step_bidirected
    if model.replaced:
        nodes = (model.numbered(name, time) for name, time in sorted(model.replaced))
        blocks[f"in place of the step, for {listing(nodes)}"] = model.early
    for title, edges in blocks.items():
        yield f"{title}: {counted(len(edges), 'edge')}"
        yield from (f"  {model.statement(edge)}" for edge in edges[:most])
        if 0 < most < len(edges):
            yield f"  and {len(edges) - most:,} more; `info --format json` lists them all"
    if model.parameters:
        yield f"parameters ({len(model.parameters):,}): {listing(_parameters(model), _MOST)}"
    if formulas := _formulas(model):
        yield f"formulas: {len(formulas):,}"
        lines = (
            f"{model.file}:{each['line']}  {each['node']} reads {listing(each['parents'], 40) or 'no variable'}"
            for each in formulas
        )
        yield from indented(capped(lines, most, "and {} more"))
    if model.links:
        yield f"with no direction: {counted(len(model.links), 'link')}"
        yield from indented(capped(map(model.link_statement, model.links), most, "and {} more"))


def _parameters(model: Model) -> list[str]:
    return [f"{spell(name)} = {expression_text(each.operands[0])}" for name, each in model.parameters.items()]


def _formulas(model: Model) -> list[dict[str, Any]]:
    """Each with its parents, so that a wrong prime or a glob that is too wide shows."""
    found = {}
    for (name, time), table in sorted(model.tables.items(), key=lambda item: item[1].position.line or 0):
        if isinstance(table, FormulaTable):
            in_one_slice = model.tables.get((name, 0)) is table
            node, *parents = model.references([(name, 0), *table.parents], 0 if in_one_slice else time)
            found[table] = {"variable": name, "node": node, "parents": parents, "line": table.position.line}
    return list(found.values())


def info_lines(info: Info) -> Iterator[str]:
    model = info.model
    yield from structure_lines(model)
    if info.tables or not model.tables:
        yield f"tables: {'all usable' if info.tables else 'none'}"
    else:
        yield f"tables: missing or unusable for {counted(len(info.table_problems), 'variable')}, such as"
        yield from (f"  {problem}" for problem in info.table_problems[:_MOST_PROBLEMS])
    yield from open_lines(info.left_open)
    if info.rescaled:
        yield f"note: rounding noise was mended, and the rows rescaled exactly to sum to 1, in {listing(info.rescaled)}"
    yield from (f"note: {note}" for note in (*model.notes, *map(model.omission_text, model.omitted_from_initial)))


def info_json(info: Info) -> dict[str, Any]:
    model = info.model
    names = "dynamic", "convention", "variables", "static", "terminals", "decisions", "states", "restricted", "notes"
    data = {"model": model.file} | {name: getattr(model, name) for name in names}
    for block in ("initial", "initial_bidirected"):
        data[block] = [edge.ends for edge in getattr(model, block)]
    for block in ("step", "step_bidirected"):
        data[block] = [(edge.parent, edge.child, edge.lag) for edge in getattr(model, block)]
    data["early"] = [(name, time, model.parents(name, time)) for name, time in sorted(model.replaced)]
    data["links"] = [(link.one, link.other, link.lag, link.mark) for link in model.links]
    return data | {
        "equivalence_class": model.equivalence,
        "latent": model.latent,
        "labels": model.labels,
        "parameters": {name: expression_text(each.operands[0]) for name, each in model.parameters.items()},
        "formulas": _formulas(model),
        "tables": info.tables,
        "table_problems": info.table_problems,
        "rescaled": info.rescaled,
        "open": info.left_open,
    }
