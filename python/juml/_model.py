"""A fitted C estimator: its attributes under scikit-learn's names, and its way between contexts."""

import ctypes
import functools
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from ._context import Context
from ._data import Array, Data, array_at
from ._errors import check
from ._handles import Handle, exclusively
from ._library import TYPES, c, decode, encode, listed

Attributes = dict[str, Any]


class Model:
    def __init__(self, context: Context, handle: Handle) -> None:
        self.context, self.handle = context, handle

    @classmethod
    def make(cls, context: Context, function: Callable[..., int], *arguments: object) -> "Model":
        return cls(
            context, context.make(function, context.handle, *arguments, destroy=c.juml_estimator_destroy)
        )

    @classmethod
    def from_bytes(cls, context: Context, image: bytes) -> "Model":
        return cls.make(context, c.juml_estimator_decode, image, len(image))

    @property
    def _as_parameter_(self) -> Handle:
        return self.handle

    def to_bytes(self) -> bytes:
        """Local."""
        image, size = ctypes.c_void_p(), ctypes.c_int64()
        with exclusively():
            check(c.juml_estimator_encode(self, ctypes.byref(image), ctypes.byref(size)))
        try:
            return array_at(image.value or 0, (size.value,), np.dtype(np.uint8), None).tobytes()
        finally:
            c.free(image)

    def move_to(self, context: Context) -> None:
        """Collective. After unpickling, or a change of the back end or the communicator."""
        if any(context.gather(self.context is not context)):
            self.context, self.handle = context, Model.from_bytes(context, self.to_bytes()).handle

    def parameter(self, name: str) -> str:
        return decode(c.juml_estimator_get(self, encode(name)))

    def dataset(self, name: str) -> Data:
        """Collective."""
        return Data.make(self.context, c.juml_estimator_dataset, self, encode(name))

    @functools.cached_property
    def digest(self) -> str:
        """Every call compares it between the ranks, and it is a pass over the whole model."""
        return f"{c.juml_estimator_digest(self):016x}"

    @property
    def features(self) -> int:
        return int(c.juml_estimator_features(self))

    @property
    def feature_names(self) -> tuple[str, ...]:
        return tuple(listed(c.juml_estimator_feature_name, self))

    def _states(self, pointers: list[Any]) -> Attributes:
        found = {}
        for state in (pointer[0] for pointer in pointers):
            shape, dtype = tuple(state.shape[: state.axes]), np.dtype(TYPES[state.type])
            array = array_at(state.values, shape, dtype, self.handle)
            array.flags.writeable = False
            found[decode(state.name) + "_"] = array if state.axes else array.item()
        return found

    def _stage(self, name: str) -> Attributes:
        return self._states(listed(lambda _, i: c.juml_estimator_stage_state_at(self, encode(name), i), None))

    def attributes(self, algorithm: str) -> Attributes:
        """Local. Arrays lie in the model itself, and so are read-only."""
        found = self._states(listed(c.juml_estimator_state_at, self)) | {"n_features_in_": self.features}
        if stages := {name: states for name in ("scale", "pca") if (states := self._stage(name))}:
            found["stages_"] = stages
        if "pca" in stages and "feature_importances_" in found:
            found["component_importances_"] = found.pop("feature_importances_")
        if self.feature_names:
            found["feature_names_in_"] = np.array(self.feature_names, dtype=object)
        if names := listed(c.juml_estimator_class_name, self):
            found["classes_"] = self._classes(names)
            found["n_classes_"] = len(names)
        if algorithm in _RESHAPED:
            _RESHAPED[algorithm](self, found)
        return found

    def _classes(self, names: list[str]) -> Array:
        number = ctypes.c_int()
        if not c.juml_estimator_class_type(self, ctypes.byref(number)):
            return np.array(names)
        return np.array(list(map(int, names)), TYPES[number.value])


# --- Where scikit-learn has another shape, or something that follows from the model ---


def _network(model: Model, found: Attributes) -> None:
    hidden = [int(float(size)) for size in model.parameter("hidden_layer_sizes").split(",") if size != "none"]
    outputs = len(found["intercepts_"]) - sum(hidden)
    inputs = found["stages_"]["pca"]["n_components_"] if model.parameter("pca") != "none" else model.features
    shapes = list(pairwise([inputs, *hidden, outputs]))
    layers = np.split(found["coefs_"], np.cumsum([a * b for a, b in shapes])[:-1])
    found["coefs_"] = [layer.reshape(shape) for layer, shape in zip(layers, shapes, strict=True)]
    found["intercepts_"] = np.split(found["intercepts_"], np.cumsum(hidden, dtype=int))
    found.update(n_layers_=len(shapes) + 1, n_outputs_=outputs)


def _forest(model: Model, found: Attributes) -> None:
    if model.parameter("oob_score") == "false":
        del found["oob_score_"]


def _standard_scaler(model: Model, found: Attributes) -> None:
    found["n_samples_seen_"] = c.juml_estimator_rows(model)


def _minmax_scaler(model: Model, found: Attributes) -> None:
    with np.errstate(over="ignore"):
        span = found["data_max_"] - found["data_min_"]
        scale = 1 / np.where(span > 0, span, 1)
    found.update(data_range_=span, scale_=scale, min_=-found["data_min_"] * scale)
    _standard_scaler(model, found)


_RESHAPED = {
    "mlp": _network,
    "mlp_regressor": _network,
    "forest": _forest,
    "forest_regressor": _forest,
    "standard_scaler": _standard_scaler,
    "minmax_scaler": _minmax_scaler,
}

DERIVED = {
    "mlp": ("n_layers_", "n_outputs_"),
    "mlp_regressor": ("n_layers_", "n_outputs_"),
    "standard_scaler": ("n_samples_seen_",),
    "minmax_scaler": ("data_range_", "scale_", "min_", "n_samples_seen_"),
}
"""The attributes that those functions add."""
