"""The estimators inside scikit-learn's tools, and beside its own."""

import pickle
import warnings

import numpy as np
import pytest
from sklearn import cluster, decomposition, metrics, model_selection, naive_bayes, preprocessing
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import juml

DRAWS_ROWS = {
    "check_sample_weight_equivalence_on_dense_data": "Rows are drawn by number, which repeats change."
}
FULL_DEPTH = {"check_class_weight_classifiers": "It needs min_weight_fraction_leaf, since leaves are pure."}

# The exceptions that docs/reference/python.md lists.
CHECKED = [
    (juml.KMeans(2), DRAWS_ROWS),
    (juml.DBSCAN(0.5), {}),
    (juml.GaussianNB(), {}),
    (juml.MLPClassifier(20, max_iter=100, learning_rate_init=0.01), DRAWS_ROWS),
    (juml.MLPRegressor(20, max_iter=100, learning_rate_init=0.01), DRAWS_ROWS),
    (juml.DecisionTreeClassifier(), FULL_DEPTH),
    (juml.DecisionTreeRegressor(), {}),
    (juml.RandomForestClassifier(5), DRAWS_ROWS | FULL_DEPTH),
    (juml.RandomForestRegressor(5), DRAWS_ROWS),
    (juml.PCA(2), {}),
    (juml.StandardScaler(), {}),
    (juml.MinMaxScaler(), {}),
    (juml.GridSearchCV(juml.GaussianNB(), {"var_smoothing": [1e-9, 1e-3]}, cv=2), {}),
]


@pytest.mark.parametrize(
    ("estimator", "exceptions"), CHECKED, ids=[type(each).__name__ for each, _ in CHECKED]
)
def test_check_estimator_fails_only_what_is_listed(estimator, exceptions):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    failures = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    assert len(results) > 40
    assert failures.keys() == exceptions.keys(), failures


def test_every_built_in_estimator_is_checked():
    classes = {getattr(juml, name) for name in juml.__all__}
    estimators = {each for each in classes if isinstance(each, type) and issubclass(each, juml.Estimator)}
    assert estimators - {type(each) for each, _ in CHECKED} == {juml.Estimator}


@pytest.mark.parametrize("estimator", [juml.KMeans(3), juml.DBSCAN(0.5)], ids=repr)
def test_the_checks_that_only_its_own_clusterers_get(estimator):
    estimator_checks.check_clustering("clusterer", estimator)
    estimator_checks.check_clusterer_compute_labels_predict("clusterer", estimator)


def test_a_pipeline_scores_as_scikit_learns(iris):
    ours = make_pipeline(juml.StandardScaler(), juml.GaussianNB())
    theirs = make_pipeline(preprocessing.StandardScaler(), naive_bayes.GaussianNB())
    for scoring in ("accuracy", "neg_log_loss"):
        scores = [model_selection.cross_val_score(each, *iris, scoring=scoring) for each in (ours, theirs)]
        np.testing.assert_allclose(*scores, rtol=1e-6)
    assert list(ours.fit(*iris)[:-1].get_feature_names_out()) == list(iris[0].columns)


@pytest.mark.parametrize(
    "transformer", [juml.PCA(whiten=True), juml.StandardScaler(), juml.MinMaxScaler()], ids=repr
)
def test_a_transform_can_be_undone(iris, transformer):
    transformed = transformer.fit_transform(iris[0])
    assert len(transformer.get_feature_names_out()) == 4
    np.testing.assert_allclose(transformer.inverse_transform(transformed), iris[0])


def test_outputs_are_named_after_their_class(iris):
    assert juml.KMeans(3, pca=2).fit(iris[0]).get_feature_names_out().tolist() == [
        "kmeans0",
        "kmeans1",
        "kmeans2",
    ]


def test_the_parameters_scale_and_pca_stand_for_a_pipeline(iris):
    ours = juml.GaussianNB(scale="standard", pca=2, var_smoothing=0)
    theirs = make_pipeline(
        preprocessing.StandardScaler(), decomposition.PCA(2), naive_bayes.GaussianNB(var_smoothing=0)
    )
    np.testing.assert_allclose(
        *(each.fit(*iris).predict_proba(iris[0]) for each in (ours, theirs)), atol=1e-9
    )


def test_a_clone_has_the_parameters_and_no_model(iris):
    fitted = juml.KMeans(3, init=iris[0].to_numpy()[:3], comm="self").fit(iris[0])
    twin = clone(fitted)
    assert not hasattr(twin, "cluster_centers_")
    assert twin.fit(iris[0]).digest == fitted.digest


@pytest.mark.parametrize(
    ("ours", "theirs", "names"),
    [
        (
            juml.GaussianNB(var_smoothing=0),
            naive_bayes.GaussianNB(var_smoothing=0),
            "theta var class_prior class_count classes",
        ),
        (juml.StandardScaler(), preprocessing.StandardScaler(), "mean var scale n_samples_seen"),
        (juml.MinMaxScaler(), preprocessing.MinMaxScaler(), "data_min data_max data_range scale min"),
        (
            juml.PCA(0.95),
            decomposition.PCA(0.95),
            "components explained_variance_ratio singular_values mean n_components noise_variance",
        ),
        (juml.DBSCAN(0.55), cluster.DBSCAN(0.55), "labels core_sample_indices components"),
        (
            juml.KMeans(2, init=[[5, 3, 1, 0], [6, 3, 5, 2]], tol=0),
            cluster.KMeans(2, init=np.array([[5, 3, 1, 0], [6, 3, 5, 2]]), tol=0),
            "cluster_centers labels inertia n_iter",
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_fitted_attributes_equal_scikit_learns(iris, ours, theirs, names):
    ours, theirs = pickle.loads(pickle.dumps(ours.fit(*iris))), theirs.fit(*iris)
    for name in [*names.split(), "n_features_in", "feature_names_in"]:
        found, expected = np.asarray(getattr(ours, name + "_")), np.asarray(getattr(theirs, name + "_"))
        assert found.shape == expected.shape, name
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-9, err_msg=name)
        else:
            np.testing.assert_array_equal(found, expected, err_msg=name)


@pytest.mark.parametrize("hidden", [(), (7,), (5, 3)])
def test_a_networks_layers_give_its_predictions(iris, hidden):
    X = iris[0].to_numpy()
    network = juml.MLPRegressor(hidden, max_iter=3).fit(X, X[:, :2])
    signal = X
    for layer, (weights, biases) in enumerate(zip(network.coefs_, network.intercepts_, strict=True)):
        signal = (np.maximum(signal, 0) if layer else signal) @ weights + biases
    assert network.n_layers_ == len(hidden) + 2
    np.testing.assert_allclose(network.predict(X), signal * network.target_scale_ + network.target_mean_)


def test_a_search_on_given_folds_equals_scikit_learns(iris):
    grid = [{"var_smoothing": [1e-9, 0.5]}, {"priors": [(0.1, 0.1, 0.8)], "var_smoothing": [0.1, 2]}]
    folds = model_selection.StratifiedKFold(4, shuffle=True, random_state=0)
    ours = juml.GridSearchCV(juml.GaussianNB(), grid, cv=folds, scoring="f1_macro").fit(*iris)
    theirs = model_selection.GridSearchCV(juml.GaussianNB(), grid, cv=folds, scoring="f1_macro").fit(*iris)
    assert ours.cv_results_["params"] == theirs.cv_results_["params"] == list(juml.ParameterGrid(grid))
    for column in ("split3_test_score", "mean_test_score", "std_test_score", "rank_test_score"):
        np.testing.assert_allclose(ours.cv_results_[column], theirs.cv_results_[column])
    assert ours.cv_results_["param_priors"].tolist() == theirs.cv_results_["param_priors"].tolist()
    assert (ours.best_params_, ours.n_splits_) == (theirs.best_params_, 4)
    assert ours.best_estimator_.digest == theirs.best_estimator_.digest
    assert ours.score(*iris) == pytest.approx(theirs.score(*iris))


def test_a_search_negates_errors_and_records_failures(iris):
    X = iris[0].to_numpy()
    search = juml.GridSearchCV(juml.KMeans(), {"n_clusters": [2, 3, 200]}, scoring="neg_inertia")
    with pytest.warns(juml.JumlWarning, match="1 of the candidates failed"):
        search.fit(X)
    assert search.best_score_ == -search.best_estimator_.inertia_
    assert search.cv_results_["rank_test_score"].tolist() == [2, 1, 3]
    assert "cannot make 200 clusters" in search.cv_results_["error"][2]
    with pytest.raises(ValueError, match="test each row once"):
        juml.GridSearchCV(juml.GaussianNB(), {}, cv=model_selection.ShuffleSplit()).fit(*iris)
    with pytest.raises(ValueError, match="did you mean 'n_clusters'"):
        juml.GridSearchCV(juml.KMeans(), {"n_cluster": [2]}).fit(X)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_metrics_equal_scikit_learns(weighted):
    random = np.random.default_rng(0)
    names = np.array(["oak", "ash", "elm", "fir"])
    truth, guess = names[random.integers(3, size=200)], names[random.integers(4, size=200)]
    points, others = random.normal(size=(2, 200, 2))
    weights = {"sample_weight": random.uniform(size=200)} if weighted else {}
    cases = {
        "accuracy_score": (truth, guess, weights),
        "balanced_accuracy_score": (truth, guess, weights),
        "cohen_kappa_score": (truth, guess, weights),
        "confusion_matrix": (truth, guess, weights),
        "precision_recall_fscore_support": (truth, guess, weights),
        "f1_score": (truth, guess, weights | {"average": "weighted"}),
        "r2_score": (points, others, weights),
        "root_mean_squared_error": (points, others, weights),
        "adjusted_rand_score": (truth, guess, {}),
        "silhouette_score": (points, guess, {}),
    }
    assert cases.keys() == set(juml.metrics.__all__)
    for name, (first, second, options) in cases.items():
        with warnings.catch_warnings(action="ignore"):
            expected = getattr(metrics, name)(first, second, **options)
        np.testing.assert_allclose(
            getattr(juml.metrics, name)(first, second, **options), expected, err_msg=name
        )


def test_small_weights_are_shares_of_the_rows(iris):
    expected = decomposition.PCA().fit(iris[0][:100]).explained_variance_
    for total in (1e-3, 1, 1.1):
        weights = (np.arange(150) < 100) * total / 100
        np.testing.assert_allclose(
            juml.PCA().fit(iris[0], sample_weight=weights).explained_variance_, expected
        )


def test_components_do_not_pass_for_features(iris):
    tree = juml.DecisionTreeClassifier(pca=4).fit(*iris)
    assert not hasattr(tree, "feature_importances_")
    assert tree.component_importances_.argmax() == 0
    np.testing.assert_allclose(
        tree.stages_["pca"]["components_"], decomposition.PCA().fit(iris[0]).components_
    )
    with pytest.raises(ValueError, match="one component or all"):
        juml.PCA(1.0).fit(iris[0])


def test_a_networks_first_layer_takes_the_components(iris):
    network = juml.MLPClassifier(5, max_iter=2, pca=2).fit(*iris)
    assert [layer.shape for layer in network.coefs_] == [(2, 5), (5, 3)]
