"""Reading pyAgrum's JSON, for a `BayesNet` or a `KTBN`."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from dbncheck.base.source import File, Source
from dbncheck.formats.slices.folding import Layout, fold
from dbncheck.formats.slices.names import interpret
from dbncheck.formats.slices.network import Network, Reading
from dbncheck.model.layouts import RawRows, in_rows, last_parent_fastest
from dbncheck.model.template import Model

_HINT = "save the file again from pyAgrum"
_MOST_STATES = 10_000  # a longer range is taken as having no discrete states


def read_json(source: Source, hint: str) -> Any:
    """Numbers stay text, as written. A repeated key is an error, since one of its values would be dropped."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(data := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise source.error(f"the key `{key}` is given twice", "join its two values", 1)
        return data

    try:
        return json.loads(source.text, parse_float=str, parse_int=str, object_pairs_hook=unique)
    except json.JSONDecodeError as fault:
        raise source.error(f"this is not JSON: {fault.msg}", hint, fault.lineno, fault.colno) from None
    except RecursionError:
        raise source.error("the JSON is nested too deeply", hint, 1) from None


def read_jgum(file: File, reading: Reading) -> Model:
    source = file.decode()
    data = read_json(source, _HINT)
    if not _well_formed(data):
        raise source.error("this is not a Bayesian network with `nodes` and `parents`", _HINT, 1)
    network = Network(Source(source.name))
    for node in data["nodes"]:
        found = re.fullmatch(r"(?s)(.+?)(\{.*\}|\+?\[[^\[\]]*\])", node)
        name, domain = (node, "[2]") if node in data["parents"] or not found else found.groups()
        network.declare(name, _states(domain), 1)
    for name, parents in data["parents"].items():
        sizes = [len(network.variables[network.known(member, 1)].states) for member in (name, *parents)]
        numbers = data.get("cpt", {}).get(name)
        network.define(name, parents, partial(_rows, numbers, sizes) if isinstance(numbers, list) else None, 1)
    properties = data.get("properties", {})
    if "KTBN.k" not in properties or reading.time_pattern:
        return interpret(network, reading)
    return fold_ktbn(network, str(properties.get("KTBN.atemporal", "")).split(","))


def fold_ktbn(network: Network, atemporal: Sequence[str]) -> Model:
    found = {node: re.fullmatch(r"(.+)\[([0-9]{1,4})\]", node) for node in network.variables if node not in atemporal}
    places = {node: (match[1], int(match[2])) for node, match in found.items() if match}
    return fold(network, Layout(places, "in a pyAgrum KTBN's slices", stated=True)) if places else network.plain()


def _well_formed(data: Any) -> bool:
    def texts(value: Any) -> bool:
        return isinstance(value, list) and all(isinstance(item, str) for item in value)

    return (
        isinstance(data, Mapping)
        and data.get("type", "BN") == "BN"
        and texts(data.get("nodes"))
        and all(isinstance(data.get(key, {}), Mapping) for key in ("cpt", "properties"))
        and isinstance(data.get("parents"), Mapping)
        and all(map(texts, data["parents"].values()))
    )


def _states(domain: str) -> list[str]:
    """pyAgrum's short syntax: {a|b}, [count], [first,last] or [ticks of intervals]."""
    if domain[0] == "{":
        return domain[1:-1].split("|")
    ticks = domain.lstrip("+")[1:-1].split(",")
    if len(ticks) > 2 or not all(re.fullmatch("-?[0-9]{1,9}", tick) for tick in ticks):
        return [f"[{low};{high}{'[' if high != ticks[-1] else ']'}" for low, high in pairwise(ticks)]
    values = range(int(ticks[0])) if len(ticks) == 1 else range(int(ticks[0]), int(ticks[1]) + 1)
    return list(map(str, values)) if len(values) <= _MOST_STATES else []


def _rows(numbers: list[Any], sizes: list[int]) -> RawRows:
    return last_parent_fastest(in_rows(list(map(str, numbers)), sizes[0]), sizes[1:])
