"""A class for each algorithm that the library knows, with its signature and its documentation."""

import inspect
import os
import sys
import textwrap
from dataclasses import dataclass
from typing import Any

from ._abilities import MIXINS, Clusters
from ._base import refuse_parameter
from ._dataset import PathLike
from ._errors import FileError, check
from ._estimator import Estimator
from ._handles import exclusively
from ._library import c, encode
from ._model import Model
from ._ranks import BackendLike, CommLike, together
from ._tables import Algorithm, Kind, algorithms, read_algorithm

classes: dict[str, type[Estimator]] = {}
"""By each of their names in Python."""


@dataclass(frozen=True)
class Keyword:
    name: str
    default: object
    annotation: str
    help: str


_WHERE = (
    Keyword("backend", None, "Backend | str | None", "Where this rank computes; None is the CPU"),
    Keyword("comm", None, "CommLike", "A communicator of mpi4py, or 'self'; None is all ranks"),
)
_WARM_START = Keyword("warm_start", False, "bool", "Let a fit go on from the model of the last")


def keywords(algorithm: Algorithm) -> tuple[list[Keyword], int]:
    """The arguments of __init__, and how many of them may go by position."""
    own = [Keyword(each.name, each.default, each.annotation, each.help) for each in algorithm.parameters]
    own += [_WARM_START] if "fit_further" in algorithm.abilities else []
    if algorithm.name == "gnb":  # as in the paper
        return [*_WHERE, *own], len(_WHERE)
    return [*own, *_WHERE], min(len(own), 1)


def bases(algorithm: Algorithm) -> tuple[type[Estimator], ...]:
    found: list[type[Estimator]] = [
        mixin for ability, mixin in MIXINS.items() if ability in algorithm.abilities
    ]
    if algorithm.kind is Kind.CLUSTERER and (
        "predict" in algorithm.abilities or "labels" in algorithm.datasets
    ):
        found.append(Clusters)
    return tuple(found) or (Estimator,)


def docstring(algorithm: Algorithm) -> str:
    lines = [algorithm.summary + ".", "", "Parameters", "----------"]
    for keyword in keywords(algorithm)[0]:
        lines.append(f"{keyword.name} : {keyword.annotation}, default={keyword.default!r}")
        lines += textwrap.wrap(keyword.help + ".", 100, initial_indent="    ", subsequent_indent="    ")
    lines += ["", "Attributes", "----------"]
    for state in algorithm.states:
        shape = f" array of shape ({', '.join(state.axes)})" if state.axes else ""
        lines.append(f"{state.name}_ : {state.dtype}{shape}")
    lines += [f"{name}_ : this rank's part as an array, or a Dataset" for name in algorithm.datasets]
    lines += ["classes_ : array of the labels, in order"] if algorithm.kind is Kind.CLASSIFIER else []
    return "\n".join([*lines, "n_features_in_ : int", "feature_names_in_ : array, if the columns had names"])


def signature(algorithm: Algorithm) -> inspect.Signature:
    found, positional = keywords(algorithm)
    by_position, by_name = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter(each.name, by_position if index < positional else by_name, default=each.default)
        for index, each in enumerate(found)
    ]
    return inspect.Signature([inspect.Parameter("self", by_position), *parameters])


def _make_class(algorithm: Algorithm) -> type[Estimator]:
    name, expected = algorithm.class_names[0], signature(algorithm)
    known = list(expected.parameters)[1:]
    if clashes := [each for each in known if any(hasattr(base, each) for base in bases(algorithm))]:
        raise ValueError(f"its parameter {clashes[0]} has the name of a method")

    def initialise(self: Estimator, /, *arguments: object, **named: object) -> None:
        if unknown := [key for key in named if key not in known]:
            raise TypeError(refuse_parameter(name, unknown[0], known))
        given = expected.bind(self, *arguments, **named)
        given.apply_defaults()
        vars(self).update({key: given.arguments[key] for key in known})

    vars(initialise)["__signature__"] = expected
    initialise.__name__, initialise.__qualname__ = "__init__", f"{name}.__init__"
    members = {
        "__init__": initialise,
        "__doc__": docstring(algorithm),
        "__module__": "juml",
        "_algorithm": algorithm,
    }
    return type(name, bases(algorithm), members)


def class_of(algorithm: Algorithm) -> type[Estimator]:
    for name in algorithm.class_names:
        if name not in classes:
            if not name.isidentifier() or name in vars(sys.modules["juml"]):
                raise ValueError(f"the name {name!r} is taken, or is none that Python allows")
            classes[name] = classes.get(algorithm.class_names[0]) or _make_class(algorithm)
        if classes[name]._algorithm.name != algorithm.name:
            raise ValueError(
                f"{algorithm.name} and {classes[name]._algorithm.name} both want the name {name}"
            )
    return classes[algorithm.class_names[0]]


def load_plugin(path: PathLike) -> None:
    """Runs a shared library that adds algorithms, whose classes then appear in this module.

    It is local: call it on each rank, and again in any program that loads or unpickles such a model. Worker
    processes that start later load it too.
    """
    with exclusively():
        known = len(algorithms())
        check(c.juml_load_plugin(encode(os.path.expanduser(path))))
        for algorithm in algorithms()[known:]:
            try:
                class_of(algorithm)
            except ValueError as error:
                raise FileError(
                    f"in the plug-in {path}, {algorithm.name} cannot become a class: {error}"
                ) from None
        paths = [*_inherited_plugins(), os.path.abspath(os.path.expanduser(path))]
        os.environ["JUML_PYTHON_PLUGINS"] = os.pathsep.join(dict.fromkeys(paths))


def _inherited_plugins() -> list[str]:
    return list(filter(None, os.environ.get("JUML_PYTHON_PLUGINS", "").split(os.pathsep)))


def load_inherited_plugins() -> None:
    for path in _inherited_plugins():
        load_plugin(path)


def load(path: PathLike, *, backend: BackendLike = None, comm: CommLike = None) -> Any:
    """Reads a model that save(), the command line or C has written. It is collective, and runs no code."""
    with together("load", backend, comm) as context:
        model = Model.make(context, c.juml_estimator_load, encode(os.path.expanduser(path)))
        algorithm = read_algorithm(c.juml_estimator_algorithm(model))
        values = {each.name: each.parse(model.parameter(each.name)) for each in algorithm.parameters}
        estimator = class_of(algorithm)(**values, backend=backend, comm=comm)  # type: ignore[call-arg]
        saved = estimator._saved_datasets(model)
    return estimator._adopt(model, saved)


for _algorithm in algorithms():
    class_of(_algorithm)
