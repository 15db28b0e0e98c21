"""Writing GeNIe's `.xdsl`, with time on the temporal plate."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dbncheck.base.text import printable
from dbncheck.formats.identifiers import PLACEHOLDER, genie_identifier
from dbncheck.formats.writing import Written, decimal, rows_or_placeholder, table_parents
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.template import Model

_SHOWN_SLICES = 10  # GeNIe's default
_GRID_COLUMNS, _MARGIN = 6, 40
_CELL_WIDTH, _CELL_HEIGHT = 160, 90  # in pixels, of which a node takes all but the margin


def write_xdsl(model: Model) -> Written:
    if model.replaced or model.unfolding.static_reads_slice_0:
        message = "as .xdsl the model would lose the edges of its opening slices"
        hint = "GeNIe has no early slice with its own edges, nor a static node that reads slice 0; write .dbn or .bif"
        raise model.error(message, hint)
    root = Element("smile", version="1.0", id="Network", numsamples="10000")
    nodes = SubElement(root, "nodes")
    names = [model.unfolding.names[variable] for variable, _ in model.unfolding.first_nodes()]
    kinds = _temporal_types(model)
    for name in names:
        attributes = {"dynamic": kinds[name]} if name in kinds else {}
        _define(nodes, model, name, 0, table_parents(model, name, 0), attributes)
    if model.dynamic:
        dynamic = SubElement(root, "dynamic", numslices=str(max(_SHOWN_SLICES, model.opening + 1)))
        for name in names:
            if name not in model.is_static:
                _define_orders(dynamic, model, name)
    _add_layout(root, names)
    indent(root, "\t")
    text = f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
    return Written(text, None if model.dynamic else "none")


def _temporal_types(model: Model) -> dict[str, str]:
    """A node that has none is contemporal."""
    if not model.dynamic:
        return {}
    feeding_slice_0 = {edge.parent for edge in model.initial if edge.child not in model.is_static}
    anchors = (feeding_slice_0 & model.is_static) - {edge.parent for edge in model.step}
    kinds = dict.fromkeys(model.variables, "plate")
    return kinds | dict.fromkeys(model.terminals, "terminal") | dict.fromkeys(anchors, "anchor")


def _define_orders(section: Element, model: Model, name: str) -> None:
    """GeNIe wants a table for each order up to the longest lag, with the parents of slice 0 first."""
    rank = {parent: place for place, parent in enumerate(table_parents(model, name, 0))}
    step = sorted(table_parents(model, name, model.opening), key=lambda parent: (parent[1], rank.get(parent, 0)))
    for order in range(1, max((lag for _, lag in step), default=0) + 1):
        parents = [(parent, lag) for parent, lag in step if lag <= order]
        _define(section, model, name, order, parents, {"order": str(order)})


def _define(
    section: Element, model: Model, name: str, time: int, parents: list[Parent], attributes: dict[str, str]
) -> None:
    is_decision, table = name in model.decisions, model.find_table(name, time)
    is_utility = table is not None and table.is_utility
    kind = "utility" if is_utility else "cpt"
    node = SubElement(section, "decision" if is_decision else kind, {"id": genie_identifier(name)} | attributes)
    if time == 0:
        for state in model.states[name]:
            SubElement(node, "state", id=genie_identifier(state))
    if own := [genie_identifier(parent) for parent, lag in parents if lag == time]:
        SubElement(node, "parents").text = " ".join(own)
    if is_decision:
        return
    if table and is_utility:
        SubElement(node, "utilities").text = " ".join(decimal(number) for (number,) in table.ordered_rows(parents))
        return
    rows, is_placeholder = rows_or_placeholder(model, name, time, parents)
    SubElement(node, "probabilities").text = " ".join(decimal(number) for row in rows for number in row)
    if is_placeholder:
        SubElement(node, "property", id=PLACEHOLDER).text = "uniform"


def _add_layout(root: Element, names: list[str]) -> None:
    """GeNIe draws, and pyAgrum requires, this section."""
    genie = SubElement(SubElement(root, "extensions"), "genie", version="1.0", app="dbncheck", name="Network")
    for place, name in enumerate(names):
        row, column = divmod(place, _GRID_COLUMNS)
        left, top = _CELL_WIDTH * column, _CELL_HEIGHT * row
        drawn = SubElement(genie, "node", id=genie_identifier(name))
        SubElement(drawn, "name").text = printable(name)
        SubElement(drawn, "interior", color="e5f6f7")
        SubElement(drawn, "outline", color="000080")
        SubElement(drawn, "font", color="000000", name="Arial", size="8")
        SubElement(
            drawn, "position"
        ).text = f"{left + _MARGIN} {top + _MARGIN} {left + _CELL_WIDTH} {top + _CELL_HEIGHT}"
