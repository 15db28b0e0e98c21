"""Reading BoolNet's Boolean networks, under synchronous update. They have no initial distribution."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from functools import partial, reduce
from operator import and_, or_
from types import SimpleNamespace
from typing import Any, NamedTuple

from dbncheck.base.names import normal
from dbncheck.base.parsing import Language
from dbncheck.base.source import File, Source
from dbncheck.base.text import listing
from dbncheck.formats.graphs.links import require_distinct
from dbncheck.formats.slices.network import Reading
from dbncheck.model.builder import Builder
from dbncheck.model.formulas.expressions import Parent
from dbncheck.model.layouts import RawRows
from dbncheck.model.numbers import exact
from dbncheck.model.template import Model

_CONSTANTS = {"0": 0, "1": -1, "false": 0, "true": -1}  # with every bit alike


class _Factor(NamedTuple):
    name: str
    lag: int
    line: int | None


class _Operation(NamedTuple):
    """On so many of the values before it. With no `operator` it is a negation."""

    operator: Callable[[int, int], int] | None
    operands: int


_Code = list[_Factor | _Operation]  # in postfix order, so that no depth of brackets needs recursion


class _Rule(NamedTuple):
    target: str
    code: _Code
    probability: str | None
    line: int | None


def _joined(operator: Callable[[int, int], int] | None, parts: list[_Code]) -> _Code:
    """Onto the longest part, so that deep nesting is not quadratic."""
    longest = max(parts, key=len)
    longest += [item for part in parts if part is not longest for item in part]
    longest.append(_Operation(operator, len(parts)))
    return longest


def _factor(parts: list[Any]) -> _Code:
    name, subscript = parts
    return [_Factor(normal(str(name)), abs(int(subscript[1:-1])) if subscript else 1, name.line)]


def _rule(parts: list[Any]) -> _Rule:
    target, code, probability = parts
    return _Rule(normal(str(target)), code, probability, target.line)


_CALLBACKS = SimpleNamespace(
    start=list,
    rule=_rule,
    disjunction=partial(_joined, or_),
    conjunction=partial(_joined, and_),
    negation=partial(_joined, None),
    factor=_factor,
)
_WORDS = {"NAME": "a name", "COMMA": "`,`", "_AND": "`&`, `|`", "_CLOSE": "`)`", "_END": "the end of the line"}
_HINTS = (
    (r"\b(all|any|maj|sum[gli][ts]|time[gli][ts])\s*\0", "BoolNet's functions are not read: write the rule with ! & |"),
    ("", "a rule looks like `A, B & !(C | D)`"),
)
_LANGUAGE = Language("bnet", _CALLBACKS, _WORDS, _HINTS)


def _from_spreadsheet(source: Source) -> Source:
    """A spreadsheet, or R, may have quoted the cells, or put another separator between them."""
    header = re.match(r'(?i)\s*"?targets"?[ ]*([,;\t])', source.text)
    if not header or (header[1] == "," and '"' not in source.text):
        return source
    rows = (next(csv.reader([line], delimiter=header[1], skipinitialspace=True), []) for line in source.lines)
    return Source(source.name, "\n".join(", ".join(filter(None, cells)) for cells in rows))


def read_bnet(file: File, reading: Reading) -> Model:
    source = _from_spreadsheet(file.decode())
    header = re.search(r"(?im)^[ \t]*+targets[ \t]*+,[ \t]*+(factors|functions)\b[^\n]*", source.text)
    if header and not re.search(r"(?m)^[^#\n]*,", source.text[: header.start()]):
        source = Source(source.name, "\n" * source.text.count("\n", 0, header.end()) + source.text[header.end() :])
    builder = Builder(source)
    builder.has_initial = builder.has_step = True
    rules = _rules_by_target(source)
    factors = {name: list(_variables_in(found, rules)) for name, found in rules.items()}
    inputs = {factor.name: factor.line for used in factors.values() for factor in used if factor.name not in rules}
    for name, line in ({name: found[0].line for name, found in rules.items()} | inputs).items():
        builder.variable(name, line=line)
    for name, found in rules.items():
        parents = list(dict.fromkeys((factor.name, factor.lag) for factor in factors[name]))
        builder.table(name, parents, partial(_rows, found, parents, None), time=None, line=found[0].line)
        for time in range(1, max((lag for _, lag in parents), default=0)):  # BoolNet reads a time before 0 as 0
            early = list(dict.fromkeys((parent, min(lag, time)) for parent, lag in parents))
            builder.table(name, early, partial(_rows, found, early, time), time=time, line=found[0].line)
    for name, line in inputs.items():
        builder.table(name, [(name, 1)], [[1, 0], [0, 1]], time=None, line=line)
    if inputs:
        builder.notes.append(f"inputs with no rule keep their first value, as in BoolNet: {listing(inputs)}")
    return require_distinct(builder.build("synchronous Boolean update"), reading, inputs)


def _rules_by_target(source: Source) -> dict[str, list[_Rule]]:
    rules: dict[str, list[_Rule]] = {}
    for rule in _LANGUAGE.parse(source):
        earlier = rules.setdefault(rule.target, [])
        if earlier and not (rule.probability and earlier[0].probability):
            raise source.error(f"`{rule.target}` has two rules", "remove one, or give each a probability", rule.line)
        earlier.append(rule)
    return rules


def _variables_in(rules: list[_Rule], targets: Collection[str]) -> Iterator[_Factor]:
    """`true` is a constant, unless it has a rule."""
    for item in (item for rule in rules for item in rule.code):
        if isinstance(item, _Factor):
            if item.name.lower() not in _CONSTANTS or (item.name in targets and not item.name.isdigit()):
                yield item


def _rows(rules: list[_Rule], parents: list[Parent], time: int | None) -> RawRows:
    """Evaluate each rule on all rows at once, with one bit for each row."""
    count = 2 ** len(parents)
    columns = {}
    for place, parent in enumerate(parents):
        run = count >> (place + 1)
        columns[parent] = int(("0" * run + "1" * run) * 2**place, 2)
    outputs = []
    for rule in rules:
        stack: list[int] = []
        for item in rule.code:
            if isinstance(item, _Factor):
                parent = item.name, min(item.lag, time) if time else item.lag
                stack.append(columns[parent] if parent in columns else _CONSTANTS[item.name.lower()])
            elif item.operator:
                stack[-item.operands :] = [reduce(item.operator, stack[-item.operands :])]
            else:
                stack[-1] = ~stack[-1]
        outputs.append(format(stack[0] & ((1 << count) - 1), f"0{count}b"))
    weights = [exact(str(rule.probability or 1)) for rule in rules]
    rows = {
        bits: [sum((w for w, bit in zip(weights, bits, strict=True) if bit == state), Fraction(0)) for state in "01"]
        for bits in set(zip(*outputs, strict=True))
    }
    return [rows[bits] for bits in zip(*outputs, strict=True)]
