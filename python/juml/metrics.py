"""scikit-learn's metrics, over the rows of all ranks.

Each is collective. It takes this rank's rows as arrays, or Datasets, and gives every rank the same answer.
Rows that are masked or left out in either argument do not count.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from ._arrays import Role
from ._context import Context
from ._data import Array, Data
from ._dataset import call_on, take, take_beside, weigh
from ._errors import ArgumentError
from ._estimator import Input
from ._handles import Handle
from ._library import c, listed
from ._ranks import CommLike

__all__ = [
    "accuracy_score",
    "adjusted_rand_score",
    "balanced_accuracy_score",
    "cohen_kappa_score",
    "confusion_matrix",
    "f1_score",
    "precision_recall_fscore_support",
    "r2_score",
    "root_mean_squared_error",
    "silhouette_score",
]

Average = Literal["macro", "weighted"] | None


@contextmanager
def _pair(
    y_true: object, y_pred: object, role: Role, sample_weight: object, comm: CommLike
) -> Iterator[tuple[Context, Data, Data | None]]:
    with call_on(f"a metric of {role.value}", [y_true, y_pred], comm) as context:
        truth = take(context, y_true, "y_true", role)
        yield context, weigh(truth, sample_weight), take_beside(truth, y_pred, "y_pred", role)


def _confusion(
    y_true: object, y_pred: object, sample_weight: object, comm: CommLike, average: Average = None
) -> Handle:
    with _pair(y_true, y_pred, Role.LABELS, sample_weight, comm) as (context, truth, predicted):
        if average not in (None, "macro", "weighted"):
            raise ArgumentError(f"average is None, 'macro' or 'weighted', not {average!r}")
        return context.make(c.juml_confusion_create, truth, predicted, destroy=c.juml_confusion_destroy)


def _regression(y_true: object, y_pred: object, sample_weight: object, comm: CommLike) -> tuple[float, float]:
    rmse, r2 = ctypes.c_double(), ctypes.c_double()
    with _pair(y_true, y_pred, Role.NUMBERS, sample_weight, comm) as (context, truth, predicted):
        context.call(c.juml_regression_scores, truth, predicted, ctypes.byref(rmse), ctypes.byref(r2), None)
    return rmse.value, r2.value


def accuracy_score(
    y_true: Input, y_pred: Input, *, sample_weight: Input | None = None, comm: CommLike = None
) -> float:
    """The share of the rows that are right."""
    return float(c.juml_confusion_accuracy(_confusion(y_true, y_pred, sample_weight, comm)))


def cohen_kappa_score(
    y1: Input, y2: Input, *, sample_weight: Input | None = None, comm: CommLike = None
) -> float:
    """The agreement beyond that of chance."""
    return float(c.juml_confusion_kappa(_confusion(y1, y2, sample_weight, comm)))


def confusion_matrix(
    y_true: Input, y_pred: Input, *, sample_weight: Input | None = None, comm: CommLike = None
) -> Array:
    """A row for each true class and a column for each predicted one, in the order of the labels."""
    confusion = _confusion(y_true, y_pred, sample_weight, comm)
    classes = range(c.juml_confusion_classes(confusion))
    cells = [[c.juml_confusion_at(confusion, truth, predicted) for predicted in classes] for truth in classes]
    return np.array(cells, np.int64 if sample_weight is None else np.float64)


def precision_recall_fscore_support(
    y_true: Input,
    y_pred: Input,
    *,
    average: Average = None,
    sample_weight: Input | None = None,
    comm: CommLike = None,
) -> tuple[Any, Any, Any, Any]:
    """Four arrays with an entry for each class; or with `average`, three numbers and None."""
    confusion = _confusion(y_true, y_pred, sample_weight, comm, average)
    scores = [pointer[0] for pointer in listed(c.juml_confusion_class, confusion)]
    precision, recall, f1, support = np.array([(s.precision, s.recall, s.f1, s.support) for s in scores]).T
    if average is None:
        return precision, recall, f1, support.astype(np.int64) if sample_weight is None else support
    means = np.average(
        [precision, recall, f1], axis=1, weights=support if average == "weighted" else None
    ).tolist()
    return means[0], means[1], means[2], None


def f1_score(
    y_true: Input,
    y_pred: Input,
    *,
    average: Average,
    sample_weight: Input | None = None,
    comm: CommLike = None,
) -> Any:
    """The harmonic mean of precision and recall: of each class, or their average."""
    return precision_recall_fscore_support(
        y_true, y_pred, average=average, sample_weight=sample_weight, comm=comm
    )[2]


def balanced_accuracy_score(
    y_true: Input, y_pred: Input, *, sample_weight: Input | None = None, comm: CommLike = None
) -> float:
    """The mean recall of the true classes."""
    _, recall, _, support = precision_recall_fscore_support(
        y_true, y_pred, sample_weight=sample_weight, comm=comm
    )
    return float(recall[support > 0].mean())


def root_mean_squared_error(
    y_true: Input, y_pred: Input, *, sample_weight: Input | None = None, comm: CommLike = None
) -> float:
    """For several columns, the mean of theirs."""
    return _regression(y_true, y_pred, sample_weight, comm)[0]


def r2_score(
    y_true: Input, y_pred: Input, *, sample_weight: Input | None = None, comm: CommLike = None
) -> float:
    """The share of the variance that is explained; for several columns, the mean of theirs."""
    return _regression(y_true, y_pred, sample_weight, comm)[1]


def adjusted_rand_score(labels_true: Input, labels_pred: Input, *, comm: CommLike = None) -> float:
    """The agreement of two clusterings beyond that of chance. Noise counts as one cluster."""
    with _pair(labels_true, labels_pred, Role.LABELS, None, comm) as (context, truth, predicted):
        return context.number(c.juml_adjusted_rand, truth, predicted)


def silhouette_score(
    X: Input, labels: Input, *, sample_size: int = 10_000, random_state: int = 0, comm: CommLike = None
) -> float:
    """The mean Euclidean silhouette among `sample_size` rows drawn at random, or all if there are no more."""
    with call_on("silhouette_score", [X, labels], comm) as context:
        context.require_same({"sample_size": sample_size, "random_state": random_state})
        samples = take(context, X, "X", Role.SAMPLES)
        clusters = take_beside(samples, labels, "labels", Role.LABELS)
        if clusters and clusters.words:
            names = context.make(c.juml_classes_find, clusters, destroy=c.juml_classes_destroy)
            clusters = Data.make(context, c.juml_classes_encode, names, clusters, needs=clusters)
        return context.number(c.juml_silhouette, samples, clusters, sample_size, random_state)


def __dir__() -> list[str]:
    return __all__
