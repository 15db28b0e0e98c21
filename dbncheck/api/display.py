"""How each result shows itself: as `str`, as `repr`, and in Jupyter. See base/display.py."""

from collections.abc import Callable, Iterable
from typing import Any

from dbncheck.base.display import Shown, headline, html_fragment, text_lines
from dbncheck.base.text import counted
from dbncheck.model.template import Model
from dbncheck.reports import (
    differences,
    effects,
    html,
    lints,
    lumping,
    models,
    numbers,
    projections,
    streams,
    suggestions,
    traces,
    verdicts,
)
from dbncheck.reports.timelines import timeline
from dbncheck.results.batch import ModelResult
from dbncheck.results.differences import Difference
from dbncheck.results.effects import CausalEffect
from dbncheck.results.lints import Lint
from dbncheck.results.lumping import Finding, Lumpability, Lumping, Reduction
from dbncheck.results.models import Conversion, Info, Phases, Projection
from dbncheck.results.suggestions import Separator, Suggestions
from dbncheck.results.traces import Curve, Quantity, Sensitivity, StateSequence, TraceList
from dbncheck.results.verification import Margin, Numbers, Report, Result, Solution, Story, Witness
from dbncheck.temporal.trace import Trace
from dbncheck.verification.atoms import report_curves

_TEXTS: dict[type, Callable[[Any], Iterable[str]]] = {
    Conversion: lambda conversion: conversion.text.splitlines(),
    CausalEffect: effects.effect_lines,
    Curve: traces.curve_lines,
    Difference: differences.difference_lines,
    Finding: lumping.finding_lines,
    Info: models.info_lines,
    Lint: lambda found: lints.finding_lines(lints.lint_json(found)),
    Lumpability: lumping.check_lines,
    Lumping: lumping.find_lines,
    Margin: lambda margin: [verdicts.margin_line(margin)],
    Model: models.structure_lines,
    ModelResult: streams.record_lines,
    Numbers: numbers.numbers_lines,
    Phases: lambda phases: [line for phase in phases for line in text_lines(phase)],
    Projection: lambda projection: projections.projection_text(projection, "dbn").splitlines(),
    Solution: verdicts.solution_lines,
    Story: numbers.story_lines,
    Quantity: traces.quantity_lines,
    Sensitivity: traces.sensitivity_lines,
    Reduction: lumping.apply_lines,
    Report: verdicts.report_lines,
    Result: verdicts.result_lines,
    Separator: suggestions.separator_lines,
    StateSequence: traces.states_lines,
    Suggestions: suggestions.suggestion_lines,
    Trace: lambda trace: [timeline(trace)],
    TraceList: lambda found: [f"{atom}  {timeline(trace)}" for atom, trace in zip(found.atoms, found, strict=False)],
    Witness: lambda witness: [headline(witness)],
}
_HEADLINES: dict[type, Callable[[Any], str]] = {
    Conversion: lambda conversion: f"of {counted(len(conversion.text), 'character')}",
    CausalEffect: effects.effect_headline,
    Curve: traces.curve_headline,
    Difference: differences.difference_headline,
    Finding: lambda finding: " ".join(lumping.finding_lines(finding)),
    Info: lambda info: models.model_headline(info.model),
    Lint: lints.lint_headline,
    Lumpability: lambda found: f"{found.required} {headline(found[found.required])}",
    Lumping: lambda found: f"{numbers.count_text(found.before)} to {numbers.count_text(found.after)} joint states",
    Margin: verdicts.margin_line,
    Model: models.model_headline,
    ModelResult: lambda record: " ".join(line.strip() for line in streams.record_lines(record)),
    Numbers: lambda found: "; ".join(numbers.numbers_lines(found)),
    Phases: lambda phases: f"of {counted(len(phases), 'projection')}",
    Projection: lambda projection: f"at t={projection.time}, {counted(len(projection.graph.edges), 'edge')}",
    Solution: verdicts.solution_headline,
    Story: lambda story: next(numbers.story_lines(story)).rstrip(":"),
    Quantity: traces.quantity_line,
    Sensitivity: lambda found: traces.quantity_line(found.quantity),
    Reduction: lambda found: f"{found.verdict}: {next(lumping.apply_lines(found))}",
    Report: verdicts.report_headline,
    Result: verdicts.result_headline,
    Separator: lambda found: f"{found.verdict}: {list(suggestions.separator_lines(found))[-1]}",
    StateSequence: lambda found: f"of {counted(len(found.pairs), 'state')}",
    Suggestions: lambda found: f"of {counted(sum(map(len, (*found.atoms.values(), *found.later.values()))), 'atom')}",
    Trace: traces.trace_headline,
    TraceList: lambda found: ", ".join(map(traces.trace_headline, found)),
    Witness: verdicts.witness_headline,
}
_PAGES: dict[type, Callable[[Any], str]] = {
    Model: html.model_fragment,
    Report: lambda report: html.report_fragment(report, report_curves(report)),
    Result: lambda result: html_fragment(Report(result.model, (result,))) or "",
    Shown: lambda result: html.text_fragment(text_lines(result)),
    Trace: html.trace_fragment,
}


def register_displays() -> None:
    for kind, text in _TEXTS.items():
        text_lines.register(kind, text)
    for kind, line in _HEADLINES.items():
        headline.register(kind, line)
    for kind, page in _PAGES.items():
        html_fragment.register(kind, page)
