import os

import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from sklearn import metrics
from sklearn.cluster import DBSCAN
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

DATA = "in.h5:x", "--labels", "in.h5:y"


def table(result):
    return result.json["results"], result.json["best_params"], result.json["digest"]


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1_macro", "rmse"])
def test_the_table_is_that_of_scikit_learn(juml, metric):
    x, y = blobs(0, rows=900)
    x, fold, regresses = x.astype("f4"), np.arange(900) % 3, metric == "rmse"
    write("in.h5", x=x, y=y, fold=fold)
    grid = "--grid", "max-depth=1..3", "--grid", "min_samples_leaf=30,200", "--groups", "fold", "--folds", 3
    found = juml(
        "search", "tree_regressor" if regresses else "tree", *DATA, *grid, "--scoring", metric, "--json"
    ).json
    oracle = GridSearchCV(
        DecisionTreeRegressor() if regresses else DecisionTreeClassifier(),
        {"max_depth": [1, 2, 3], "min_samples_leaf": [30, 200]},
        scoring="neg_root_mean_squared_error" if regresses else metric,
        cv=PredefinedSplit(fold),
    ).fit(x, y)
    assert [row["params"] for row in found["results"]] == oracle.cv_results_["params"]
    for ours, theirs in ("mean_score", "mean_test_score"), ("std_score", "std_test_score"):
        np.testing.assert_allclose([row[ours] for row in found["results"]], abs(oracle.cv_results_[theirs]))
    assert (found["best_params"], found["best_score"]) == (
        oracle.best_params_,
        pytest.approx(abs(oracle.best_score_)),
    )


def test_a_scaler_sees_only_the_training_folds(juml):
    """One cluster's inertia is the squared distance from the training mean, in training deviations."""
    x, _ = blobs(1, rows=60)
    x[:30] = 5 * x[:30] + 40
    write("in.h5", x=x, fold=np.arange(60) // 30)
    search = "search", "kmeans", "in.h5:x", "-k", 1, "--scoring", "inertia", "--groups", "fold", "--folds", 2
    (row,) = juml(*search, "--grid", "scale=standard", "--json").json["results"]
    expected = [
        (make_pipeline(StandardScaler()).fit(a).transform(b) ** 2).sum()
        for a, b in [(x[:30], x[30:]), (x[30:], x[:30])]
    ]
    np.testing.assert_allclose(sorted(row["scores"]), sorted(expected))


def test_a_search_survives_failures_and_stops_on_any_ranks(juml):
    x, y = blobs(2, rows=300)
    write("in.h5", x=100 * x, y=y)
    search = (
        "search",
        "mlp",
        *DATA,
        "--solver",
        "sgd",
        "--max-iter",
        3,
        "--batch-size",
        20,
        "--folds",
        2,
        "--json",
    )
    search += (
        "--grid",
        "hidden_layer_sizes=(8,4),6",
        "--grid",
        "learning_rate_init=1e6,1e-5",
        "--activation",
        "linear",
    )
    whole = juml(*search)
    assert [bool(row["error"]) for row in whole.json["results"]] == [True, False, True, False]
    assert "diverged" in whole.json["results"][0]["error"]
    assert whole.json["results"][0]["params"] == {"hidden_layer_sizes": "8,4", "learning_rate_init": 1e6}

    saving = "--checkpoint", "search.ckpt", "--time-limit"
    assert juml(*search, *saving, 0, ranks=3, check=False).returncode == 3
    refused(juml, *search, *saving, 0, "--search-seed", 1, says="the folds")
    for ranks in 3, 2:
        assert juml(*search, *saving, 0, ranks=ranks, check=False).returncode == 3
    assert os.path.exists("search.ckpt.best")
    assert juml(*search, *saving, 0, check=False).returncode == 3
    assert table(juml(*search, *saving, 0, "--report", "r.html", ranks=2)) == table(whole)
    assert sorted(os.listdir()) == ["data", "in.h5", "r.html"]


def test_a_random_search_draws_from_lists_and_ranges(juml):
    search = (
        "search",
        "gnb",
        "data/iris.csv",
        "--labels",
        "species",
        "--json",
        "--grid",
        "scale=none,standard,minmax",
    )
    drawn = juml(*search, "--grid", "var_smoothing=1e-9..10:log", "--n-iter", 30).json["results"]
    exponents = np.log10([row["params"]["var_smoothing"] for row in drawn])
    assert len(set(exponents)) == 30
    assert -9 <= exponents.min() < -7 < -1 < exponents.max() <= 1
    assert len({row["params"]["scale"] for row in juml(*search, "--n-iter", 9).json["results"]}) == 3


def test_scores_are_those_of_scikit_learn(juml):
    x, y = blobs(3)
    w = np.arange(600) % 4 / 2
    write("in.h5", x=x, y=y, w=w, values=np.column_stack([1e9 + x[:, 0], y]))
    juml("fit", "tree", *DATA, "--max-leaf-nodes", 3, "--model", "tree.h5", "--output", "out.h5:tree")
    found = juml("score", "tree.h5", *DATA, "--weights", "w", "--json", ranks=2).json["per_class"]
    expected = metrics.precision_recall_fscore_support(
        y, read("out.h5", "tree"), sample_weight=w, zero_division=0
    )
    np.testing.assert_allclose(
        [[row[key] for row in found] for key in ("precision", "recall", "f1", "support")], expected
    )

    values = "in.h5:x", "--labels", "values"
    juml("fit", "mlp_regressor", *values, "--max-iter", 9, "--model", "mlp.h5", "--output", "out.h5")
    found = juml("score", "mlp.h5", *values, "--weights", "w", "--json", ranks=2).json
    pair = read("in.h5", "values"), read("out.h5", "predictions")
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(*pair, sample_weight=w))
    assert found["r2"] == pytest.approx(metrics.r2_score(*pair, sample_weight=w))


def test_clusterers_are_searched_and_scored(juml):
    x, y = blobs(4, features=2)
    write("in.h5", x=x, y=y)
    labels = [DBSCAN(eps).fit_predict(x) for eps in (0.5, 1)]
    search = "search", "dbscan", "in.h5:x", "--grid", "eps=0.5,1,1000", "--json"
    *found, single = juml(*search, "--model", "m.h5", ranks=2).json["results"]
    np.testing.assert_allclose(
        [row["mean_score"] for row in found], [metrics.silhouette_score(x, each) for each in labels]
    )
    assert "not defined" in single["error"]
    found = juml(*search, "--labels", "y").json["results"]
    np.testing.assert_allclose(
        [row["mean_score"] for row in found], [*(metrics.adjusted_rand_score(y, each) for each in labels), 0]
    )
    assert {"silhouette", "adjusted_rand"} <= set(juml("score", "m.h5", *DATA, "--json").json)


def test_blocks_do_not_flatter_a_map(juml):
    """The features are the coordinates and the classes are random by block, so only neighbours can tell."""
    place = np.stack(np.mgrid[:40, :48], axis=-1)
    patches = np.random.default_rng(0).integers(4, size=(5, 6))
    write("in.h5", x=place, y=patches[place[..., 0] // 8, place[..., 1] // 8])
    search = "search", "tree", *DATA, "--feature-axis", 2, "--json"
    assert juml(*search).json["best_score"] > 0.98
    in_blocks = juml(*search, "--block-size", 8, ranks=3)
    assert in_blocks.json["best_score"] < 0.5
    assert table(juml(*search, "--block-size", 8, "--groups", "in.h5:x"))[0] == table(in_blocks)[0]


def test_folds_that_lack_classes_are_scored(juml):
    """The last group is all of one class, and the first has the only rows of another."""
    y = np.array([3, 0, 1, 2] + [0, 1, 2] * 4 + [2] * 4)
    write("in.h5", x=y, y=y, group=[0] * 4 + [1] * 6 + [2] * 6 + [3] * 4)
    search = "search", "tree", *DATA, "--groups", "group", "--folds", 4, "--scoring", "kappa", "--json"
    found = juml(*search, "--grid", "class_weight=(1,1,1,5),balanced", "--grid", "max_features=1..2").json
    for row in found["results"]:
        assert sorted(row["scores"]) == pytest.approx([2 / 3, 1, 1, 1])


def test_a_lack_of_memory_does_not_choose_the_winner(juml):
    x, y = blobs(5, rows=3000)
    write("in.h5", x=x, y=y)
    search = "search", "forest", *DATA, "--folds", 2, "--grid", "max_depth=1,none", "--n-estimators", 200
    refused(juml, *search, "--memory", "1100K", says=["for candidate 2", "the model would take"])


def test_mistakes_are_named(juml):
    search = "search", "tree", "data/iris.csv", "--labels", "species"
    for more, says in [
        (["--grid", "max_dept=1,2"], "did you mean"),
        (["--grid", "max_depth=0,2"], "max_depth cannot be '0'"),
        (["--grid", "max_depth=1,2", "--max-depth", 3], "both"),
        (["--grid", "min_impurity_decrease=0..1"], "--n-iter"),
        (["--scoring", "r2"], "accuracy"),
    ]:
        refused(juml, *search, *more, says=says, status=2)
    refused(juml, *search, "--block-size", 5, says="--groups x,y")
    refused(juml, *search, "--grid", "class_weight=1,2", says=["every candidate failed", "3 classes"])
