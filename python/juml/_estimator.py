"""What every estimator does. _classes.py makes a subclass for each algorithm, from the C tables."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Role
from ._base import Base
from ._context import Context
from ._data import Array, Data
from ._dataset import Dataset, PathLike, Reading, answer, names_beside, result, take, take_beside, weigh
from ._errors import ArgumentError, DataError, JumlWarning, like_sklearn, warn
from ._library import c, encode, listed
from ._model import Attributes, Model
from ._ranks import together
from ._tables import Algorithm, Kind, Parameter

Input = ArrayLike | Dataset

CHECKPOINT_SECONDS = 60
_PROBE_ROWS = 300


@dataclass(frozen=True)
class Examples:
    """The arguments of a fit, as C datasets."""

    samples: Data
    labels: Data | None

    @property
    def label_dtype(self) -> np.dtype[Any] | None:
        return self.labels.dtype_given if self.labels else None


class Estimator(Base):
    """The base of juml's estimators.

    Their methods are collective: each rank of `comm` calls them, with its own rows or the same Dataset. The
    fitted attributes are the same on all ranks, but for those with a row for each sample.
    """

    _algorithm: ClassVar[Algorithm]
    _model: Model
    _model_names: tuple[str, ...] = ()  # the fitted attributes that show the model
    _by_product_names: tuple[str, ...] = ()  # and the others
    _label_dtype: np.dtype[Any] | None = None  # of labels that C has no type for
    n_features_in_: int
    feature_names_in_: Array
    stages_: dict[str, dict[str, Any]]

    def _call(self, method: str) -> AbstractContextManager[Context]:
        return together(f"{type(self).__name__}.{method}", self.backend, self.comm)

    # --- Fitting ---

    def _has_several_outputs(self) -> bool:
        return self._algorithm.name == "mlp_regressor"

    def _take_labels(self, samples: Data, y: object) -> Data | None:
        if y is None and self._algorithm.is_supervised:
            raise ArgumentError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        shape = getattr(y, "shape", ()) if not isinstance(y, Dataset) else ()
        if shape[1:] == (1,) and not self._has_several_outputs():
            message = "A column-vector y was passed when a 1d array was expected; use y.ravel()"
            warn(like_sklearn(JumlWarning, "DataConversionWarning", message))
        roles = {Kind.CLASSIFIER: Role.CLASSES, Kind.REGRESSOR: Role.NUMBERS}
        return take_beside(samples, y, "y", roles.get(self._algorithm.kind, Role.LABELS))

    def _take_examples(
        self, context: Context, X: object, y: object, sample_weight: object, *others: object
    ) -> Examples:
        samples = take(
            context, X, "X", Role.SAMPLES, Reading(exclude=names_beside(X, y, sample_weight, *others))
        )
        labels = self._take_labels(samples, y) if self._algorithm.is_supervised else None
        if labels and isinstance(X, Dataset) and X._names is None:
            _warn_of_leak(samples, labels)
        return Examples(weigh(samples, sample_weight), labels)

    def _spell(
        self, examples: Examples, parameters: Sequence[Parameter], changes: Mapping[str, object]
    ) -> dict[str, str]:
        """Collective. Some parameters as text."""
        values = {each.name: changes.get(each.name, getattr(self, each.name)) for each in parameters}
        context, by_class = examples.samples.context, [k for k, v in values.items() if isinstance(v, Mapping)]
        context.require_same({"the parameters that are dicts": by_class})
        for name in by_class:
            if examples.labels:
                values[name] = _in_order_of_classes(examples.labels, name, values[name])
        spelled = {each.name: each.spell(values[each.name]) for each in parameters}
        context.require_same(spelled)
        return spelled

    def _prepare(
        self, examples: Examples, checkpoint: PathLike | None, seconds: float, warm: bool = False
    ) -> Model:
        """Collective. A new C estimator, so that the arrays of the present model stay valid."""
        context = examples.samples.context
        context.require_same({"checkpoint": checkpoint, "the warm start": warm})
        if warm:
            model = Model.from_bytes(context, self._model.to_bytes())
        else:
            model = Model.make(context, c.juml_estimator_create, encode(self._algorithm.name))
        for name, text in self._spell(examples, self._algorithm.parameters, {}).items():
            if text != model.parameter(name):
                context.call(c.juml_estimator_set, model, encode(name), encode(text))
        if checkpoint is not None:
            context.call(c.juml_estimator_set_checkpoint, model, encode(checkpoint), seconds, None, None)
        return model

    def _by_products(self, model: Model, samples: Data) -> Attributes:
        """Collective. The attributes that are spread over the ranks."""
        datasets = {name: model.dataset(name) for name in self._algorithm.datasets}
        if (
            self._algorithm.kind is Kind.CLUSTERER
            and "labels" not in datasets
            and "predict" in self._algorithm.abilities
        ):
            datasets["labels"] = Data.make(model.context, c.juml_predict, model, samples)
        found: Attributes = {}
        for name, data in datasets.items():
            if samples.own_rows is None:
                found[name + "_"] = result(data, f"{type(self).__name__}.{name}_")
            else:
                found[name + "_"] = array = data.to_numpy(in_place=True, flatten=name != "components")
                if name != "labels":  # the model may predict from it
                    array.flags.writeable = False
        return found

    def _saved_datasets(self, model: Model) -> Attributes:
        """Collective. Those of the above that a loaded model has."""
        found = {}
        for name in self._algorithm.datasets:
            with suppress(ArgumentError):
                found[name + "_"] = result(model.dataset(name), f"{type(self).__name__}.{name}_")
        return found

    def _adopt(self, model: Model, by_products: Attributes, label_dtype: np.dtype[Any] | None = None) -> Self:
        attributes = model.attributes(self._algorithm.name)
        if label_dtype is not None and label_dtype.kind in "bO" and "classes_" in attributes:
            attributes["classes_"] = attributes["classes_"].astype(label_dtype)
        else:
            label_dtype = None
        for name in self._model_names + self._by_product_names:
            vars(self).pop(name, None)
        own = {"_model_names": tuple(attributes), "_by_product_names": tuple(by_products)}
        vars(self).update(attributes | by_products, _model=model, _label_dtype=label_dtype, **own)
        return self

    def fit(
        self,
        X: Input,
        y: Input | None = None,
        sample_weight: Input | None = None,
        *,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
    ) -> Self:
        """Learns a model from the rows of all ranks. A failure keeps the old one.

        Parameters
        ----------
        X : array, data frame or Dataset
            This rank's rows, of which there may be none; or the same Dataset on each rank.
        y : array or Dataset
            A class or value for each row. Clusterers and transformers ignore it.
        sample_weight : array or Dataset
            How often each row counts.
        checkpoint : path
            Where an iterative fit saves its progress: every so many seconds, on Ctrl-C, and at its end. The
            same call goes on from there, on any ranks. Remove the file once the model is safe.
        """
        with self._call("fit") as context:
            examples = self._take_examples(context, X, y, sample_weight)
            warm = bool(getattr(self, "warm_start", False)) and self.__sklearn_is_fitted__()
            model = self._prepare(examples, checkpoint, checkpoint_every, warm)
            context.call(c.juml_fit_further if warm else c.juml_fit, model, examples.samples, examples.labels)
            by_products = self._by_products(model, examples.samples)
        return self._adopt(model, by_products, examples.label_dtype)

    # --- Using the model ---

    def _model_in(self, context: Context) -> Model:
        self._require_fitted()
        self._model.move_to(context)
        context.require_same({"the model": self.digest})
        return self._model

    def _take_samples(self, model: Model, X: object, *others: object) -> Data:
        reading = Reading(exclude=names_beside(X, *others), prefer=model.feature_names)
        samples = take(model.context, X, "X", Role.SAMPLES, reading)
        if samples.own_rows is not None and samples.shape[1] != model.features:
            raise DataError(
                f"X has {samples.shape[1]} features, but {type(self).__name__} is expecting {model.features} "
                "features as input"
            )
        return samples

    def _apply(self, method: str, X: object, intake: Callable[[Model, object], Data] | None = None) -> Any:
        function: Callable[..., int] = getattr(c, f"juml_{method}")
        with self._call(method) as context:
            model = self._model_in(context)
            samples = (intake or self._take_samples)(model, X)
            made = Data.make(
                context, function, model, samples, needs=samples if samples.own_rows is None else None
            )
            found = answer(made, samples, f"{type(self).__name__}.{method}()", flatten=method == "predict")
        restores = method == "predict" and self._label_dtype is not None and isinstance(found, np.ndarray)
        return found.astype(self._label_dtype) if restores else found  # type: ignore[union-attr]

    @property
    def digest(self) -> str:
        """A hash of the fitted model, as the command line prints it."""
        self._require_fitted()
        return self._model.digest

    def save(self, path: PathLike) -> None:
        """Writes the model as HDF5, for juml.load(), the command line or C."""
        with self._call("save") as context:
            context.call(c.juml_estimator_save, self._model_in(context), encode(os.path.expanduser(path)))

    # --- Python's and scikit-learn's protocols ---

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._model_names:
            raise AttributeError(f"{name} is read-only, since the model would not follow it")
        super().__setattr__(name, value)

    def _is_shared(self, name: str) -> bool:
        is_fixed = name in ("_model", *self._model_names) or isinstance(getattr(self, name), Dataset)
        return is_fixed or super()._is_shared(name)

    def __getstate__(self) -> dict[str, Any]:
        """Local, so that one rank may pickle alone. The model travels as the bytes of its file."""
        state = super().__getstate__()
        if "_model" in state:
            state["_model"] = self._model.to_bytes()
            for name in state.pop("_model_names"):
                del state[name]
            spread = {name: state.pop(name) for name in state.pop("_by_product_names")}
            state["_by_products"] = {k: v for k, v in spread.items() if not isinstance(v, Dataset)}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        image, by_products = state.pop("_model", None), state.pop("_by_products", None)
        vars(self).update(state)
        if image:
            with together("unpickle", None, "self") as context:
                model = Model.from_bytes(context, image)
            self._adopt(model, by_products, self._label_dtype)

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        kind = self._algorithm.kind
        return utils.Tags(
            estimator_type=None if kind is Kind.TRANSFORMER else kind.name.lower(),
            target_tags=utils.TargetTags(
                required=self._algorithm.is_supervised, multi_output=self._has_several_outputs()
            ),
            transformer_tags=utils.TransformerTags() if "transform" in self._algorithm.abilities else None,
            classifier_tags=utils.ClassifierTags() if kind is Kind.CLASSIFIER else None,
            regressor_tags=utils.RegressorTags() if kind is Kind.REGRESSOR else None,
        )


def _warn_of_leak(samples: Data, labels: Data) -> None:
    """Collective. A table's columns that were chosen by default may hold the labels, perhaps scaled."""
    if not samples.column_names or labels.shape != (samples.shape[0], 1):
        return
    rows = np.column_stack([samples.some_rows(_PROBE_ROWS), labels.some_rows(_PROBE_ROWS)]).astype(float)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) < _PROBE_ROWS // 10 or samples.context.rank != 0:
        return
    with np.errstate(all="ignore"):
        rows = (rows - rows.mean(axis=0)) / rows.std(axis=0)
        is_copy = abs(rows[:, :-1] - rows[:, -1:]).max(axis=0) < 1e-6
    for name in np.array(samples.column_names)[is_copy]:
        warn(
            JumlWarning(f"the feature '{name}' seems to be y itself; use juml.Dataset(..., exclude='{name}')")
        )


def _in_order_of_classes(labels: Data, name: str, by_class: Any) -> list[float]:
    classes = labels.context.make(c.juml_classes_find, labels, destroy=c.juml_classes_destroy)
    names = listed(c.juml_classes_name, classes)
    given = {key if isinstance(key, str) else str(int(key)): value for key, value in by_class.items()}
    unknown, unnamed = given.keys() - set(names), set(names) - given.keys()
    if unknown and (unnamed or name != "class_weight"):  # a fold may lack a class
        raise DataError(f"{name} names {', '.join(sorted(unknown))}, but the classes are {', '.join(names)}")
    return [given.get(one, 1.0 if name == "class_weight" else 0.0) for one in names]
