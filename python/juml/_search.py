"""Grid search, by the library's own: candidates run side by side, and folds are views of the data."""

import ctypes
import itertools
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from ._arrays import Role, wrap
from ._base import Base, refuse_parameter
from ._context import Context
from ._data import Data
from ._dataset import PathLike, take_beside, weigh
from ._errors import OK, ArgumentError, DataError, JumlWarning, in_python_terms, warn
from ._estimator import CHECKPOINT_SECONDS, Estimator, Examples, Input
from ._library import FoldPlan, Optimiser, c, decode, encode, listed, texts
from ._model import Model
from ._ranks import BackendLike, CommLike, together
from ._tables import Kind

Grid: TypeAlias = Mapping[str, Iterable[Any]] | Sequence[Mapping[str, Iterable[Any]]]

_SHUFFLED, _STRATIFIED, _GROUPED, _BLOCKS = range(4)
_USUAL_FOLDS = 5

# scikit-learn's names, where they differ. The library's own serve too.
_METRICS = {
    "neg_root_mean_squared_error": "rmse",
    "adjusted_rand_score": "adjusted_rand",
    "neg_inertia": "inertia",
}
_LESS_IS_BETTER = ("rmse", "inertia")


class ParameterGrid:
    """Each combination of some parameters' values, in scikit-learn's order. A list is a union of grids."""

    def __init__(self, param_grid: Grid) -> None:
        self.param_grid = []
        for grid in [param_grid] if isinstance(param_grid, Mapping) else param_grid:
            if not isinstance(grid, Mapping):
                raise TypeError(f"a grid is a dict from parameters to lists of values, not {grid!r}")
            for name, values in grid.items():
                if isinstance(values, str) or not isinstance(values, Sequence | np.ndarray):
                    raise TypeError(f"the values of {name!r} must be a list, as in [{values!r}]")
                if len(values) == 0:
                    raise ArgumentError(f"the list of values of {name!r} is empty")
            self.param_grid.append({name: list(grid[name]) for name in sorted(grid)})

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for grid in self.param_grid:
            for values in itertools.product(*grid.values()):
                yield dict(zip(grid, values, strict=True))

    def __len__(self) -> int:
        return sum(math.prod(map(len, grid.values())) for grid in self.param_grid)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return next(itertools.islice(self, range(len(self))[index], None))


class GridSearchCV(Base):
    """Scores each choice of a juml estimator's parameters by cross-validation, and fits the best to all rows.

    It then predicts, transforms and saves as best_estimator_ does. The results are the same on any ranks.

    Parameters
    ----------
    estimator : a juml estimator
        Its parameters `scale` and `pca` take the place of a pipeline, and are fitted within each fold.
    param_grid : dict of lists, or a list of such
    scoring : str
        accuracy (default), balanced_accuracy, kappa or f1_macro; r2 (default) or neg_root_mean_squared_error;
        for clusters silhouette (default), neg_inertia, or adjusted_rand_score (default with y).
    cv : int, or a splitter of scikit-learn
        So many shuffled folds, stratified for a classifier. The default is 5, and for clusters 1, which
        scores on all rows. A splitter is given this rank's rows, and must test each of them once.
    block_size : float
        Squares of so many cells of a grid, or of so many units of the coordinates in `groups`, share a fold.
    random_state : int
        The seed of the folds.
    backend, comm
        None is the estimator's.

    Attributes
    ----------
    best_estimator_, best_params_, best_score_, best_index_, n_splits_
    cv_results_ : dict of columns, for pandas.DataFrame. A failed candidate has NaN scores and an "error".
    """

    def __init__(
        self,
        estimator: Estimator,
        param_grid: Grid,
        *,
        scoring: str | None = None,
        cv: Any = None,
        block_size: float | None = None,
        random_state: int = 0,
        backend: BackendLike = None,
        comm: CommLike = None,
    ) -> None:
        self.estimator, self.param_grid, self.scoring, self.cv = estimator, param_grid, scoring, cv
        self.block_size, self.random_state, self.backend, self.comm = block_size, random_state, backend, comm

    def _where(self) -> dict[str, Any]:
        own = {"backend": self.backend, "comm": self.comm}
        return {
            name: getattr(self.estimator, name, None) if value is None else value
            for name, value in own.items()
        }

    def _choose_metric(self, has_labels: bool) -> str:
        if self.scoring is None:
            usual = {Kind.CLASSIFIER: "accuracy", Kind.REGRESSOR: "r2"}
            return usual.get(self.estimator._algorithm.kind, "adjusted_rand" if has_labels else "silhouette")
        if not isinstance(self.scoring, str):
            raise TypeError(
                "scoring is the name of a metric; for a function, use scikit-learn's GridSearchCV"
            )
        return _METRICS.get(self.scoring, self.scoring)

    def _take_splits(self, samples: Data, X: object, y: object, groups: object) -> Data:
        if samples.own_rows is None:
            raise ArgumentError("a splitter needs arrays; with a Dataset, cv is a number of folds")
        folds = np.full(samples.own_rows, -1, np.int32)
        splits = self.cv.split(X, y, groups) if hasattr(self.cv, "split") else self.cv
        tested, is_partition = 0, True
        for fold, (train, test) in enumerate(splits if samples.own_rows else ()):
            folds[test] = fold
            tested += len(test)
            is_partition &= np.array_equal(np.sort(train), np.flatnonzero(folds != fold))
        if tested != len(folds) or (folds < 0).any() or not is_partition:
            raise ArgumentError(
                "cv must test each row once, and train on all the others; for other splits, use "
                "scikit-learn's GridSearchCV"
            )
        return wrap(samples.context, folds, "the folds", Role.NUMBERS)

    def _make_folds(self, examples: Examples, X: object, y: object, groups: object) -> Data | None:
        samples, algorithm = examples.samples, self.estimator._algorithm
        is_count = self.cv is None or isinstance(self.cv, numbers.Integral)
        facts = {"cv": self.cv if is_count else "a splitter", "block_size": self.block_size}
        samples.context.require_same(facts | {"random_state": self.random_state})
        if not is_count:
            if self.block_size is not None:
                raise ArgumentError("block_size makes its own folds, so cv must be their number")
            return self._take_splits(samples, X, y, groups)
        grouping = take_beside(samples, groups, "groups", Role.NUMBERS if self.block_size else Role.LABELS)
        split = _STRATIFIED if algorithm.kind is Kind.CLASSIFIER else _SHUFFLED
        split = _BLOCKS if self.block_size is not None else _GROUPED if grouping else split
        needs_folds = algorithm.is_supervised or split in (_GROUPED, _BLOCKS)
        count = self.cv if self.cv is not None else _USUAL_FOLDS if needs_folds else 1
        if count == 1 and not needs_folds:
            return None
        if samples.shape[0] == 1:
            raise DataError("one sample cannot be split into folds")
        address = grouping and grouping.handle.address
        plan = FoldPlan(
            ctypes.sizeof(FoldPlan), split, count, self.random_state or 0, address, self.block_size or 0
        )
        labels = examples.labels if algorithm.is_supervised else None
        return Data.make(samples.context, c.juml_make_folds, samples, labels, ctypes.byref(plan))

    def _run(
        self,
        model: Model,
        metric: str,
        candidates: list[dict[str, Any]],
        examples: Examples,
        folds: Data | None,
    ) -> Any:
        context = model.context
        axes = sorted({name for candidate in candidates for name in candidate})
        context.require_same({"the grid": (axes, len(candidates))})
        parameters = {each.name: each for each in self.estimator._algorithm.parameters}
        if unknown := [name for name in axes if name not in parameters]:
            raise ArgumentError(
                refuse_parameter(self.estimator._algorithm.name, unknown[0], list(parameters))
            )
        varied = [parameters[name] for name in axes]
        spelled = [self.estimator._spell(examples, varied, candidate) for candidate in candidates]
        proposals = [texts([values[name] for name in axes]) for values in spelled]
        search = context.make(
            c.juml_search_create, model, encode(metric), destroy=c.juml_search_destroy, needs=model.handle
        )
        for name in axes:
            context.call(c.juml_search_vary, search, encode(name), encode(f"({spelled[0][name]})"))

        def propose_all(*_: object) -> int:
            statuses = (c.juml_search_propose(search, values) for values in proposals)
            return OK if c.juml_search_candidate(search, 0) else next(filter(None, statuses), OK)

        context.call(
            c.juml_search_run, search, Optimiser(propose_all), None, examples.samples, examples.labels, folds
        )
        return search

    def fit(
        self,
        X: Input,
        y: Input | None = None,
        *,
        groups: Input | None = None,
        sample_weight: Input | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_every: float = CHECKPOINT_SECONDS,
    ) -> Self:
        """Rows with one value of `groups` share a fold. The rest is as for an estimator's fit()."""
        with together("GridSearchCV.fit", **self._where()) as context:
            if not isinstance(self.estimator, Estimator):
                raise TypeError(
                    "juml.GridSearchCV takes one juml estimator; in place of a pipeline use its parameters "
                    "scale and pca, or scikit-learn's GridSearchCV"
                )
            candidates = list(ParameterGrid(self.param_grid))
            examples = self.estimator._take_examples(context, X, y, sample_weight, groups)
            examples = Examples(
                examples.samples, examples.labels or self.estimator._take_labels(examples.samples, y)
            )
            metric = self._choose_metric(y is not None)
            folds = self._make_folds(examples, X, y, groups)
            model = self.estimator._prepare(examples, checkpoint, checkpoint_every)
            search = self._run(model, metric, candidates, examples, folds)
            results = _tabulate(context, search, candidates, -1 if metric in _LESS_IS_BETTER else 1)
            by_products = self.estimator._by_products(model, examples.samples)
        self._metric, self.cv_results_ = metric, results
        self.best_index_: int = c.juml_search_best(search)
        self.best_params_ = candidates[self.best_index_]
        self.best_score_ = float(results["mean_test_score"][self.best_index_])
        self.n_splits_ = sum(name.startswith("split") for name in results)
        best = self.estimator.__sklearn_clone__().set_params(**self.best_params_, **self._where())
        self.best_estimator_: Any = best._adopt(model, by_products, examples.label_dtype)
        self.n_features_in_: int = best.n_features_in_
        return self

    def score(self, X: Input, y: Input | None = None, sample_weight: Input | None = None) -> float:
        """The best estimator's score on these rows, by `scoring`."""
        self._require_fitted()
        best: Estimator = self.best_estimator_
        with best._call("score") as context:
            model = best._model_in(context)
            samples = best._take_samples(model, X, y, sample_weight)
            labels = best._take_labels(samples, y)
            value = context.number(
                c.juml_measure, model, weigh(samples, sample_weight), labels, encode(self._metric)
            )
        return -value if self._metric in _LESS_IS_BETTER else value

    def __getattr__(self, name: str) -> Any:
        state = vars(self)
        if name in ("classes_", "feature_names_in_", "labels_") and "best_estimator_" in state:
            return getattr(state["best_estimator_"], name)
        if name not in ("predict", "predict_proba", "transform", "save") or not hasattr(
            state.get("estimator"), name
        ):
            raise AttributeError(f"this GridSearchCV has no attribute {name!r}")

        def delegate(X: Any) -> Any:
            self._require_fitted()
            return getattr(self.best_estimator_, name)(X)

        return delegate

    def __sklearn_tags__(self) -> Any:
        return self.estimator.__sklearn_tags__()


def _tabulate(
    context: Context, search: object, candidates: list[dict[str, Any]], sign: int
) -> dict[str, Any]:
    found = [pointer[0] for pointer in listed(c.juml_search_candidate, search)]
    table: dict[str, Any] = {"params": candidates}
    for name in sorted({name for candidate in candidates for name in candidate}):
        values = np.fromiter((candidate.get(name) for candidate in candidates), object)
        table[f"param_{name}"] = np.ma.masked_array(values, [name not in each for each in candidates])
    for fold in range(found[0].folds):
        table[f"split{fold}_test_score"] = sign * np.array([one.scores[fold] for one in found])
    table["mean_test_score"] = means = sign * np.array([one.mean for one in found])
    table["std_test_score"] = np.array([one.deviation for one in found])
    losses = np.where(np.isnan(means), np.inf, -means)
    table["rank_test_score"] = np.searchsorted(np.sort(losses), losses).astype(np.int32) + 1
    table["error"] = [one.failure and in_python_terms(decode(one.failure)) for one in found]
    failures = list(filter(None, table["error"]))
    if failures and context.rank == 0:
        warn(JumlWarning(f"{len(failures)} of the candidates failed; the first: {failures[0]}"))
    return table
