"""Plotting numbers."""

import os

from dbncheck.base.errors import InputError
from dbncheck.base.source import write_file
from dbncheck.results.traces import Curve, Quantity, Sensitivity


def plot(*results: Curve | Quantity | Sensitivity, path: str | os.PathLike[str] | None = None) -> str:
    """An SVG with a panel for each result, which is also written to `path` if that is given."""
    from dbncheck.reports.plots import plot_svg

    if not results:
        raise InputError("there is nothing to plot", "give a result of `curve`, `quantity` or `sensitivity`")
    text = plot_svg(results)
    if path is not None:
        write_file(path, text)
    return text
