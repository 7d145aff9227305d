"""The generated classes, and their models' way through files, pickles and checkpoints."""

import ctypes
import inspect
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import juml
from juml._library import DECLARATIONS
from juml._tables import algorithms

ROOT = Path(__file__).resolve().parents[2]


def test_the_declarations_match_the_headers():
    headers = " ".join(path.read_text() for path in (ROOT / "include/juml").glob("*.h"))
    declared = {
        name: [result, *arguments.split(",")]
        for result, name, arguments in re.findall(r"JUML_API ([\w *]+?)juml_(\w+)\(([^)]*)\)", headers)
    }
    scalars = {
        "int64_t": ctypes.c_int64,
        "uint64_t": ctypes.c_uint64,
        "double": ctypes.c_double,
        "bool": ctypes.c_bool,
        "void": None,
    }
    for name, types in DECLARATIONS.items():
        texts = [text.strip() for text in declared[name] if text.strip() != "..."]
        texts = texts[:1] if texts[1:] == ["void"] else texts
        assert len(texts) == len(types), name
        for text, found in zip(texts, types, strict=True):
            if re.fullmatch(r"const char \*\w*", text):
                assert found is ctypes.c_char_p, name
            elif "*" in text:
                assert found is ctypes.c_void_p or hasattr(found, "contents"), name
            else:
                assert found is scalars.get(text.split()[0], ctypes.c_int), name


def test_signatures_and_help_come_from_the_tables(command):
    text = " ".join(command("help", "mlp").stdout.split())
    parameters = inspect.signature(juml.MLPClassifier).parameters
    for name in parameters.keys() - {"backend", "comm", "warm_start"}:
        assert f"--{name.replace('_', '-')} " in text
        assert f"\n{name} : " in juml.MLPClassifier.__doc__
    assert parameters["hidden_layer_sizes"].default == (100,)
    assert repr(juml.MLPClassifier((3, 2), tol=0)) == "MLPClassifier(hidden_layer_sizes=(3, 2), tol=0)"
    assert (juml.HPDBSCAN, juml.GaussianNaiveBayes) == (juml.DBSCAN, juml.GaussianNB)
    assert not hasattr(juml.DecisionTreeRegressor(), "predict_proba")


def test_no_built_in_parameter_hides_a_flag(command):
    text = command("help", "fit").stdout + command("help", "search").stdout
    flags = {flag.replace("-", "_") for flag in re.findall(r"^  --([\w-]+)", text, re.MULTILINE)}
    assert {"labels", "grid", "json"} <= flags
    assert not flags & {each.name for algorithm in algorithms() for each in algorithm.parameters}


def test_wrong_parameters_are_named(iris):
    with pytest.raises(TypeError, match="did you mean 'n_clusters'"):
        juml.KMeans(n_cluster=3)
    kmeans = juml.KMeans(3).fit(iris[0])
    before = kmeans.digest
    for wrong, part in [
        ({"n_clusters": 2.5}, "whole number"),
        ({"n_clusters": 3, "backend": "tpu"}, "'tpu'"),
    ]:
        with pytest.raises(juml.ArgumentError, match=part):
            kmeans.set_params(**wrong).fit(iris[0])
    assert kmeans.digest == before


def test_models_pass_between_python_and_the_command(command, iris):
    forest = juml.RandomForestClassifier(4, max_depth=3, scale="minmax", class_weight={"setosa": 2.5}).fit(
        *iris
    )
    forest.save(Path("python.h5"))
    flags = ["--n-estimators", 4, "--max-depth", 3, "--scale", "minmax", "--class-weight", "2.5,1,1"]
    command("fit", "forest", "data/iris.csv", "--labels", iris[1].name, *flags, "--model", "command.h5")
    assert Path("python.h5").read_bytes() == Path("command.h5").read_bytes()
    loaded = juml.load("command.h5")
    assert loaded.get_params() == forest.get_params() | {"class_weight": (2.5, 1, 1)}
    np.testing.assert_array_equal(loaded.predict_proba(iris[0]), forest.predict_proba(iris[0]))


@pytest.mark.parametrize(
    ("estimator", "labels"),
    [
        (juml.GaussianNB(), "species"),
        (juml.DecisionTreeRegressor(), "petal_width"),
        (juml.KMeans(), "species"),
        (juml.KMeans(), None),
    ],
    ids=str,
)
def test_a_search_has_the_defaults_of_the_command(command, estimator, labels):
    flags = ["--labels", labels] if labels else []
    expected = command("search", estimator._algorithm.name, "data/iris.csv", *flags, "--json").json
    y = labels and juml.Dataset("data/iris.csv", labels)
    search = juml.GridSearchCV(estimator, {}).fit(juml.Dataset("data/iris.csv"), y)
    assert (search.n_splits_, search.best_score_) == (expected["folds"], expected["best_score"])


def test_a_loaded_dbscan_has_its_core_points(iris):
    dbscan = juml.DBSCAN(0.5).fit(iris[0])
    dbscan.save("dbscan.h5")
    loaded = juml.load("dbscan.h5")
    np.testing.assert_array_equal(loaded.components_.to_numpy(), dbscan.components_)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(loaded)).predict(iris[0]), dbscan.labels_)


def test_a_damaged_pickle_is_refused(iris):
    gnb = juml.GaussianNB().fit(*iris)
    with pytest.raises(juml.FileError, match="damaged"):
        pickle.loads(pickle.dumps(gnb).replace(gnb.theta_.tobytes()[:16], bytes(16)))


def test_a_warm_start_goes_on(iris):
    network = juml.MLPClassifier(8, max_iter=20, learning_rate_init=0.02, warm_start=True).fit(*iris)
    first = network.loss_
    assert network.fit(*iris).loss_ < 0.8 * first


def test_a_stopped_fit_goes_on_from_its_checkpoint(iris):
    def stop(task, done, total):
        if done == 3:
            raise TimeoutError

    steps = []
    network = juml.MLPClassifier(8, max_iter=6, learning_rate_init=0.02)
    try:
        juml.configure(progress=stop)
        with pytest.raises(TimeoutError):
            network.fit(*iris, checkpoint="fit.h5")
        juml.configure(progress=lambda *step: steps.append(step))
        resumed = network.fit(*iris, checkpoint="fit.h5").digest
    finally:
        juml.configure(progress="auto")
    assert steps == [("mlp", done, 6) for done in (4, 5, 6)]
    assert resumed == network.fit(*iris).digest


@pytest.mark.parametrize("backend", os.environ.get("JUML_TEST_BACKENDS", "cpu").split(","))
def test_a_model_follows_its_backend(iris, backend):
    kmeans = juml.KMeans(3, backend=backend).fit(iris[0])
    assert kmeans.digest == juml.KMeans(3).fit(iris[0]).digest
    np.testing.assert_array_equal(kmeans.set_params(backend=None).predict(iris[0]), kmeans.labels_)


def test_a_warning_points_at_the_callers_line():
    with pytest.warns(juml.JumlWarning, match="only 1 of the 2 clusters") as caught:
        juml.KMeans(2).fit(np.zeros((5, 2)))
    assert caught[0].filename == __file__
