"""The methods that only some algorithms have. A class lacks the others, as scikit-learn's tools expect."""

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Role
from ._data import Array, Data
from ._dataset import Dataset, take, weigh
from ._errors import DataError
from ._estimator import Estimator, Input
from ._library import c
from ._model import Model
from ._ranks import together, within


class Predicts(Estimator):
    @overload
    def predict(self, X: Dataset) -> Dataset: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, X: ArrayLike) -> Array: ...
    def predict(self, X: Input) -> Any:
        """The class, cluster or value of each row."""
        return self._apply("predict", X)


class GivesProbabilities(Estimator):
    @overload
    def predict_proba(self, X: Dataset) -> Dataset: ...  # type: ignore[overload-overlap]
    @overload
    def predict_proba(self, X: ArrayLike) -> Array: ...
    def predict_proba(self, X: Input) -> Any:
        """A column for each of classes_."""
        return self._apply("predict_proba", X)


class Transforms(Estimator):
    @overload
    def transform(self, X: Dataset) -> Dataset: ...  # type: ignore[overload-overlap]
    @overload
    def transform(self, X: ArrayLike) -> Array: ...
    def transform(self, X: Input) -> Any:
        """The new features of each row. For k-means they are its distances to the centres."""
        return self._apply("transform", X)

    def fit_transform(self, X: Input, y: Input | None = None, **options: Any) -> Any:
        """fit(), and then transform() of the same rows."""
        return self.fit(X, y, **options)._apply("transform", X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of the columns that transform() gives."""
        self._require_fitted()
        if self._algorithm.name.endswith("_scaler"):
            names = self._model.feature_names or [f"x{i}" for i in range(self.n_features_in_)]
            return np.asarray(names if input_features is None else input_features, dtype=object)
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(_count_outputs(self._model))], dtype=object)


def _count_outputs(model: Model) -> int:
    """Local. Only a transform tells, so a model that lies on several ranks is copied to this one."""
    is_alone, action = model.context.ranks == 1, "get_feature_names_out"
    with within(model.context, action) if is_alone else together(action, None, "self") as context:
        own = model if is_alone else Model.from_bytes(context, model.to_bytes())
        row = take(context, np.zeros((1, model.features)), "X", Role.SAMPLES)
        return Data.make(context, c.juml_transform, own, row).shape[1]


class TransformsBack(Estimator):
    @overload
    def inverse_transform(self, X: Dataset) -> Dataset: ...  # type: ignore[overload-overlap]
    @overload
    def inverse_transform(self, X: ArrayLike) -> Array: ...
    def inverse_transform(self, X: Input) -> Any:
        """The rows that transform() would turn into these."""
        return self._apply("inverse_transform", X, _take_transformed)


def _take_transformed(model: Model, X: object) -> Data:
    """The library compares the names of columns only where they must be the features."""
    rows, names = take(model.context, X, "X", Role.SAMPLES), model.feature_names
    if rows.column_names != names and set(rows.column_names) == set(names):
        raise DataError(f"the columns of X must be in the order of the fit: {', '.join(names)}")
    return rows


class Scores(Estimator):
    def score(self, X: Input, y: Input | None = None, sample_weight: Input | None = None) -> float:
        """A classifier's accuracy, a regressor's R2 or minus k-means' inertia, over all ranks."""
        with self._call("score") as context:
            model = self._model_in(context)
            samples = self._take_samples(model, X, y, sample_weight)
            labels = self._take_labels(samples, y) if self._algorithm.is_supervised else None
            return context.number(c.juml_score, model, weigh(samples, sample_weight), labels)


class Clusters(Estimator):
    labels_: Any

    def fit_predict(self, X: Input, y: Input | None = None, **options: Any) -> Any:
        """fit(), and then labels_."""
        return self.fit(X, y, **options).labels_


MIXINS = {
    "predict": Predicts,
    "predict_proba": GivesProbabilities,
    "transform": Transforms,
    "inverse_transform": TransformsBack,
    "score": Scores,
}
