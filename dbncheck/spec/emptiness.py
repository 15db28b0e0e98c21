"""The times at which an atom names too little to say anything."""

from dbncheck.base.verdicts import letter
from dbncheck.spec.atoms import Atom, references
from dbncheck.spec.spans import FOREVER, NOW, Span


def empty_times(atom: Atom) -> str:
    """When a side names no node that is not conditioned on, a value is fixed at no node, or no event was recorded.

    Gives a 1 or 0 for each time, the last of them for ever.
    """
    if atom.other or atom.formula:
        each = ["0", *map(empty_times, atom.quantities)]
        padded = (times.ljust(max(map(len, each)), times[-1]) for times in each)
        return "".join(map(max, zip(*padded, strict=True)))
    conditioned: dict[str, list[Span]] = {}
    for name, span in references(atom.held) if atom.kind.conditions_hide_sides else ():
        conditioned.setdefault(name, []).append(span)
    needed = atom.kind.needed_sides(atom)
    sides = [{(span, tuple(conditioned.get(name, ()))) for name, span in references(side)} for side in needed]
    recorded = [part.test.span for part in atom.event.conjuncts if part.operator == "observed" and part.test]
    # Slices that were not recorded add nothing, so any other part of the event will do.
    run = atom.run if recorded and len(recorded) == len(atom.event.conjuncts) else None
    if not run and not atom.first_time and all((NOW, ()) in side or (FOREVER, ()) in side for side in sides):
        return "0"
    settled = atom.first_homogeneous(1, margin=1).time + 2
    if run:
        settled += len(run.rows) + max(0, -atom.shifts.start)

    def is_empty(time: int) -> bool:
        if time < atom.first_time or (run and not any(run.saw_any_of(span.at(time)) for span in recorded)):
            return True
        return any(all(_covered(*reference, time) for reference in side) for side in sides)

    return "".join(letter(is_empty(time)) for time in range(settled + 1))


def _covered(span: Span, covers: tuple[Span, ...], time: int) -> bool:
    slices = span.at(time)
    reached = slices.start
    for cover in sorted((cover.at(time) for cover in covers), key=lambda cover: cover.start):
        if cover.start <= reached:
            reached = max(reached, cover.stop)
    return reached >= slices.stop
