"""Machine learning for data that outgrows one machine, with scikit-learn's interface.

    import juml

    scene = juml.Dataset("scene.tif")
    juml.KMeans(8).fit_predict(scene).save("clusters.tif")

The same program runs alone, on all cores, or under mpirun. The estimators are made from the C library's
tables; help(juml.KMeans) lists one's parameters.
"""

from typing import Any as _Any

from . import _classes, _library, metrics
from ._classes import load, load_plugin
from ._dataset import Dataset
from ._errors import (
    ArgumentError,
    BackendError,
    DataError,
    Error,
    FileError,
    JumlWarning,
    MPIError,
    NotFittedError,
    OutOfMemoryError,
)
from ._estimator import Estimator
from ._library import PREFIX
from ._ranks import Backend, configure, rank, ranks
from ._search import GridSearchCV, ParameterGrid
from ._sort import sort

__version__: str = _library.decode(_library.c.juml_version())
__all__ = [
    "PREFIX",
    "ArgumentError",
    "Backend",
    "BackendError",
    "DataError",
    "Dataset",
    "Error",
    "Estimator",
    "FileError",
    "GridSearchCV",
    "JumlWarning",
    "MPIError",
    "NotFittedError",
    "OutOfMemoryError",
    "ParameterGrid",
    "configure",
    "load",
    "load_plugin",
    "metrics",
    "rank",
    "ranks",
    "sort",
]

# Pickles name a class by its module, and must outlive any rearrangement of the private ones.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__

globals().update(_classes.classes)
__all__ += _classes.classes  # noqa: PLE0605
_classes.load_inherited_plugins()


def __getattr__(name: str) -> _Any:
    """The estimators of plug-ins."""
    if name not in _classes.classes:
        raise AttributeError(f"juml has no {name!r}; the class of a plug-in needs juml.load_plugin() first")
    return _classes.classes[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *_classes.classes, "__version__"})
