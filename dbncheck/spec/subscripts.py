"""What stands between square brackets: a reference's slices, and an operator's bounds."""

import re

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.names import whole_number
from dbncheck.base.text import shorten
from dbncheck.spec.spans import NO_END, Span


def read_span(subscript: str, last_slice: int = limits.OFFSET, open_ended: bool = False) -> Span:
    """A sum is `open_ended`: its end may be far, or missing."""
    if opening := re.fullmatch(r"(\[[^.]++)\.\. *+\]", subscript):
        if not open_ended:
            hint = "only `mean` sums without end; in an event, write `G A = yes`"
            raise InputError(f"the range `{shorten(subscript)}` has no end", hint)
        return read_span(opening[1] + "]")._replace(high=NO_END)
    ends = [re.fullmatch(r"([0-9]+)|[tT]([-+][0-9]+)?", end) for end in subscript[1:-1].replace(" ", "").split("..")]
    if len(ends) > 2 or not all(ends):
        hint = "write one such as [t-1], [0] or [0..t]; any other name in it must be a parameter of the model"
        raise InputError(f"`{shorten(subscript)}` is not a subscript", hint)
    start, end = ends[0], ends[-1]
    assert start and end
    low_moves, high_moves = not start[1], not end[1]
    most = [limits.OFFSET if moves else last_slice for moves in (low_moves, high_moves)]
    if open_ended and low_moves == high_moves and not end[0].lower().startswith("t-"):
        most[1] = limits.SUMMED_SLICES
    low, high = (
        whole_number(own[1] or own[2] or "0", top, "the slice") for own, top in zip((start, end), most, strict=True)
    )
    reversed_ends = low > high if low_moves == high_moves else low_moves  # in [t..3] they are, from some time on
    if reversed_ends:
        raise InputError(
            f"the range `{subscript}` is reversed", "write the earlier end first, as in [0..t] or [t-3..t]"
        )
    return Span(low, high, low_moves, high_moves)


def read_bounds(operator: str, bounds: str) -> tuple[int, int | None]:
    pattern = r"([0-9]+)()" if operator == "X" else r"([0-9]+)(?::|\.\.|,|to)(?:([0-9]+)|\$?)"
    found = re.fullmatch(pattern, re.sub(r"(?<![0-9]) +| +(?![0-9])", "", bounds[1:-1]))
    if not found or operator not in "XFGU":
        hint = "write X[n], F[n:m] or G[n:m], or in an event U[n:m]"
        raise InputError(f"`{shorten(bounds)}` does not fit this operator", hint)
    if len(bounds) > limits.DIGITS:
        raise InputError(f"a bound is longer than the limit of {limits.DIGITS:,} digits", "use a smaller one")
    low, high = int(found[1]), int(found[2]) if found[2] else None
    if high is not None and high < low:
        raise InputError(f"the bound `{bounds}` is reversed", f"write {operator}[{high}:{low}]")
    return low, high
