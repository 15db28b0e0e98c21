"""Everything that `import dbncheck` offers."""

from dbncheck.api.batch import batch
from dbncheck.api.convert import convert, dumps, unroll
from dbncheck.api.diff import diff
from dbncheck.api.display import register_displays
from dbncheck.api.draw import draw
from dbncheck.api.effect import effect
from dbncheck.api.generate import generate
from dbncheck.api.info import info
from dbncheck.api.lint import lint
from dbncheck.api.load import load, observe, parse
from dbncheck.api.lump import lump_apply, lump_check, lump_find
from dbncheck.api.plot import plot
from dbncheck.api.project import project
from dbncheck.api.suggest import blanket, separator, suggest
from dbncheck.api.trace import curve, quantity, sensitivity, states, trace, trace_at, traces
from dbncheck.api.verify import solve, verify
from dbncheck.base.errors import InputError
from dbncheck.formats.objects import from_causallearn, from_networkx, from_pgmpy, from_pyagrum, from_tigramite
from dbncheck.model.builder import Builder
from dbncheck.model.changes import TableChange, TableChanges
from dbncheck.model.edges import Edge
from dbncheck.model.template import Model
from dbncheck.reports.graphviz import render
from dbncheck.results.batch import Batch, ModelResult
from dbncheck.results.differences import Change, Changes, Difference, Drift, Shift
from dbncheck.results.effects import CausalEffect
from dbncheck.results.lints import Lint, Mistake
from dbncheck.results.lumping import ErrorBounds, Evidence, Finding, Lumpability, Lumping, Reduction
from dbncheck.results.models import Conversion, Info, Phases, Projection
from dbncheck.results.suggestions import Separator, Suggestions
from dbncheck.results.traces import (
    Curve,
    Effect,
    ParameterEffect,
    Point,
    Quantity,
    QuantityRow,
    Sensitivity,
    StateSequence,
    TraceList,
)
from dbncheck.results.verification import (
    ChosenRow,
    Explanation,
    Farthest,
    Fix,
    Hop,
    Margin,
    Numbers,
    Oriented,
    Report,
    Result,
    Solution,
    Story,
    Timeline,
    Witness,
)
from dbncheck.temporal.trace import Trace

__all__ = [
    "Batch",
    "Builder",
    "CausalEffect",
    "Change",
    "Changes",
    "ChosenRow",
    "Conversion",
    "Curve",
    "Difference",
    "Drift",
    "Edge",
    "Effect",
    "ErrorBounds",
    "Evidence",
    "Explanation",
    "Farthest",
    "Finding",
    "Fix",
    "Hop",
    "Info",
    "InputError",
    "Lint",
    "Lumpability",
    "Lumping",
    "Margin",
    "Mistake",
    "Model",
    "ModelResult",
    "Numbers",
    "Oriented",
    "ParameterEffect",
    "Phases",
    "Point",
    "Projection",
    "Quantity",
    "QuantityRow",
    "Reduction",
    "Report",
    "Result",
    "Sensitivity",
    "Separator",
    "Shift",
    "Solution",
    "StateSequence",
    "Story",
    "Suggestions",
    "TableChange",
    "TableChanges",
    "Timeline",
    "Trace",
    "TraceList",
    "Witness",
    "batch",
    "blanket",
    "convert",
    "curve",
    "diff",
    "draw",
    "dumps",
    "effect",
    "from_causallearn",
    "from_networkx",
    "from_pgmpy",
    "from_pyagrum",
    "from_tigramite",
    "generate",
    "info",
    "lint",
    "load",
    "lump_apply",
    "lump_check",
    "lump_find",
    "observe",
    "parse",
    "plot",
    "project",
    "quantity",
    "render",
    "sensitivity",
    "separator",
    "solve",
    "states",
    "suggest",
    "trace",
    "trace_at",
    "traces",
    "unroll",
    "verify",
]

register_displays()
