"""Writes the package's __init__.pyi from the C tables: python -m juml._stubs FILE. The build runs it."""

import ast
import sys
import textwrap
from pathlib import Path

import juml

from ._classes import bases, docstring, keywords
from ._model import DERIVED
from ._tables import Algorithm, Kind, StateShape, algorithms

_HEAD = """# Generated from the library's tables.
from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from . import _abilities
from . import metrics as metrics
from ._data import Array
from ._ranks import CommLike

__version__: str
"""


def _type_of(state: StateShape) -> str:
    if state.name in ("coefs", "intercepts"):
        return "list[Array]"
    return "Array" if state.axes else "int" if state.dtype == "int64" else "float"


def _describe(algorithm: Algorithm) -> str:
    name, *aliases = algorithm.class_names
    found, positional = keywords(algorithm)
    arguments = [f"{each.name}: {each.annotation} = {each.default!r}" for each in found]
    arguments.insert(positional, "*")
    members = [f'"""{docstring(algorithm)}\n"""', *(f"{each.name}: {each.annotation}" for each in found)]
    members += [f"{state.name}_: {_type_of(state)}" for state in algorithm.states]
    members += [f"{dataset}_: Any" for dataset in algorithm.datasets]
    members += ["classes_: Array", "n_classes_: int"] if algorithm.kind is Kind.CLASSIFIER else []
    members += [f"{derived}: Any" for derived in DERIVED.get(algorithm.name, ())]
    members.append(f"def __init__(self, {', '.join(arguments)}) -> None: ...")
    parents = ", ".join(f"_abilities.{base.__name__}" for base in bases(algorithm))
    body = textwrap.indent("\n".join(members), "    ")
    return "\n".join([f"class {name}({parents}):", body, *(f"{alias} = {name}" for alias in aliases), ""])


def stub() -> str:
    """The package's own imports, and then its classes."""
    source = ast.parse(Path(juml.__file__).read_text())
    imports = [
        f"from .{line.module} import {each.name} as {each.name}"
        for line in source.body
        if isinstance(line, ast.ImportFrom) and line.level == 1 and line.module
        for each in line.names
    ]
    return "\n".join([_HEAD, *imports, "", *map(_describe, algorithms())])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(stub())
