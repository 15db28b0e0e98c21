"""Every format, with its reader and writer, and which of them a file needs. Each is imported only when it is used."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from dbncheck.base import limits
from dbncheck.base.errors import InputError
from dbncheck.base.source import File, read_file, suffix_of
from dbncheck.formats.dbn.data import data_paths
from dbncheck.formats.slices.network import Reading
from dbncheck.formats.unread import refuse_by_content, refuse_by_extension, refuse_look_alike
from dbncheck.model.template import Model


class Format(NamedTuple):
    """Functions are named as `package.module.function`, below `formats`."""

    reader: str
    extensions: dict[str, str | None]  # each with its writer, if it has one
    start: str = ""  # a pattern for how the text starts, for files with none of the extensions
    writes_tables: bool = False
    lacks: str = ""  # of a template's structure, when written


CHAIN_REWARDS = (".srew", ".trew")
CHAIN_COMPANIONS = (".lab", ".sta", *CHAIN_REWARDS)
SPEC_EXTENSIONS = (".ltl", ".hoa", ".never")
RDDL_INSTANCE = rb"(?m)^(?:[^/\n]*\})?[ \t\r\xef\xbb\xbf]*+instance\s++[\w-]++\s*+(?>//[^\n]*+\s*+)*+\{"
_SNIFFED_BYTES = 2**16
_PREAMBLE = r"(?>\s++|(?:#|//|%)[^\n\r]*+|/\*[\s\S]*?\*/)*+"

FORMATS = {
    "dbn": Format("dbn.reader.read_dbn", {".dbn": "dbn.writer.write_dbn"}, writes_tables=True),
    "xdsl": Format(
        "networks.xdsl.read_xdsl",
        {".xdsl": "networks.xdsl_writer.write_xdsl"},
        start=r"<[\s\S]*<smile\b|<smile\b",
        writes_tables=True,
        lacks="no `<->`, and no slice 0 with edges of its own",
    ),
    "pgmx": Format("networks.pgmx.read_pgmx", {".pgmx": None}, start=r"<[\s\S]*<ProbModelXML\b|<ProbModelXML\b"),
    "xmlbif": Format("networks.xmlbif.read_xmlbif", dict.fromkeys([".xmlbif", ".bifxml", ".xbif"]), start="<"),
    "bif": Format(
        "networks.bif.read_bif",
        {".bif": "networks.bif_writer.write_bif"},
        start=r"(?:network\b[^{\n,]*+|variable\s[^{\n]*+)\s*+\{",
        writes_tables=True,
        lacks="no `<->`",
    ),
    "hugin": Format(
        "networks.hugin.read_hugin", dict.fromkeys([".net", ".oobn"]), start=r"(?:net|class\s+\w+|node\s+\S+)\s*+\{"
    ),
    "tetrad": Format("graphs.tetrad.read_tetrad", {}, start=r"(?:[\s\S]*[\n\r])? *Graph Nodes:"),
    "modelstring": Format(
        "graphs.model_strings.read_model_string", {}, start=r"""(?:\[1\] +["']|["'])?\[[^\[\]]++\]"""
    ),
    "jgum": Format("networks.jgum.read_jgum", {".jgum": None}, start=r"\{"),
    "dot": Format(
        "graphs.dot.read_dot",
        {
            ".dot": "graphs.writers.write_dot",
            ".gv": "graphs.writers.write_dot",
            ".dagitty": "graphs.writers.write_dagitty",
        },
        start=r"(?:strict\s+)?(?:(?:di)?graph|p?dag|mag|pag)\b[^{\n,]*+\s*+\{",
    ),
    "bnet": Format(
        "dynamics.bnet.read_bnet", {".bnet": None}, start=r'"?targets"?\s*[,;\t]\s*"?f(?:actors|unctions)\b'
    ),
    "rddl": Format("dynamics.rddl.read_rddl", {".rddl": None}),
    # A chain is written from its states, which takes an engine: see stochastic/export.py.
    "prism": Format("chains.reader.read_chain", {".tra": None}, start=r"dtmc\s"),
    "edges": Format(
        "graphs.edge_lists.read_edge_list",
        {".csv": "graphs.writers.write_csv", ".tsv": "graphs.writers.write_tsv", ".edges": None, ".edgelist": None},
        start=r"(?!(?:variables|static|terminal|initial|step|param(?=\s)|data(?=\s)|for(?=\s))\b).",
        lacks="no static nodes, and no opening slices with edges of their own",
    ),
}
EXTENSIONS = {extension: name for name, format in FORMATS.items() for extension in format.extensions}
WRITERS = {
    extension: writer for format in FORMATS.values() for extension, writer in format.extensions.items() if writer
}


def function_named(path: str) -> Any:
    module, _, function = path.rpartition(".")
    return getattr(import_module(f"dbncheck.formats.{module}"), function)


def companion_paths(path: str) -> list[str]:
    """The other files that reading a model looks for."""
    stem, suffix = os.path.splitext(path)
    if suffix.lower() == ".rddl":
        return _domain_paths(path)
    if suffix.lower() != ".tra":
        return []
    return [stem + spelling for extension in CHAIN_COMPANIONS for spelling in (extension.upper(), extension)]


def _domain_paths(instance: str) -> list[str]:
    """A file of the domain's own name comes before `domain.rddl`."""
    names = ["domain"]
    with suppress(OSError), open(instance, "rb") as stream:
        names[:0] = map(os.fsdecode, re.findall(rb"\bdomain\s*=\s*([\w-]+)", stream.read(_SNIFFED_BYTES))[:1])
    return [os.path.join(os.path.dirname(instance), f"{name}.rddl") for name in names]


def read_model_file(path: str | os.PathLike[str]) -> File:
    beside = filter(os.path.isfile, companion_paths(os.fspath(path)))
    companions = tuple(
        read_file(each, limits.STATES_BYTES if suffix_of(each) == ".sta" else limits.MODEL_BYTES) for each in beside
    )
    return with_data(read_file(path, limits.MODEL_BYTES)._replace(companions=companions))


def with_data(file: File) -> File:
    """With the data files that it names. The reader reports one that is missing."""
    if EXTENSIONS.get(file.suffix, "dbn") != "dbn":
        return file
    paths = filter(os.path.isfile, data_paths(file))
    return file._replace(companions=tuple(read_file(path, limits.MODEL_BYTES) for path in paths))


def data_files(path: str) -> list[str]:
    """Those that the model at this path names, whether they exist or not."""
    if EXTENSIONS.get(suffix_of(path), "dbn") == "dbn" and os.path.isfile(path):
        with suppress(InputError):
            return data_paths(read_file(path, limits.MODEL_BYTES))
    return []


def read_model(file: File, reading: Reading) -> Model:
    head = file.data[:_SNIFFED_BYTES].decode("utf-8-sig", "replace")
    name = reading.format or _detected(file, head, reading)
    if name not in FORMATS:
        raise InputError(f"unknown format `{name}`", f"use one of {', '.join(FORMATS)}")
    if name in ("edges", "prism"):  # these readers could take another kind of table for their own
        refuse_look_alike(file.name, head, name)
    try:
        model: Model = function_named(FORMATS[name].reader)(file, reading)
    except InputError:
        refuse_by_content(file.name, head)
        raise
    model.require_parameters(name for name, _ in reading.parameters)
    if model.parameters:
        model = replace(model, reread=partial(_reread, file, reading))
    return model.in_class(reading.equivalence_class) if reading.equivalence_class else model


def _reread(file: File, reading: Reading, texts: Mapping[str, str]) -> Model:
    return read_model(file, reading._replace(parameters=tuple({**dict(reading.parameters), **texts}.items())))


def _detected(file: File, head: str, reading: Reading) -> str:
    text = re.sub(rf"\A{_PREAMBLE}", "", head)
    if by_extension := EXTENSIONS.get(file.suffix):
        if by_extension == "edges" and re.match(FORMATS["bnet"].start, text, re.IGNORECASE):
            return "bnet"
        return by_extension
    if file.suffix in SPEC_EXTENSIONS:
        raise InputError("this is a specification, where a model belongs", "give the model first", file.name, 1)
    refuse_by_extension(file.name, file.suffix)
    for name, format in FORMATS.items():
        if format.start and re.match(format.start, text, re.IGNORECASE):
            if name != "edges" or _may_be_edge_list(text, reading):
                return name
    return "dbn"


def _may_be_edge_list(text: str, reading: Reading) -> bool:
    has_columns = reading.columns or re.match(r"[^\n{]*[,;\t]|\S+_lag\d|To:", text)
    return bool(has_columns) and "->" not in text.replace("-->", "").replace("<->", "")
