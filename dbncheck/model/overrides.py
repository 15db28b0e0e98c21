"""Reading the texts with which a command changes a model: `--do`, `--vary` and `--set`."""

import re
from collections.abc import Mapping
from fractions import Fraction

from dbncheck.base.errors import InputError
from dbncheck.base.names import Names, as_list, normal, unquoted
from dbncheck.base.text import shorten
from dbncheck.model.numbers import exact, spell_number


def interventions(values: Mapping[str, str | None] | Names) -> dict[str, str | None]:
    """The state to hold each variable in, or None only to cut its edges. A text is `NAME` or `NAME=STATE`."""
    if isinstance(values, Mapping):
        return dict(values)
    found: dict[str, str | None] = {}
    for text in as_list(values):
        name, equals, state = (part.strip() for part in text.partition("="))
        value = unquoted(state) if equals else None
        if found.setdefault(unquoted(name), value) != value:
            raise InputError(f"--do names `{name}` twice", "keep one of the two")
    return found


def variations(amounts: Names) -> dict[str | None, Fraction]:
    """The fraction for each variable that is named, and under None for all others."""
    found: dict[str | None, Fraction] = {}
    for text in as_list(amounts):
        name, _, amount = (part.strip() for part in text.rpartition("="))
        if not re.fullmatch(r"±? *[0-9]*\.?[0-9]+ *%", amount) or exact(amount.strip("±% ")) > 100:
            hint = "write a percentage up to 100, as in --vary 5% or --vary Wear=5%"
            raise InputError(f"`{shorten(text)}` is not an amount to vary by", hint)
        fraction = exact(amount.strip("±% ")) / 100
        if found.setdefault(unquoted(name) or None, fraction) != fraction:
            raise InputError(f"--vary has two amounts for {f'`{name}`' if name else 'all tables'}", "keep one")
    return found


ParameterValues = Mapping[str, object] | Names


def parameter_texts(values: ParameterValues) -> dict[str, str]:
    """The text of each parameter's value. A text by itself is `NAME=VALUE`."""
    if hasattr(values, "items"):  # a mapping, or a row of a data frame
        return {normal(name): _value_text(value) for name, value in values.items()}
    found: dict[str, str] = {}
    for text in as_list(values):
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals and value) or ".." in value:
            raise InputError(f"`{shorten(text)}` sets no parameter", "write --set p=0.3, or --set 'p=[0.1, 0.2]'")
        if found.setdefault(normal(unquoted(name)), value) != value:
            raise InputError(f"--set names `{name}` twice", "keep one of the two")
    return found


def _value_text(value: object) -> str:
    """A float stands for the decimal that it prints as."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_value_text, value))}]"
    return spell_number(value) if isinstance(value, Fraction) else str(value)
