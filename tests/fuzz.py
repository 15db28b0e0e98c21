"""`make fuzz`: any bytes, in any format, must give a model or an InputError."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["dbncheck"]):
    import dbncheck
    from dbncheck.api import public  # noqa: F401
    from dbncheck.base.source import File
    from dbncheck.formats.loading import Loader
    from dbncheck.formats.projects import read_project
    from dbncheck.formats.registry import FORMATS, function_named
    from dbncheck.formats.slices.network import Reading

    READERS = [function_named(each.reader) for each in FORMATS.values()]  # imported here, to be instrumented

from tests.formats.test_rddl import DOMAIN, INSTANCE
from tests.support.formulas import formula_model

ROOT = Path(__file__).parent.parent
KINDS = [*FORMATS, None, "ltl", "project"]
MODEL = dbncheck.load(ROOT / "specs/machine.dbn")


def one_input(data):
    kind = KINDS[data[0] % len(KINDS)] if data else None
    with suppress(dbncheck.InputError):
        if kind == "ltl":
            dbncheck.verify(MODEL, File("fuzz", data[1:]), budget=20_000)
        elif kind == "project":
            read_project(File("dbncheck.toml", data[1:]))
        else:
            model = Loader(Reading(kind), decisions_as_drawn=True).read(File("fuzz", data[1:]))
            dbncheck.info(model)
            text = dbncheck.dumps(model).text
            try:
                dbncheck.parse(text)
            except dbncheck.InputError as fault:
                raise AssertionError("what was written cannot be read") from fault


def seeds():
    for path in [*ROOT.glob("specs/*"), *ROOT.parent.glob("shared/corpus/*/*")]:
        if path.stat().st_size < 25_000 and path.suffix != ".hoa":
            yield "ltl" if path.suffix == ".ltl" else None, path.read_bytes()
    for form in ("dot", "bif", "xdsl", "dagitty"):
        yield None, dbncheck.dumps(ROOT / "specs/one_time_pad.dbn", form).text.encode()
    yield "edges", b"cause,effect,lag\na,b,1\nb,c,0\n"
    yield "dbn", b"variables a, b, c; initial { a o-o b } step { a' x-x b'; b[t-2] <-o c[t] }"
    yield (
        "tetrad",
        b"Graph Nodes:\na;(b);a:1\nGraph Edges:\n1. a:1 o-> b pl\n2. a --- b\nAmbiguous triples:\n<a, b, a:1>",
    )
    yield "modelstring", b'[1] "[a_t_1][a_t_0|a_t_1][b_t_0|a_t_0:a_t_1]"'
    yield "dot", b"pag { a [latent]; a @-@ b; b <-@ c }"
    yield "rddl", (DOMAIN + INSTANCE).encode()
    yield (
        "project",
        b'models = ["specs"]\nvary = "5%"\n[[override]]\nfiles = ["specs/*.csv"]\ncolumns = ["cause", "effect"]',
    )
    yield "prism", b"dtmc\n0 0 0.5\n0 1 0.5\n1 1 1\n"
    yield "jgum", b'{"nodes": ["a[0]{x|y}", "a[1][2]"], "parents": {"a[1]": ["a[0]"]}, "cpt": {"a[0]": [0.5, 0.5]}}'
    yield "ltl", b"let s = {Load, W*} except Wear; p: for v in s: F[1:3] (v[0..t] _||_ Log) U !reaches(v[t-1], Alarm)"
    yield (
        "ltl",
        b"let r = prob(Alarm = on) / prob(Log = noted | do(Load[0..] = busy)); G 0.1 <= abs(r - 2^-1) * 5% <= 3",
    )
    yield "ltl", b"mean(count(Alarm[0..9] = on), discount 1/(1 + 0.03)) < 2 * wait(Alarm = on)"
    for page in ("formulas", "models"):
        for text in re.findall(r"(?ms)^```dbn\n(.*?)^```", (ROOT / f"docs/{page}.md").read_text()):
            yield "dbn", text.encode()
    yield from (("dbn", formula_model(seed)[0].encode()) for seed in range(10))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for number, (kind, content) in enumerate(seeds()):
            Path(folder, str(number)).write_bytes(bytes([KINDS.index(kind)]) + content)
        atheris.Setup([*sys.argv, folder], one_input)
        atheris.Fuzz()
