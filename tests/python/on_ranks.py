"""Runs under mpirun -n 3, for test_python_process.py. An assertion that fails ends the job."""

import copy
import pickle
import signal
import sys
import traceback
import warnings

import numpy as np
import pytest
from mpi4py import MPI

import juml

sys.excepthook = lambda *failure: (traceback.print_exception(*failure), MPI.COMM_WORLD.Abort(1))
WORLD = MPI.COMM_WORLD
RANK = WORLD.rank
RANDOM = np.random.default_rng(0)
ALL_X = RANDOM.normal(size=(900, 4)) + RANDOM.integers(3, size=(900, 1)) * 4
ALL_Y = np.array(["ash", "elm", "oak"])[np.digitize(ALL_X[:, 0], [2, 6])]
MINE = slice(*[0, 200, 200, 900][RANK : RANK + 2])  # rank 1 has no rows
X, Y = ALL_X[MINE], ALL_Y[MINE]


def any_shares_give_the_bytes_of_one_rank():
    for kind, options in [
        (juml.KMeans, {"n_clusters": 3}),
        (juml.DBSCAN, {"eps": 1}),
        (juml.GaussianNB, {}),
        (juml.MLPClassifier, {"max_iter": 5, "shards": 3, "scale": "standard", "learning_rate_init": 0.01}),
        (juml.RandomForestClassifier, {"n_estimators": 3, "class_weight": {"oak": 2}}),
    ]:
        alone = kind(**options, comm=MPI.COMM_SELF).fit(ALL_X, ALL_Y)
        spread = kind(**options).fit(X if len(X) else [], Y if len(X) else [])
        assert spread.digest == alone.digest
        assert spread.predict(X).tolist() == alone.predict(ALL_X)[MINE].tolist()
        if hasattr(alone, "labels_"):
            assert spread.labels_.tolist() == alone.labels_[MINE].tolist()


def searches_metrics_and_sorting_span_the_ranks():
    searches = [
        juml.GridSearchCV(juml.DecisionTreeClassifier(), {"max_depth": [1, 2, 3]}, cv=3, comm=comm).fit(*data)
        for comm, data in [(WORLD, (X, Y)), ("self", (ALL_X, ALL_Y))]
    ]
    assert len({tuple(each.cv_results_["mean_test_score"]) for each in searches}) == 1
    assert juml.metrics.accuracy_score(Y, np.full(len(Y), "ash")) == np.mean(ALL_Y == "ash")
    assert np.concatenate(WORLD.allgather(juml.sort(X[:, 0]))).tolist() == sorted(ALL_X[:, 0])
    iris = juml.Dataset("data/iris.csv")
    assert sum(WORLD.allgather(len(iris.to_numpy()))) == len(iris.to_numpy(whole=True)) == 150


def communicators_are_apart_even_with_one_handle():
    for colours in ([0, 0, 1], [0, 1, 1]):
        part = WORLD.Split(colours[RANK])
        scaler = juml.StandardScaler(comm=part).fit([[RANK]])
        assert scaler.mean_[0] == np.mean(part.allgather(RANK))
        assert copy.deepcopy(scaler).fit([[RANK]]).digest == copy.copy(scaler).digest == scaler.digest
        part.Free()


def one_rank_may_pickle_alone():
    gnb, dbscan = juml.GaussianNB(comm=WORLD).fit(X, Y), juml.DBSCAN(1).fit(X)
    image = pickle.dumps(gnb) if RANK == 0 else None
    if RANK == 0:
        with pytest.raises(juml.ArgumentError, match="spread over the ranks"):
            pickle.dumps(dbscan)
    assert pickle.loads(WORLD.bcast(image)).score(X, Y) == gnb.score(X, Y)


def a_mistake_on_one_rank_is_raised_on_all():
    fitted = juml.GaussianNB().fit(X, Y)

    def on_last(wrong, right):
        return wrong if RANK == 2 else right

    cases = [
        (
            ValueError,
            "disagree about n_clusters: 3 on rank 0, but 4",
            lambda: juml.KMeans(on_last(4, 3)).fit(X),
        ),
        (TypeError, "rank 2: n_clusters is int", lambda: juml.KMeans(on_last(object(), 3)).fit(X)),
        (ValueError, "rank 2: backend is", lambda: juml.KMeans(backend=on_last("tpu", "cpu")).fit(X)),
        (TypeError, "rank 2: X must be an array", lambda: juml.KMeans().fit(on_last(None, X))),
        (ValueError, "3 column", lambda: juml.KMeans().fit(on_last(X[:, :3], X))),
        (ValueError, "row 200", lambda: juml.KMeans().fit(on_last(X * np.nan, X))),
        (
            ValueError,
            "disagree about X",
            lambda: juml.KMeans().fit(on_last(juml.Dataset("data/iris.csv"), X)),
        ),
        (
            ValueError,
            "disagree about sample_weight",
            lambda: juml.KMeans().fit(X, None, on_last(X[:, 0] ** 2, None)),
        ),
        (ValueError, "rank 2: GaussianNB requires y", lambda: juml.GaussianNB().fit(X, on_last(None, Y))),
        (ValueError, "rank 2: y has 699 rows", lambda: juml.GaussianNB().fit(X, on_last(Y[1:], Y))),
        (ValueError, "of text", lambda: juml.GaussianNB().fit(X, on_last(Y == "ash", Y))),
        (juml.NotFittedError, "rank 2: this", lambda: on_last(juml.GaussianNB(), fitted).predict(X)),
        (ValueError, "disagree about what to do", lambda: on_last(fitted.predict_proba, fitted.predict)(X)),
        (
            ValueError,
            "disagree about the grid",
            lambda: juml.GridSearchCV(fitted, {"var_smoothing": on_last([1], [1, 2])}).fit(X, Y),
        ),
        (ValueError, "average is", lambda: juml.metrics.f1_score(Y, Y, average=on_last("micro", "macro"))),
        (OSError, "absent", lambda: juml.load("absent.h5")),
    ]
    for error, part, call in cases:
        with pytest.raises(error, match=part) as caught:
            call()
        assert len(set(WORLD.allgather((caught.type.__name__, str(caught.value))))) == 1
    with warnings.catch_warnings(action="error"), pytest.raises(juml.JumlWarning, match="only 1 of the 2"):
        juml.KMeans(2).fit(X * 0)
    assert fitted.score(X, Y) > 0.9


def a_long_epoch_pauses_on_all_ranks_alike():
    rows, values = np.tile(ALL_X[:, :1], (55, 1)), np.tile(ALL_X[:, 1], 55)
    mine = slice(*[0, 0, 100, None][RANK : RANK + 2])
    options = {"batch_size": 3, "shards": 3, "max_iter": 1, "sync": 1000}
    spread = juml.MLPRegressor(1, **options).fit(rows[mine], values[mine])
    assert spread.digest == juml.MLPRegressor(1, **options, comm="self").fit(rows, values).digest


def ctrl_c_on_one_rank_stops_all():
    juml.configure(progress=lambda *_: RANK == 1 and signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        juml.MLPClassifier(max_iter=10**6, n_iter_no_change=10**6).fit(X, Y)
    juml.configure(progress=False)


for scenario in [
    any_shares_give_the_bytes_of_one_rank,
    searches_metrics_and_sorting_span_the_ranks,
    communicators_are_apart_even_with_one_handle,
    one_rank_may_pickle_alone,
    a_mistake_on_one_rank_is_raised_on_all,
    a_long_epoch_pauses_on_all_ranks_alike,
    ctrl_c_on_one_rank_stops_all,
]:
    scenario()
print("passed")
