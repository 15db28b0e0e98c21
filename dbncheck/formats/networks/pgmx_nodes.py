"""How ProbModelXML refers to nodes. One in a time slice is called `Name [slice]`."""

import re
from copy import deepcopy
from xml.etree.ElementTree import Element

from dbncheck.base import limits
from dbncheck.base.names import normal
from dbncheck.formats.networks.xml import Document


def place(document: Document, reference: Element) -> tuple[str, int | None]:
    """The variable and the slice that an element names. A static node has no slice."""
    name, time = normal(document.attribute(reference, "name")), reference.get("timeSlice")
    if suffix := re.fullmatch(r"(.*) \[([0-9]+)\]", name):
        name, time = suffix[1], time or suffix[2]
    if time is None:
        return name, None
    if not (time.isdecimal() and len(time) < 9 and int(time) <= limits.LAG):
        raise document.error(reference, f"`{time[:20]}` is not a time slice up to the limit of {limits.LAG:,}")
    return name, int(time)


def node(document: Document, reference: Element) -> str:
    name, time = place(document, reference)
    return name if time is None else f"{name} [{time}]"


def members(potential: Element) -> list[Element]:
    """A potential's own node, then its parents. Before version 1.0, a utility stands apart from its parents."""
    return potential.findall("UtilityVariable") + potential.findall("Variables[1]/Variable")


def one_slice_later(document: Document, potential: Element) -> Element:
    """A copy in which each node is the next of its variable."""
    later = deepcopy(potential)
    for old, new in zip(potential.iter(), later.iter(), strict=True):
        document.lines[new] = document.lines[old]
        if old.tag.endswith("Variable") and "name" in old.attrib:
            name, time = place(document, old)
            new.attrib = {"name": name} | ({} if time is None else {"timeSlice": str(time + 1)})
        elif old.tag in ("Covariate", "Function"):
            new.text = re.sub(r"(?<= \[)[0-9]{1,4}(?=\])", lambda found: str(int(found[0]) + 1), old.text or "")
    return later
