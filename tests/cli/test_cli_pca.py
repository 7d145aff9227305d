"""PCA, by itself and inside a model, against scikit-learn."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

STATES = [
    "components",
    "explained_variance",
    "explained_variance_ratio",
    "singular_values",
    "mean",
    "noise_variance",
]
FILES = ["--model", "m.h5", "--output", "out.h5", "--force"]


def fit(juml, x, *flags, **options):
    """Gives the transformed rows and what the command said."""
    write("in.h5", x=x)
    said = juml("fit", "pca", "in.h5:x", *FILES, *flags, **options).stderr
    return read("out.h5", "data"), said


def assert_states(oracle):
    assert read("m.h5", "n_components") == oracle.n_components_
    for name in STATES:
        assert_allclose(read("m.h5", name), getattr(oracle, f"{name}_"), rtol=1e-9, atol=1e-11, err_msg=name)


@pytest.mark.parametrize(("count", "whiten"), [(None, False), (3, True), (0.8, False)])
def test_pca_equals_scikit_learn(juml, count, whiten):
    x, _ = blobs(1, features=37)
    write("new.h5", x=x[400:])
    fit(juml, x[:400], "--n-components", count, "--whiten", whiten)
    juml("predict", "m.h5", "new.h5", "--output", "new-out.h5")
    oracle = PCA(count, whiten=whiten, svd_solver="full").fit(x[:400])
    assert_states(oracle)
    assert_allclose(read("new-out.h5", "data"), oracle.transform(x[400:]), atol=1e-9)


def test_weights_are_repeats_and_left_out_rows_are_absent(juml):
    x, y = blobs(2)
    weights = np.arange(len(x)) % 4
    x[y == 1] = np.nan
    write("in.h5", x=x, w=weights)
    juml("fit", "pca", "in.h5:x", "--weights", "w", "--missing", "skip", "--whiten", *FILES)
    oracle = PCA(whiten=True).fit(np.repeat(x[y != 1], weights[y != 1], axis=0))
    assert_states(oracle)
    assert np.isnan(read("out.h5", "data")[y == 1]).all()
    assert_allclose(read("out.h5", "data")[y != 1], oracle.transform(x[y != 1]), atol=1e-11)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-200), (0, 1e200)])
def test_offsets_and_scales_change_nothing(juml, offset, scale):
    x = np.round(blobs(3)[0] * 1024) / 1024
    white, _ = fit(juml, offset + scale * x, "--whiten")
    oracle = PCA(whiten=True).fit(x)
    assert_allclose(read("m.h5", "components"), oracle.components_, atol=1e-12)
    assert_allclose(read("m.h5", "explained_variance_ratio"), oracle.explained_variance_ratio_, rtol=1e-12)
    assert_allclose(read("m.h5", "singular_values") / scale, oracle.singular_values_, rtol=1e-12)
    assert_allclose(white, oracle.transform(x), atol=1e-6 if offset else 1e-11)


def test_whitening_tells_small_units_from_null_directions(juml):
    x = blobs(4)[0] * [1e-6, 1e6, 1, 1e3, 1e-3]
    white, said = fit(juml, np.c_[x, 3 * x[:, 1], np.full(len(x), 0.1)], "--whiten")
    assert "only 5 of the 7 components" in said
    assert_allclose(np.cov(white[:, :5].T), np.eye(5), atol=1e-9)
    assert not white[:, 5:].any()
    assert not read("m.h5", "explained_variance")[5:].any()


def test_more_features_than_rows_and_more_ranks_too(juml):
    x, _ = blobs(5, rows=3, features=20)
    assert_allclose(fit(juml, x, ranks=4)[0], PCA().fit_transform(x), atol=1e-12)


def test_constant_data_has_no_variance_to_explain(juml):
    assert not fit(juml, np.full((9, 3), 0.1), "--n-components", 0.5)[0].any()
    assert read("m.h5", "explained_variance_ratio").tolist() == [0]


@pytest.mark.parametrize(
    ("shape", "words", "says", "status"),
    [
        ((1, 3), ["pca"], "more than one sample", 1),
        ((9, 3), ["pca", "--n-components", 4], "only 3 features", 1),
        ((2, 5), ["pca", "--n-components", 3], "only 2 rows", 1),
        ((9, 3), ["kmeans", "--pca", 1.5], "a whole number, or a share", 2),
    ],
)
def test_refusals(juml, shape, words, says, status):
    write("in.h5", x=np.random.default_rng(0).normal(size=shape))
    refused(juml, "fit", *words, "in.h5", *FILES, says=says, status=status)


def test_too_many_features_are_refused_before_they_are_read(juml):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", (10**9, 4097), "f4", chunks=(1, 4097))
    refused(juml, "fit", "kmeans", "in.h5", "--pca", 2, says="pca takes at most 4096", timeout=20)


def test_same_bytes_on_any_ranks_threads_memory_and_kernels(juml):
    x, y = blobs(6, rows=30_000, features=40)
    write("in.h5", x=x.astype("f4"), y=y, w=np.random.default_rng(6).uniform(0, 2, len(x)))
    words = ["fit", "pca", "in.h5:x", "--weights", "w", "--where", "y!=1", "--n-components", 20, *FILES]

    def outcome(*flags, **options):
        juml(*words, *flags, **options)
        return Path("m.h5").read_bytes(), read("out.h5", "data").tobytes()

    expected = outcome(threads=1, env={"JUML_CPU_KERNELS": "portable"})
    assert outcome("--memory", "1M", ranks=3, threads=2) == expected
    assert outcome(threads=3) == expected


def test_kmeans_with_scale_and_pca_is_a_pipeline(juml):
    x, _ = blobs(7, features=8)
    write("in.h5", train=x[:400], test=x[400:], start=x[:4])
    flags = ["-k", 4, "--init", ":start", "--scale", "standard", "--pca", 3, "--model", "m.h5"]
    juml("fit", "kmeans", "in.h5:train", *flags)
    juml("predict", "m.h5", "in.h5:test", "--output", "out.h5")
    stages = make_pipeline(StandardScaler(), PCA(3)).fit(x[:400])
    oracle = KMeans(4, init=stages.transform(x[:4])).fit(stages.transform(x[:400]))
    assert_array_equal(read("out.h5", "labels"), oracle.predict(stages.transform(x[400:])))
    info = juml("info", "m.h5", "--json").json
    assert (info["features"], info["pca"]["n_components"]) == (8, 3)
    assert_allclose(info["pca"]["components"], stages[1].components_, atol=1e-12)
    assert_allclose(info["states"]["cluster_centers"], oracle.cluster_centers_, atol=1e-12)
    start = ["-k", 4, "--init", "m.h5:cluster_centers"]
    refused(juml, "fit", "kmeans", "in.h5:train", *start, says="in principal components")


def test_a_search_fits_pca_to_the_training_folds(juml):
    x, y = blobs(8, features=8)
    folds = np.arange(len(x)) % 3
    x[folds == 0, 0] *= 30  # so that a PCA of all rows would be another
    write("in.h5", x=x, y=y, folds=folds)
    flags = ["--labels", "y", "--var-smoothing", 0, "--groups", "folds", "--folds", 3, "--json"]
    results = juml("search", "gnb", "in.h5:x", "--grid", "pca=1,3", *flags).json["results"]
    assert sorted(row["params"]["pca"] for row in results) == [1, 3]
    for row in results:
        oracle = make_pipeline(PCA(int(row["params"]["pca"])), GaussianNB(var_smoothing=0))
        assert row["mean_score"] == pytest.approx(
            cross_val_score(oracle, x, y, cv=PredefinedSplit(folds)).mean()
        )


def test_a_warm_start_keeps_the_pca(juml):
    x, y = blobs(9)
    write("in.h5", x=x, other=x[::-1] * 2, y=y)
    juml("fit", "mlp", "in.h5:x", "--labels", "y", "--pca", 0.9, "--max-iter", 1, "--model", "one.h5")
    warm = ["fit", "mlp", "in.h5:other", "--labels", "y", "--warm-start", "one.h5"]
    juml(*warm, "--model", "two.h5")
    assert_array_equal(read("two.h5", "pca/singular_values"), read("one.h5", "pca/singular_values"))
    refused(juml, *warm, "--pca", 2, says="pca must stay 0.9", status=2)


def test_a_file_may_lack_the_parameter_but_not_a_pca_that_it_names(juml):
    digest = juml("fit", "kmeans", "data/iris.csv", "--model", "old.h5", "--json").json["digest"]
    juml("fit", "kmeans", "data/iris.csv", "--pca", 2, "--model", "cut.h5")
    with h5py.File("old.h5", "a") as old, h5py.File("cut.h5", "a") as cut:
        del old["parameters/pca"], cut["pca"]
    assert juml("info", "old.h5", "--json").json["digest"] == digest
    refused(juml, "info", "cut.h5", says="'pca' is missing")
