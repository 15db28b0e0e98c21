"""`indep` and `mi` on an open model, proved by d-separation or on a linear span.

Leave each uncertain node and its parents as axes, in place of its table. The distribution in every completion is then a
sum of multiples of those for their settings. If the sides are independent on the whole span of those, they are in every
completion.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import compress, product
from random import Random

import numpy as np

from dbncheck.base.budget import STOPS, Budget, OutOfReach, why_stopped
from dbncheck.model.completions import Choice, Completion, Openness, RowRange, UncertainTable
from dbncheck.model.entries import Row
from dbncheck.model.tables import OpenPart, Table
from dbncheck.model.template import Model
from dbncheck.spec.atoms import Atom
from dbncheck.spec.kinds import INDEP
from dbncheck.stochastic.axes import Axes, Axis, Role
from dbncheck.stochastic.compile.tables import table_of
from dbncheck.stochastic.inference.robust import OpenQuery
from dbncheck.stochastic.kernel.products import indicator
from dbncheck.stochastic.kernel.semirings import INTEGERS, Semiring
from dbncheck.stochastic.kernel.tensors import Tensor
from dbncheck.stochastic.questions.asking import question
from dbncheck.stochastic.questions.question import Question, if_independent
from dbncheck.stochastic.rules.findings import Findings, Proved
from dbncheck.stochastic.rules.structure import separation_by_tables
from dbncheck.stochastic.systems.slices import SliceEvidence, Slices, Subnetwork, node_of
from dbncheck.temporal.horizons import Horizon
from dbncheck.temporal.lasso import FALSE, TRUE
from dbncheck.temporal.trace import Trace

_STEPS = 0, 1, 2
_SINGLE_TIMES = 8
_DENOMINATOR = 20


class _Unchosen(Slices):
    def __init__(self, model: Model, budget: Budget, open_tables: Collection[Table]) -> None:
        super().__init__(model, budget)
        self._open_tables = open_tables

    def network(self, axes: Axes, first: int, evidence: Sequence[SliceEvidence], semiring: Semiring) -> Subnetwork:
        (factors, nodes), now = super().network(axes, first, evidence, semiring), first + len(evidence) - 1
        seen: dict[Axis, None] = {}
        for factor in factors[len(factors) - len(nodes) :]:
            if table_of(self.model, node_of(factor.axes[-1], now)) in self._open_tables:
                seen |= dict.fromkeys(factor.axes)
        # The middle's rows are positive wherever any are, so they only scale the distribution of each setting.
        copies = [
            indicator([axis._replace(role=Role.LATER), axis], np.eye(axis.width, dtype=bool), semiring) for axis in seen
        ]
        return Subnetwork(factors + copies, nodes)


def independence_trace(model: Model, atom: Atom, limit: int, horizon: Horizon) -> Trace:
    independent, budget = bool(if_independent(atom)), Budget(limit)
    separated = separation_by_tables(model, atom, limit)[1]
    given = Trace(separated.surely, TRUE) if independent else Trace(FALSE, ~separated.surely)
    given.engines = () if separated.surely == FALSE else ("structure",)
    findings = Findings(given, horizon)
    reason = "neither the structure nor a span proves it for every completion"
    try:
        for stretch in _by_spans(OpenQuery(model, replace(atom.alone, kind=INDEP), budget), findings):
            findings.add(stretch._replace(value=independent))
            findings.update()
    except OpenPart as fault:
        reason = fault.message
    except STOPS as stop:
        reason = f"the structure does not prove it, and in the search for a span {why_stopped(stop)}"
    return findings.as_trace(reason)


def _by_spans(problem: OpenQuery, findings: Findings) -> Iterator[Proved]:
    query, process, budget = problem.query, problem.process, problem.budget
    if query.objectives:
        return
    slices, one = _Unchosen(query.model, budget, problem.relaxation.open_tables), indicator((), True, INTEGERS)

    def spanned(asked: Question, tensor: Tensor) -> bool:
        distributions = asked.exact_distributions(tensor)
        budget.spend(distributions.size * (5 + min(len(distributions), distributions[0].size)))
        return asked.on_span(distributions) is True

    early = _SINGLE_TIMES
    for steps in _STEPS if process else ():
        assert process
        evidence = [()] * steps + [
            process.question.evidence(time) for time in range(process.first_homogeneous, process.top + 1)
        ]
        with suppress(OutOfReach):
            if spanned(
                process.question,
                process.given_each_state(slices.backward(one, process.first_homogeneous, evidence, INTEGERS), INTEGERS),
            ):
                yield Proved(process.start_time + steps, None, True, "span")
                early = process.start_time + steps
                break
    timeless, time = not (query.model.dynamic and query.atom.moves), findings.next_open()
    while time is not None and time < findings.horizon.first + early:
        asked = question(query, 0 if timeless else time)
        if spanned(
            asked,
            slices.backward(
                one, 0, [asked.evidence(slice_) for slice_ in range(query.last_slice(asked.time) + 1)], INTEGERS
            ),
        ):
            yield Proved(time, None if timeless else time + 1, True, "span")
        time = None if timeless else findings.next_open(time + 1)


def drawn(
    model: Model, open_tables: Sequence[UncertainTable], rng: Random, edges: Collection[tuple[str, str, int]] | None
) -> Completion:
    """Rows in the inside of their ranges. Given some edges, a free table ignores its other parents."""
    chosen: dict[Choice, list[Row]] = {}
    for uncertain in open_tables:
        restricted = edges is not None and uncertain.kind != Openness.INTERVALS
        read = [not restricted or (parent, uncertain.name, lag) in (edges or ()) for parent, lag in uncertain.parents]
        if restricted and not any(read):
            continue
        rows: dict[object, Row] = {}
        settings = product(*(model.states[parent] for parent, _ in uncertain.parents))
        chosen[uncertain, None] = [
            rows.get(key := tuple(compress(setting, read))) or rows.setdefault(key, _inside(ranges, rng))
            for setting, ranges in zip(settings, uncertain.rows, strict=True)
        ]
    return chosen


def _inside(ranges: RowRange, rng: Random) -> Row:
    corner = ranges.best([rng.random() for _ in ranges.low])
    fraction = Fraction(rng.randrange(_DENOMINATOR // 4, _DENOMINATOR), _DENOMINATOR)
    return tuple(middle + fraction * (end - middle) for middle, end in zip(ranges.middle, corner, strict=True))
