"""The scalers, by themselves and inside a model, against scikit-learn."""

import pytest
from cli_support import blobs, read, write
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

pytestmark = pytest.mark.parametrize(
    ("scale", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)]
)


def test_a_scaler_replays_on_new_rows(juml, scale, scaler):
    x, _ = blobs(1)
    x[:, 2] = 7
    write("in.h5", train=x[:400], test=x[400:])
    juml("fit", f"{scale}_scaler", "in.h5:train", "--model", "m.h5", "--output", "train.h5")
    juml("predict", "m.h5", "in.h5:test", "--output", "test.h5", ranks=2)
    oracle = scaler().fit(x[:400])
    assert_allclose(read("train.h5", "data"), oracle.transform(x[:400]), atol=1e-13)
    assert_allclose(read("test.h5", "data"), oracle.transform(x[400:]), atol=1e-13)


def test_scaled_kmeans_is_a_pipeline(juml, scale, scaler):
    x, _ = blobs(2)
    write("in.h5", train=x[:400], test=x[400:], start=x[:5])
    flags = ["-k", 5, "--init", ":start", "--scale", scale, "--model", "m.h5", "--json"]
    report = juml("fit", "kmeans", "in.h5:train", *flags).json
    juml("predict", "m.h5", "in.h5:test", "--output", "out.h5")
    oracle = make_pipeline(scaler(), KMeans(5, init=scaler().fit(x[:400]).transform(x[:5]))).fit(x[:400])
    assert_array_equal(read("out.h5", "labels"), oracle.predict(x[400:]))
    assert report["model"]["inertia"] == pytest.approx(oracle[-1].inertia_, rel=1e-10)


def test_scaled_naive_bayes_is_a_pipeline(juml, scale, scaler):
    x, y = blobs(3)
    write("in.h5", train=x[:400], test=x[400:], y=y[:400])
    juml(
        "fit",
        "gnb",
        "in.h5:train",
        "--labels",
        "y",
        "--scale",
        scale,
        "--var-smoothing",
        0,
        "--model",
        "m.h5",
    )
    juml("predict", "m.h5", "in.h5:test", "--probabilities", "out.h5")
    oracle = make_pipeline(scaler(), GaussianNB(var_smoothing=0)).fit(x[:400], y[:400])
    assert_allclose(read("out.h5", "probabilities"), oracle.predict_proba(x[400:]), rtol=1e-9)
