"""A constant state: all that one slice hands on to the next is static or is copied, so nothing changes."""

from dbncheck.model.sparse import SparseTable
from dbncheck.model.unfolding import STATIC
from dbncheck.stochastic.compile.tables import table_of
from dbncheck.stochastic.inference.distributions import Distributions
from dbncheck.stochastic.inference.precision import value_at
from dbncheck.stochastic.inference.process import Process
from dbncheck.stochastic.rules.findings import Findings, Proved, Rule


def has_constant_state(process: Process) -> bool:
    return all(time == STATIC or _is_copied(process, variable, time) for variable, time in process.interface)


def by_constant_state(process: Process, _findings: Findings) -> Rule:
    distributions = Distributions(process.query.source, process.query.atom, process.budget)
    yield Proved(process.start_time, None, value_at(distributions, process.start_time), "repeat")


def _is_copied(process: Process, variable: int, time: int) -> bool:
    table = table_of(process.model, (variable, process.first_homogeneous))
    if time != process.first_homogeneous - 1 or table.parents != ((table.name, 1),) or isinstance(table, SparseTable):
        return False
    return all(row[state] == 1 for state, row in enumerate(table.numbers))
