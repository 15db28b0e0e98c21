"""Random models that are written with formulas, each beside the tables that plain Python works out for it."""

from fractions import Fraction
from itertools import product
from math import floor
from random import Random
from typing import NamedTuple

STATES = {"A": ["low", "mid", "high"], "B": [0, 1], "N": [-1, 0, 1, 2], "S": ["off", "on"]}
PARAMETERS = {"p": Fraction(1, 4), "q": Fraction(3, 5)}


class Part(NamedTuple):
    """A formula's text, and its value as a function of a dictionary from references to states."""

    text: str
    value: object


class Writer:
    def __init__(self, rng, references):
        self.rng, self.references, self.used = rng, references, {}

    def reference(self, numeric=False):
        names = [each for each in self.references if not numeric or each[0] in "BN"]
        name = self.rng.choice(names) if names else None
        self.used |= dict.fromkeys(filter(None, [name]))
        return name

    def number(self, depth):
        rng = self.rng
        kind = rng.choice(["literal", "node", "node", "parameter"] + ["+", "-", "*", "f", "count", "if"] * (depth > 0))
        if kind == "node" and (name := self.reference(numeric=True)):
            return Part(name, lambda given: Fraction(given[name]))
        if kind == "parameter":
            name = rng.choice(list(PARAMETERS))
            return Part(name, lambda _: PARAMETERS[name])
        if kind in ("literal", "node"):
            text, value = rng.choice([("2", 2), ("0.5", "1/2"), ("30%", "3/10"), ("(-1)", -1), ("(2/3)", "2/3")])
            return Part(text, lambda _: Fraction(value))
        if kind == "count":
            parts = [self.condition(0) for _ in range(3)]
            return Part(f"count({', '.join(each.text for each in parts)})", lambda g: sum(e.value(g) for e in parts))
        if kind == "if":
            inner = self.cases(depth, lambda: self.number(depth - 1))
            return inner._replace(text=f"({inner.text})")
        one, other = self.number(depth - 1), self.number(depth - 1)
        form, function = {
            "+": [("({} + {})", lambda a, b: a + b)],
            "-": [("({} - {})", lambda a, b: a - b), ("(-{}^2 - {})", lambda a, b: -(a**2) - b)],
            "*": [("({} * {})", lambda a, b: a * b), ("({} / (1 + abs({})))", lambda a, b: Fraction(a) / (1 + abs(b)))],
            "f": [
                ("min({}, {})", min),
                ("max({}, {})", max),
                ("(floor({}) mod 3 - {})", lambda a, b: floor(a) % 3 - b),
            ],
        }[kind][rng.randrange({"+": 1, "f": 3}.get(kind, 2))]
        return Part(form.format(one.text, other.text), lambda given: function(one.value(given), other.value(given)))

    def condition(self, depth):
        rng = self.rng
        kind = rng.choice(["state", "state", "order"] + ["&", "or", "!"] * (depth > 0))
        if kind == "state" and (name := self.reference()):
            chosen, differs = rng.sample(STATES[name[0]], rng.randint(1, 2)), rng.random() < 0.3
            states = str(chosen[0]) if len(chosen) == 1 else "{" + ", ".join(map(str, chosen)) + "}"
            return Part(f"{name} {'!=' if differs else '='} {states}", lambda g: (g[name] in chosen) != differs)
        if kind in ("state", "order"):
            one, other = self.number(depth - 1), self.number(0)
            return Part(f"{one.text} <= {other.text}", lambda given: one.value(given) <= other.value(given))
        one = self.condition(depth - 1)
        if kind == "!":
            return Part(f"!({one.text})", lambda given: not one.value(given))
        other, join = self.condition(depth - 1), all if kind == "&" else any
        return Part(f"({one.text} {kind}\n {other.text})", lambda given: join([one.value(given), other.value(given)]))

    def cases(self, depth, result):
        test, one, other = self.condition(depth - 1), result(), result()
        return Part(
            f"if {test.text} then {one.text}\n else {other.text}", lambda g: (one if test.value(g) else other).value(g)
        )

    def key(self, name):
        if name == "N" and self.rng.random() < 0.6:
            inner = self.number(1)
            return Part(f"floor({inner.text}) mod 4 - 1", lambda given: floor(inner.value(given)) % 4 - 1)
        state = self.rng.choice(STATES[name])
        return Part(str(state), lambda _: state)

    def outcome(self, name, depth):
        """Its value is a list of states with their probabilities."""
        kind = self.rng.choice(["state", "draw", "draw"] + ["if"] * 2 * depth)
        if kind == "if":
            return self.cases(2, lambda: self.outcome(name, depth - 1))
        first, second = self.key(name), self.key(name)
        if kind == "state" or first.text == second.text:
            return Part(first.text, lambda given: [(first.value(given), Fraction(1))])
        odds = self.number(1)

        def draw(given):
            probability = Fraction(1) / (2 + abs(odds.value(given)))
            return [(first.value(given), probability), (second.value(given), 1 - probability)]

        return Part(f"{{{first.text}: 1 / (2 + abs({odds.text})), {second.text}: rest}}", draw)


def _statements(rng, child, references):
    """As a formula, and as a table."""
    writer, name = Writer(rng, references), child[0]
    formula = writer.outcome(name, 2) if name in STATES else writer.number(2)
    parents = [each for each in writer.used if each in formula.text.replace("(", " ").translate(_BREAKS).split()]
    rows = []
    for setting in product(*(STATES[parent[0]] for parent in parents)):
        value = formula.value(dict(zip(parents, setting, strict=True)))
        row = [sum(p for key, p in value if key == state) for state in STATES[name]] if name in STATES else [value]
        rows.append(", ".join(map(str, setting)) + ": " * bool(parents) + ", ".join(map(str, row)))
    head = f"table {child}{' | ' * bool(parents)}{', '.join(parents)}"
    return f"{child} := {formula.text}", f"{head} {{ {'; '.join(rows)} }}"


_BREAKS = str.maketrans(dict.fromkeys("),:{}^-", " "))


def formula_model(seed):
    """The texts of one model: with formulas, and with tables."""
    rng, moving = Random(seed), ["A", "B", "N"]
    initial = [_statements(rng, "S", [])]
    initial += [_statements(rng, name, ["S", *moving[:place]]) for place, name in enumerate([*moving, "U"])]
    step = [
        _statements(rng, f"{name}'", ["S", *moving, *(f"{each}'" for each in moving[:place])])
        for place, name in enumerate([*moving, "U"])
    ]
    head = "variables A {low, mid, high}, B, N {-1..2}, U {}\nstatic S {off, on}\n"
    return [
        "param p = 25%, q = 0.6\n" * (not form)
        + head
        + "".join(
            f"{word} {{\n{'\n'.join(each[form] for each in block)}\n}}\n"
            for word, block in (("initial", initial), ("step", step))
        )
        for form in (0, 1)
    ]
