"""`make bench`: prints the tables of docs/performance.md. Name some sections to run only those."""

import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

SECTIONS = [
    "structure.engines",
    "commands.targets",
    "commands.growth",
    "functions.growth_in_python",
    "gating.lint_on_the_corpus",
    "gating.rddl_instances",
    "tables.lumping",
    "quantities.questions",
    "quantities.against_pyagrum",
    "quantities.verdict_over_number",
    "runs.against_storm",
    "runs.larger_than_storm",
    "runs.hard_cases",
    "openness.intervals",
    "openness.policies",
    "openness.reach",
    "formulas.targets_of_formulas",
    "effects.against_tigramite",
    "effects.open_links",
    "quantities.budget",
    "tables.stochastic",
    "tables.corpus",
    "ablation.rules",
    "structure.against_peers",
]

for section in SECTIONS:
    module, function = section.split(".")
    if not sys.argv[1:] or {module, function} & set(sys.argv[1:]):
        with TemporaryDirectory() as folder:
            getattr(import_module(f"benchmarks.{module}"), function)(Path(folder))
