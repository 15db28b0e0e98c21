"""What a prime or a subscript means in one statement of a model."""

import re
from collections.abc import Callable
from typing import NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.text import shorten


class Timing(NamedTuple):
    """A statement of the `step` uses `brackets` or else primes. `now` is its slice, if its subscripts are numbers."""

    block: str
    brackets: bool = False
    now: int | None = None

    def lag(self, name: str, mark: str | None, is_static: bool, whole: Callable[[str], int]) -> int:
        """`name` is as it is written, and `whole` works out a number in a subscript."""
        if self.block != "step" or is_static:
            if mark:
                cause = {"initial": "`initial` is slice 0", "slice": "`slice` is about one slice"}.get(self.block)
                message = f"{cause or f'`{name}` is static'}, so `{name}{mark}` makes no sense"
                raise InputError(message, f"write `{name}`")
            return 0
        if (mark is not None and mark[0] == "[") != self.brackets:
            hint = f"write `{name}[t]` or `{name}[t-1]`" if self.brackets else "write the child with `[t]` too"
            raise InputError("a statement uses primes or brackets throughout, not both", hint)
        if mark is None or not self.brackets:
            return 0 if mark else 1
        return self._of_subscript(mark, whole)

    def _of_subscript(self, subscript: str, whole: Callable[[str], int]) -> int:
        text, now = subscript[1:-1].strip(), self.now
        moving = re.fullmatch(r"[tT]\s*+([-+].*+)?", text)
        if now is not None:
            if moving or not 0 <= (slice_ := whole(text)) <= now:
                raise InputError(f"`{shorten(subscript)}` is not a slice up to {now}", f"write one from [0] to [{now}]")
            return now - slice_
        if not moving or (lag := -whole("0" + (moving[1] or ""))) < 0:
            hint = "write [t] for the new slice, or [t-1], [t-2] and so on"
            raise InputError(f"`{shorten(subscript)}` is not a lag", hint)
        if lag > limits.LAG:
            raise InputError(
                f"the lag {shorten(str(lag), 24)} is past the limit of {limits.LAG:,}", "use a smaller one"
            )
        return lag
