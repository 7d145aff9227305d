import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

DATA = "in.h5:x", "--labels", "in.h5:y"


def flags(settings):
    return [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]


def problem(seed, rows, regresses):
    """In float32, which is all that scikit-learn's trees see."""
    x, y = blobs(seed, rows)
    noise = np.random.default_rng(seed).normal(size=rows)
    return x.astype("f4"), x[:, 0] * np.sin(x[:, 1]) + y + noise if regresses else y


# The limits keep nodes so large that no two splits tie, since scikit-learn breaks ties in its own way.
@pytest.mark.parametrize(
    ("regresses", "weighs", "settings"),
    [
        (False, False, {"max_depth": 3}),
        (False, True, {"criterion": "entropy", "min_samples_leaf": 40, "min_impurity_decrease": 0.002}),
        (False, True, {"class_weight": "balanced", "max_leaf_nodes": 12}),
        (True, False, {"min_samples_split": 150}),
        (True, True, {"min_impurity_decrease": 0.05, "min_samples_leaf": 10}),
    ],
)
def test_a_tree_is_that_of_scikit_learn(juml, regresses, weighs, settings):
    x, y = problem(0, 2500, regresses)
    w = np.random.default_rng(1).exponential(size=2000) * (np.arange(2000) % 9 > 0)
    write("in.h5", x=x[:2000], y=y[:2000], w=w, new=x[2000:])
    fit = (
        "fit",
        "tree_regressor" if regresses else "tree",
        *DATA,
        *flags(settings),
        *["--weights", "w"] * weighs,
    )
    found = juml(*fit, "--model", "tree.h5", "--json").json
    juml("predict", "tree.h5", "in.h5:new", "--output" if regresses else "--probabilities", "out.h5:p")
    oracle = (DecisionTreeRegressor if regresses else DecisionTreeClassifier)(**settings)
    oracle.fit(x[:2000], y[:2000], w if weighs else None)
    assert found["model"]["node_count"] == oracle.tree_.node_count
    forks = read("tree.h5", "feature") >= 0
    assert sorted(read("tree.h5", "threshold")[forks]) == sorted(
        oracle.tree_.threshold[oracle.tree_.feature >= 0]
    )
    np.testing.assert_allclose(found["feature_importances"], oracle.feature_importances_, atol=1e-8)
    np.testing.assert_allclose(
        read("out.h5", "p"), (oracle.predict if regresses else oracle.predict_proba)(x[2000:]), atol=1e-8
    )


@pytest.mark.parametrize("regresses", [False, True])
def test_a_forest_scores_as_that_of_scikit_learn(juml, regresses):
    x, y = problem(1, 2400, regresses)
    write("in.h5", x=x[:1200], y=y[:1200], new=x[1200:], truth=y[1200:])
    fit = "fit", "forest_regressor" if regresses else "forest", *DATA, "--n-estimators", 40, "--oob-score"
    found = juml(*fit, "--model", "forest.h5", "--json").json
    score = juml("score", "forest.h5", "in.h5:new", "--labels", "truth", "--json").json
    oracle = (RandomForestRegressor if regresses else RandomForestClassifier)(
        40, oob_score=True, random_state=0
    )
    oracle.fit(x[:1200], y[:1200])
    assert score["r2" if regresses else "accuracy"] == pytest.approx(
        oracle.score(x[1200:], y[1200:]), abs=0.015
    )
    assert found["model"]["oob_score"] == pytest.approx(oracle.oob_score_, abs=0.015)
    assert found["model"]["node_count"] == pytest.approx(
        sum(tree.tree_.node_count for tree in oracle), rel=0.05
    )
    np.testing.assert_allclose(found["feature_importances"], oracle.feature_importances_, atol=0.04)


def test_many_rows_are_binned_without_losing_rare_values_or_digits(juml):
    """A sample is likely to miss the value that only three rows have. Float32 would merge all the times."""
    random = np.random.default_rng(0)
    x = np.column_stack(
        [1.7e9 + random.integers(20, size=90_000) / 64, np.zeros(90_000), random.normal(size=90_000)]
    )
    x[[5, 40_001, 77_777], 1] = 0.25
    y = np.where(x[:, 1] > 0, 2, x[:, 0] > 1.7e9 + 0.1)
    write("in.h5", x=x, y=y)
    fit = "fit", "tree", *DATA, "--json"
    found = juml(*fit, "--model", "tree.h5", "--output", "out.h5", ranks=3).json
    assert np.array_equal(read("out.h5", "labels"), y)
    assert set(read("tree.h5", "threshold")) == {0, 0.125, 1.7e9 + 6.5 / 64}
    assert juml(*fit, "--memory", "2500K").json["digest"] == found["digest"]
    refused(juml, *fit, "--memory", "1M", says=["trees cannot stream", "--memory 2M"])


def test_a_rare_class_in_a_tail_is_found_beside_an_outlier(juml):
    x = np.append(np.random.default_rng(0).normal(size=40_000), -9999)
    write("in.h5", x=x, y=x > 3)
    search = juml("search", "tree", *DATA, "--scoring", "kappa", "--model", "tree.h5", "--json").json
    assert search["best_score"] > 0.8
    assert juml("score", "tree.h5", *DATA, "--json").json["kappa"] == pytest.approx(
        search["best_score"], abs=0.1
    )


def test_on_statlog_the_forest_and_the_tree_reach_their_marks(juml):
    test = "data/landsat-test.csv.gz", "--labels", "cover", "--json"
    for name, least in ("forest", 0.905), ("tree", 0.84):
        juml("fit", name, "data/landsat-train.csv.gz", "--labels", "cover", "--model", f"{name}.h5")
        assert juml("score", f"{name}.h5", *test).json["accuracy"] >= least


def test_a_class_that_a_mask_removes_is_named(juml):
    x, y = blobs(2)
    write("in.h5", x=np.where(y[:, None] == 2, np.nan, x), y=y)
    result = juml("fit", "forest", *DATA, "--missing", "skip", "--n-estimators", 3, "--json", ranks=3)
    assert "every row of class 2 is masked" in result.stderr
    assert [row["lost"] for row in result.json["rows_lost"]] == [0, 0, (y == 2).sum(), 0]


def test_mistakes_are_named(juml):
    x, y = blobs(3)
    write("in.h5", x=x, y=y)
    refused(juml, "fit", "tree", *DATA, "--class-weight", "1,2", says="there are 4 classes")
    refused(
        juml, "fit", "forest", *DATA, "--oob-score", "--bootstrap", "False", says="needs bootstrap", status=2
    )
    refused(juml, "fit", "tree_regressor", "in.h5:x", "--labels", "in.h5:x", says="predicts one number")
    refused(juml, "fit", "tree_regressor", "data/iris.csv", "--labels", "species", says="holds text")
