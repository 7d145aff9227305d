"""Arrays, data frames and Datasets, on their way in and out."""

import gc
import tracemalloc
import warnings

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest

import juml

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.integers(0, 100, (300, 3))


@pytest.mark.parametrize("dtype", ["float64", "float32", "uint8", "int16"])
def test_an_array_is_not_copied(dtype):
    X = np.zeros((400_000, 8), dtype)
    X[::2] = 1
    tracemalloc.start()
    juml.KMeans(2).fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 20


def unaligned(values):
    array = np.ndarray(values.shape, np.float64, bytearray(values.size * 8 + 1), offset=1)
    array[:] = values
    return array


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        pd.DataFrame,
        unaligned,
        lambda X: pd.DataFrame(X, columns=list("abc")).astype({"a": "Int64", "b": "float32"}),
        lambda X: np.repeat(X, 2, axis=0)[::2],
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.float16),
        lambda X: X.astype(np.longdouble),
        lambda X: X.astype(object),
    ],
)
def test_any_layout_gives_the_same_model(form):
    assert juml.KMeans(4).fit(form(POINTS)).digest == juml.KMeans(4).fit(POINTS.astype(float)).digest


@pytest.mark.parametrize(
    "classes",
    [
        [False, True],
        ["Ä", "b"],
        np.array(["b", "a"], object),
        np.array([-3, 9], np.int8),
        [1.0, 5.0],
        np.array([2**63, 1], "u8"),
    ],
    ids=repr,
)
def test_labels_come_back_as_they_went_in(classes):
    y = np.asarray(classes)[(POINTS[:, 0] > 50).astype(int)]
    tree = juml.DecisionTreeClassifier().fit(POINTS, y)
    assert tree.predict(POINTS).dtype == tree.classes_.dtype == y.dtype
    np.testing.assert_array_equal(tree.predict(POINTS), y)
    np.testing.assert_array_equal(tree.classes_, np.unique(y))


def test_masked_values_are_never_data():
    X = np.ma.masked_array(POINTS.astype(float))
    X[5, 1] = X[17, 0] = 1e30
    X = np.ma.masked_greater(X, 1e20)
    scaler = juml.StandardScaler().fit(X)
    np.testing.assert_allclose(scaler.mean_, np.delete(POINTS, [5, 17], 0).mean(0))
    for result in (scaler.transform(X)[:, 0], juml.KMeans(2).fit_predict(X)):
        assert np.flatnonzero(result.mask).tolist() == [5, 17]
    y = np.ma.masked_equal(np.array(["a", "b", "?"])[POINTS[:, 0] % 3], "?")
    assert juml.GaussianNB().fit(POINTS, y).classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("X", "y", "error", "part"),
    [
        ("data/iris.csv", [0], TypeError, r"use juml.Dataset\(path\)"),
        (np.zeros((2, 2, 2)), [0, 1], ValueError, r"X.reshape\(-1, 2\)"),
        ([[0.0], [np.nan]], [0, 1], juml.DataError, "row 1.*skip_missing"),
        ([["a"], ["b"]], [0, 1], ValueError, "must hold numbers"),
        ([[0], [1]], [0, 1, 1], ValueError, "y has 3 rows, but there are 2"),
        ([[0], [1]], ["a", ""], ValueError, "without a label"),
        ([[0], [1]], pd.Series(["a", None]), ValueError, "without a label"),
        ([[0], [1]], ["a", "a\0b"], ValueError, "null character"),
        (juml.Dataset("absent.h5"), [0], OSError, "absent.h5"),
        (juml.Dataset(POINTS), [0], TypeError, "made from paths"),
    ],
)
def test_bad_input_is_named(X, y, error, part):
    with pytest.raises(error, match=part):
        juml.GaussianNB().fit(X, y)


def test_columns_in_another_order_are_refused(iris):
    X, y = iris
    with pytest.raises(juml.DataError, match=X.columns[0]):
        juml.GaussianNB().fit(X, y).predict(X[X.columns[::-1]])
    with pytest.raises(juml.DataError, match=X.columns[0]):
        juml.StandardScaler().fit(X).inverse_transform(X[X.columns[::-1]])


def test_arrays_outlive_their_estimator_and_its_next_fit():
    kmeans = juml.KMeans(4).fit(POINTS)
    arrays = [kmeans.cluster_centers_, kmeans.labels_, kmeans.transform(POINTS)]
    copies = [array.copy() for array in arrays]
    kmeans.fit(POINTS * 2)
    del kmeans
    gc.collect()
    juml.KMeans(4).fit(POINTS * 3)
    for array, copy in zip(arrays, copies, strict=True):
        np.testing.assert_array_equal(array, copy)


def test_the_model_cannot_be_changed_in_vain():
    kmeans = juml.KMeans(2).fit(POINTS)
    with pytest.raises(ValueError, match="read-only"):
        kmeans.cluster_centers_[0] = 0
    with pytest.raises(AttributeError, match="read-only"):
        kmeans.cluster_centers_ = POINTS[:2]


def test_labels_in_the_samples_file_are_no_feature(command):
    table = pd.DataFrame({"a": POINTS[:, 0], "cover": POINTS[:, 1] % 3, "b": POINTS[:, 2]})
    table.to_csv("plots.csv", index=False)
    X, y = juml.Dataset("plots.csv"), juml.Dataset("plots.csv", "cover")
    forest = juml.RandomForestClassifier(5).fit(X, y)
    assert forest.feature_names_in_.tolist() == ["a", "b"]
    assert (
        forest.digest
        == command("fit", "forest", "plots.csv", "--labels", "cover", "--n-estimators", 5, "--json").json[
            "digest"
        ]
    )
    np.testing.assert_array_equal(forest.predict(X).to_numpy(), forest.predict(table[["a", "b"]]))
    assert forest.score(X, y) == juml.metrics.accuracy_score(y, forest.predict(X))
    assert X.columns == ("a", "cover", "b")


def test_datasets_are_lazy_and_give_datasets():
    parts = juml.Dataset(["a.npy", "b.npy"])
    np.save("a.npy", POINTS[:100])
    np.save("b.npy", POINTS[100:])
    chosen = parts.where(POINTS[:, 0], ">=50")
    labels = juml.KMeans(3).fit_predict(juml.StandardScaler().fit_transform(chosen))
    labels.save("out.h5", "labels")
    expected = np.full(300, -2)
    expected[POINTS[:, 0] >= 50] = juml.KMeans(3, scale="standard").fit_predict(POINTS[POINTS[:, 0] >= 50])
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["labels"], expected)
    np.testing.assert_array_equal(labels.to_numpy().mask, expected < 0)
    np.testing.assert_array_equal(chosen.to_numpy().compressed(), POINTS[expected >= 0].ravel())
    assert parts.shape == (300, 3)
    assert juml.Dataset("out.h5", names="labels").shape == (300, 1)
    with pytest.raises(juml.ArgumentError, match="dimension needs a name"):
        labels.save("out.las", cloud=parts)
    with pytest.raises(TypeError, match="to_numpy"):
        np.asarray(labels)


def test_a_streamed_dataset_gives_the_same_answers():
    X = RANDOM.normal(size=(300_000, 8))
    np.save("large.npy", X)
    expected = juml.KMeans(3, max_iter=3).fit(X)
    juml.configure(memory="4M")
    try:
        kmeans = juml.KMeans(3, max_iter=3).fit(juml.Dataset("large.npy"))
        np.testing.assert_array_equal(kmeans.labels_.to_numpy(), expected.labels_)
        with pytest.raises(MemoryError, match=r'juml.configure\(memory="'):
            juml.DBSCAN(0.1).fit(juml.Dataset("large.npy"))
    finally:
        juml.configure(memory=0)
    assert kmeans.digest == expected.digest


def test_sorting_is_stable(iris):
    np.testing.assert_array_equal(juml.sort(POINTS, by=-1), POINTS[np.argsort(POINTS[:, -1], kind="stable")])
    np.testing.assert_array_equal(juml.sort(POINTS[:, 0]), np.sort(POINTS[:, 0]))
    name = iris[0].columns[1]
    expected = iris[0].sort_values(name, kind="stable")
    np.testing.assert_array_equal(juml.sort(juml.Dataset("data/iris.csv"), by=name).to_numpy(), expected)


def test_masks_are_found_behind_netcdf_variables_and_in_lists():
    column = np.ma.masked_equal([[1.0], [2], [3], [-9999]], -9999)
    with netCDF4.Dataset("a.nc", "w") as file:
        axes = [file.createDimension(name, size) for name, size in zip("yx", column.shape, strict=True)]
        file.createVariable("v", "f8", axes, fill_value=-9999)[:] = column
        for X in (file["v"], list(column)):
            assert juml.StandardScaler().fit(X).mean_.tolist() == [2]
    tree = juml.DecisionTreeClassifier().fit(column, list("abbb"))
    assert tree.predict(column).data.tolist() == ["a", "b", "b", ""]


def test_labels_that_hide_among_default_columns_are_pointed_out():
    y = POINTS[:, 1] % 3
    pd.DataFrame({"a": POINTS[:, 0], "cover": y}).to_csv("plots.csv", index=False)
    table = juml.Dataset("plots.csv")
    for X in (table, juml.StandardScaler().fit_transform(table)):
        with pytest.warns(juml.JumlWarning, match="'cover' seems to be y itself"):
            juml.GaussianNB().fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert juml.GaussianNB().fit(juml.Dataset("plots.csv", exclude="cover"), y).n_features_in_ == 1


def test_a_view_keeps_its_condition_and_follows_its_file():
    np.save("a.npy", POINTS)
    chosen = np.arange(300) < 10
    view = juml.Dataset("a.npy").where(chosen, "==1")
    chosen[:] = True
    assert view.to_numpy().count() == 30
    juml.sort(juml.Dataset("a.npy")).save("a.npy")
    np.testing.assert_array_equal(view.to_numpy()[:10], juml.sort(POINTS)[:10])


def test_sorting_a_frame_warns_of_integers_that_it_rounds():
    with pytest.warns(juml.JumlWarning, match="'id' is rounded"):
        juml.sort(pd.DataFrame({"id": [2**60 + 1, 2**60], "x": [0.5, 1]}))
