"""Naive Bayes against scikit-learn and against known answers."""

import csv
from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, write
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix
from sklearn.naive_bayes import GaussianNB


def oracle_of(x, y, weights=None, smoothing=1e-9, priors=None):
    """scikit-learn smooths by the largest variance of any feature, and juml by each feature's own."""
    model = GaussianNB(var_smoothing=0, priors=priors).fit(x, y, sample_weight=weights)
    model.var_ += smoothing * np.cov(x.T, aweights=weights, ddof=0).diagonal()
    return model


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("smoothing", "priors"), [(1e-9, None), (0.1, [0.1, 0.2, 0.3, 0.4])])
def test_parameters_and_probabilities(juml, smoothing, priors, weighted):
    x, group = blobs(1)
    y = np.array([-3, 1, 5, 70])[group]
    weights = np.random.default_rng(1).uniform(0.1, 3, len(x)) if weighted else None
    write("in.h5", x=x, y=y, **({"w": weights} if weighted else {}))
    flags = ["--var-smoothing", smoothing, *(["--weights", ":w"] if weighted else [])]
    flags += ["--priors", ",".join(map(str, priors))] if priors else []
    juml("fit", "gnb", "in.h5", "--labels", "y", *flags, "--model", "m.h5")
    juml("predict", "m.h5", "in.h5:x", "--output", "out.h5", "--probabilities", "out.h5")

    oracle = oracle_of(x, y, weights, smoothing, priors)
    for state in ("theta", "var", "class_prior", "class_count"):
        assert_allclose(read("m.h5", state), getattr(oracle, state + "_"), rtol=1e-11)
    assert_array_equal(read("out.h5", "labels"), oracle.predict(x))
    assert_allclose(read("out.h5", "probabilities"), oracle.predict_proba(x), rtol=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
def test_scores_of_the_rows_that_meet_a_condition(juml, weighted):
    x, y = blobs(2)
    weights = np.random.default_rng(2).uniform(-1, 3, len(x))
    write("in.h5", x=x, y=y, w=weights)
    juml("fit", "gnb", "in.h5:x", "--labels", "y", "--model", "m.h5")
    flags = ["--labels", "y", "--where", "w>0", *(["--weights", "w"] if weighted else [])]
    report = juml("score", "m.h5", "in.h5:x", *flags, "--json", ranks=2).json

    kept = weights > 0
    pair = y[kept], oracle_of(x, y).predict(x[kept])
    weighing = {"sample_weight": weights[kept] if weighted else None}
    assert (report["rows"], report["rows_skipped"]) == (kept.sum(), (~kept).sum())
    assert report["accuracy"] == pytest.approx(accuracy_score(*pair, **weighing))
    assert report["kappa"] == pytest.approx(cohen_kappa_score(*pair, **weighing))
    assert_allclose(report["confusion"], confusion_matrix(*pair, **weighing))


def test_statlog_landsat(juml):
    juml("fit", "gnb", "data/landsat-train.csv.gz", "--labels", "cover", "--model", "m.h5", ranks=3)
    score = ("score", "m.h5", "data/landsat-test.csv.gz", "--labels", "cover")
    report = juml(*score, "--json", ranks=2).json
    assert (np.trace(report["confusion"]), report["rows"], report["features"]) == (1593, 2000, 36)
    assert report["kappa"] == pytest.approx(0.7518, abs=5e-5)

    lines = [line.split() for line in juml(*score).stdout.splitlines()]
    assert ["accuracy", "0.7965"] in lines
    for name, row in zip(report["classes"], report["confusion"], strict=True):
        assert [*name.split(), *map(str, row)] in lines


def test_statlog_landsat_as_it_is_published(juml, real_data):
    """Its header is made of numbers, and that of the training rows has one of them twice."""
    flags = ["--header", "yes", "--labels", "37"]
    juml("fit", "gnb", real_data / "landcover/sat.trn", *flags, "--model", "m.h5")
    report = juml("score", "m.h5", real_data / "landcover/sat.tst", *flags, "--json").json
    assert np.trace(report["confusion"]) == 1593


def test_what_the_original_juml_finds_in_iris(juml):
    x, y = load_iris(return_X_y=True)
    x[[34, 37]] = [4.9, 3.1, 1.5, 0.1]
    write("iris.h5", samples=x.astype("f4"), labels=y)
    juml("fit", "gnb", "iris.h5", "--labels", "labels", "--model", "m.h5", "--output", "out.h5", ranks=2)
    means = [[5.006, 3.418, 1.464, 0.244], [5.936, 2.770, 4.260, 1.326], [6.588, 2.974, 5.552, 2.026]]
    deviations = [
        [0.348947, 0.377195, 0.171767, 0.106132],
        [0.510983, 0.310645, 0.465188, 0.195765],
        [0.629489, 0.319255, 0.546348, 0.271890],
    ]
    assert_allclose(read("m.h5", "theta"), means, atol=1e-4)
    assert_allclose(np.sqrt(read("m.h5", "var")), deviations, atol=1e-4)
    assert (read("out.h5", "labels") == y).sum() == 144


def test_text_labels_come_back_and_head_the_probabilities(juml):
    Path("in.csv").write_text('x,use\n0,urban\n1,urban\n10,"crop, dry"\n11,"crop, dry"\n')
    juml("fit", "gnb", "in.csv", "--labels", "use", "--model", "m.h5")
    juml("predict", "m.h5", "in.csv", "--output", "out.csv", "--probabilities", "p.csv", ranks=3)
    labels, probabilities = (
        list(csv.reader(Path(name).read_text().splitlines())) for name in ("out.csv", "p.csv")
    )
    assert labels[1:] == [["urban"], ["urban"], ["crop, dry"], ["crop, dry"]]
    assert probabilities[0] == ["crop, dry", "urban"]
    assert_allclose(np.array(probabilities[1:], float), [[0, 1], [0, 1], [1, 0], [1, 0]], atol=1e-9)


@pytest.mark.parametrize("ranks", [1, 2, 3, 7])
def test_a_replaced_model_predicts_in_a_new_process_what_it_did_when_fitted(juml, ranks):
    x, y = blobs(3)
    write("in.h5", x=x, y=y)
    juml("fit", "kmeans", "in.h5:x", "--model", "m.h5")
    flags = ["--labels", "y", "--model", "m.h5", "--output", "fitted.h5", "--force", "--json"]
    report = juml("fit", "gnb", "in.h5", *flags).json
    juml("predict", "m.h5", "in.h5:x", "--output", "loaded.h5", ranks=ranks)
    assert Path("loaded.h5").read_bytes() == Path("fitted.h5").read_bytes()
    assert juml("info", "m.h5", "--json").json["digest"] == report["digest"]
