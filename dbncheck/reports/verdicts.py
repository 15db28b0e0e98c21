"""The report of `verify`, as text and as JSON."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from fractions import Fraction
from functools import partial
from typing import Any

from dbncheck.base.text import capped, counted, indented, shorten
from dbncheck.base.verdicts import ERROR, HOLDS, UNKNOWN, VIOLATED
from dbncheck.model.numbers import spell_number
from dbncheck.model.template import Model
from dbncheck.reports.numbers import digits_text, number_json, numbers_json, numbers_lines, story_json, story_lines
from dbncheck.reports.openness import chosen_lines, effect_json, effect_lines, open_lines
from dbncheck.reports.paths import edge_line, path_json, path_lines, path_text
from dbncheck.reports.timelines import timeline
from dbncheck.reports.traces import quantity_json, quantity_line
from dbncheck.results.verification import Explanation, Fix, Margin, Report, Result, Solution, Witness
from dbncheck.spec.atoms import spell_reference

MARKS = {HOLDS: "✓", VIOLATED: "✗", UNKNOWN: "?", ERROR: "✗"}
_MOST_TIMELINES = 8
_FORMULA_WIDTH, _ATOM_WIDTH = 200, 100


def report_lines(report: Report) -> Iterator[str]:
    for result in report.properties:
        yield from result_lines(result)
    yield summary(report)


def summary(report: Report) -> str:
    counts = Counter(result.verdict for result in report.properties)
    words = {HOLDS: "holds" if counts[HOLDS] == 1 else "hold", VIOLATED: VIOLATED, UNKNOWN: UNKNOWN}
    tally = ", ".join(f"{counts[verdict]:,} {word}" for verdict, word in words.items() if counts[verdict])
    return f"{counted(len(report.properties), 'property', 'properties')}: {tally}"


def report_headline(report: Report) -> str:
    """The first property that is to blame, since a failing `assert` shows only this."""
    if report:
        return summary(report)
    first = next(result for result in report.properties if result.verdict == report.verdict)
    others = sum(not result for result in report.properties) - 1
    return result_headline(first) + (f"; {others:,} more do not hold" if others else "")


def result_headline(result: Result) -> str:
    text = f"{shorten(result.name)} {outcome(result)}"
    if result.witness:
        return f"{text}: {next(witness_lines(result.model, result.witness), result.witness.atom)}"
    return f"{text}: {result.reason}" if result.reason else text


def witness_headline(witness: Witness) -> str:
    text = f"{shorten(witness.atom)} is {witness.value} at t={witness.time}"
    return f"{text}: {path_text(witness.path, dynamic=True)}" if witness.path else text


def result_lines(result: Result) -> Iterator[str]:
    name = "" if result.name == result.formula else f"{result.name}  "
    yield f"{MARKS[result.verdict]} {name}{shorten(result.formula, _FORMULA_WIDTH)}  {outcome(result)}"
    yield from indented(details(result), 4)


def outcome(result: Result) -> str:
    if result.time is None or not result.model.dynamic:
        return result.verdict
    return f"violated at t={result.time}" + ("" if result.first else " (perhaps earlier too)")


def details(result: Result, *, timelines: bool = True) -> Iterator[str]:
    """What a reader needs to act on a verdict."""
    if result.reason:
        yield result.reason
    yield from open_lines(result.left_open)
    if result.witness:
        yield from chosen_lines(result.model, result.witness)
        yield from witness_lines(result.model, result.witness)
    yield from capped(map(quantity_line, result.bounds), _MOST_TIMELINES, "and {} more")
    yield from capped(
        (margin_line(each, result.model.dynamic) for each in result.margins), _MOST_TIMELINES, "and {} more"
    )
    if timelines and result.verdict != HOLDS and result.model.dynamic:
        shown = [line for line in result.timelines if line.blamed] or result.timelines
        lines = (f"{shorten(line.atom.text, _ATOM_WIDTH)}  {timeline(line.trace)}" for line in shown if not line.once)
        yield from capped(lines, _MOST_TIMELINES, "and {} more; `dbncheck trace` shows any atom")
    if result.verdict != UNKNOWN and not all(line.atom.structural for line in result.timelines):
        yield f"proved by: {', '.join(result.engines)}"
    yield from result.notes
    if result.explanation:
        yield from _explanation_lines(result.model, result.explanation)


def margin_line(margin: Margin, dynamic: bool = True) -> str:
    atom, number = shorten(margin.subject.quantity, _ATOM_WIDTH), digits_text(margin.value)
    when = "in the limit" if margin.time is None else f"at t={margin.time}"
    if margin.alone:
        return f"{atom}  is {number}" + (f" {when}" if dynamic and margin.subject.moves else "")
    return f"{atom}  comes nearest its bound {when}, with {number}" + ("" if margin.proved else " (of the times tried)")


def witness_lines(model: Model, witness: Witness) -> Iterator[str]:
    atom = witness.subject
    when = f" at t={witness.time}" if model.dynamic else ""
    if not witness.blames:
        return
    if witness.forbidden:
        node = path_text([replace(witness.forbidden, edge=None)], model.dynamic)
        yield f"{node} may not be adjusted for: it is on a causal path, or follows from a node that is"
    if witness.path:
        yield from path_lines(model, witness.path)
    elif witness.folded:
        yield path_text(witness.folded, model.dynamic)
    elif witness.numbers:
        yield from numbers_lines(witness.numbers)
        yield from story_lines(witness.story) if witness.story else ()
    elif atom.structural and atom.has_path(witness.value):
        yield f"the path{when} is too long to list"
    elif atom.structural:
        kind = {"reaches": "directed", "dsep": "open", "adjusts": "open back-door"}[atom.kind.name]
        yield f"{shorten(atom.text, _ATOM_WIDTH)} has no {kind} path{when}"


def _explanation_lines(model: Model, explanation: Explanation) -> Iterator[str]:
    if witness := explanation.across_time:
        failure = f"{shorten(witness.atom, _FORMULA_WIDTH)} fails at t={witness.time}"
        yield f"but the same sets are connected across time: {failure}"
        yield from indented(witness_lines(model, witness))
    if explanation.remove is not None:
        yield from _fix_lines(explanation.remove, "remove", "edge", partial(edge_line, model))
    if explanation.observe is not None:
        yield from _fix_lines(explanation.observe, "observe", "variable", spell_reference)
    if explanation.tolerance:
        yield f"holds up to ±{explanation.tolerance}% on every probability in the tables, and perhaps further"
    elif explanation.tolerance is not None:
        yield "it was not proved for any change to the tables"
    if explanation.entries:
        yield from effect_lines(explanation.entries)
    if explanation.repaired:
        yield f"  which gives {explanation.repaired}"


def _fix_lines[Item](fix: Fix[Item], verb: str, noun: str, text: Callable[[Item], str]) -> Iterator[str]:
    if fix.items is not None:
        quality = "the fewest" if fix.proved else "minimal, perhaps not the fewest"
        yield f"to make it hold, {verb} {counted(len(fix.items), noun)} ({quality}):"
        yield from indented(map(text, fix.items))
    elif fix.proved:
        yield f"there is no {noun} set to {verb} that makes it hold"
    else:
        yield f"no {noun} set to {verb} was found within the budget"


def solution_headline(found: Solution) -> str:
    values = (("holds", found.holds), ("is violated", found.violated))
    both = [f"{word} at {found.parameter} = {spell_number(value)}" for word, value in values if value is not None]
    text = f"it {', and '.join(both)}" if len(both) == 2 else f"no change was found with {found.parameter}"
    return f"{text}: {found.reason}" if found.reason else text


def solution_lines(found: Solution) -> Iterator[str]:
    values = [value for value in (found.holds, found.violated) if value is not None]
    for value, report in zip(values, found.reports, strict=False):
        yield f"with {found.parameter} = {spell_number(value)}:"
        yield from indented(line for result in report.properties for line in result_lines(result))
    if not values:
        yield from (line for result in found.reports[0].properties for line in result_lines(result))
    yield solution_headline(found)


def solution_json(found: Solution) -> dict[str, Any]:
    """The properties are those at the first of its values."""

    def number(value: Fraction | None) -> float | None:
        return None if value is None else int(value) if value.denominator == 1 else float(value)

    solve = {"parameter": found.parameter, "holds": number(found.holds), "violated": number(found.violated)}
    return report_json(found.reports[0]) | {"verdict": found.verdict, "solve": solve | {"reason": found.reason}}


def report_json(report: Report) -> dict[str, Any]:
    return {
        "model": report.model.file,
        "verdict": report.verdict,
        "properties": list(map(result_json, report.properties)),
    }


def result_json(result: Result) -> dict[str, Any]:
    fields = "name", "formula", "verdict", "reason", "engines", "checker", "time", "first", "file", "line", "notes"
    data = {name: getattr(result, name) for name in fields}
    data["witness"] = _witness_json(result.witness)
    data["text"] = [outcome(result), *details(result)]
    if result.expanded != result.formula:
        data["expanded"] = result.expanded
    if result.digest:
        data["digest"] = result.digest
    if result.left_open:
        data["open"], data["bounds"] = result.left_open, list(map(quantity_json, result.bounds))
    if result.margins:
        data["margins"] = [
            {"atom": each.atom, "time": each.time, "value": number_json(float(each.value)), "proved": each.proved}
            for each in result.margins
        ]
    if result.explanation:
        data["explanation"] = _explanation_json(result.explanation)
    return data


def _witness_json(witness: Witness | None) -> dict[str, Any] | None:
    if witness is None:
        return None
    data: dict[str, Any] = {"atom": witness.atom, "time": witness.time, "path": path_json(witness.path)}
    if witness.numbers:
        data["numbers"] = numbers_json(witness.numbers)
    if witness.parameters:
        data["parameters"] = {name: float(value) for name, value in witness.parameters.items()}
    if witness.completion:
        data["completion"] = witness.completion
    if witness.orientations is not None:
        data["orientations"] = list(map(asdict, witness.orientations))
    if witness.forbidden:
        data["forbidden"] = {"variable": witness.forbidden.variable, "time": witness.forbidden.time}
    if witness.story:
        data["story"] = story_json(witness.story)
    return data


def _explanation_json(explanation: Explanation) -> dict[str, Any]:
    data: dict[str, Any] = {"remove": None, "observe": None, "across_time": _witness_json(explanation.across_time)}
    if explanation.tolerance is not None:
        data["tolerance"] = float(explanation.tolerance / 100)
    if explanation.entries:
        data["entries"] = list(map(effect_json, explanation.entries))
    if (remove := explanation.remove) is not None:
        edges = None if remove.items is None else [edge._asdict() for edge in remove.items]
        data["remove"] = {"edges": edges, "proved": remove.proved}
    if (observe := explanation.observe) is not None:
        nodes = None if observe.items is None else list(map(spell_reference, observe.items))
        data["observe"] = {"nodes": nodes, "proved": observe.proved, "atom": explanation.repaired}
    return data
