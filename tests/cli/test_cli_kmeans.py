"""k-means against scikit-learn and against known answers."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, write
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris

SAVE = ("--model", "m.h5", "--output", "out.h5", "--json")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("tol", [None, 0, 0.01])
@pytest.mark.parametrize("seed", range(3))
def test_given_starts_lead_where_scikit_learn_goes(juml, seed, tol, weighted):
    x, _ = blobs(seed, rows=2000, features=2 + 5 * seed)
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(x)) if weighted else None
    write("in.h5", x=x, start=x[:7], **({"w": weights} if weighted else {}))
    flags = [*(["--weights", "w"] if weighted else []), *([] if tol is None else ["--tol", tol])]
    report = juml("fit", "kmeans", "in.h5", "-k", 7, "--init", "in.h5:start", *flags, *SAVE).json

    oracle = KMeans(7, init=x[:7], tol=1e-4 if tol is None else tol).fit(x, sample_weight=weights)
    assert_array_equal(read("out.h5", "labels"), oracle.labels_)
    assert_allclose(read("m.h5", "cluster_centers"), oracle.cluster_centers_, rtol=1e-10)
    assert report["model"] == {"n_iter": oracle.n_iter_, "inertia": pytest.approx(oracle.inertia_, rel=1e-10)}


def test_a_saved_model_predicts_and_scores_new_rows(juml):
    x, _ = blobs(5)
    weights = np.arange(200) % 3
    write("in.h5", train=x[:400], test=x[400:], w=weights)
    np.savetxt("start.csv", x[:4], delimiter=",")
    juml("fit", "kmeans", "in.h5:train", "--n-clusters=4", "--init", "start.csv", "--model", "m.h5")
    oracle = KMeans(4, init=x[:4]).fit(x[:400])

    juml("predict", "m.h5", "in.h5:test", "--output", "out.csv", ranks=3)
    assert_array_equal(np.loadtxt("out.csv", skiprows=1), oracle.predict(x[400:]))
    report = juml("score", "m.h5", "in.h5:test", "--weights", ":w", "--json").json
    assert report["inertia"] == pytest.approx(-oracle.score(x[400:], sample_weight=weights), rel=1e-10)
    assert report["rows"] == 200


def test_drawn_starts_are_as_good_as_scikit_learns_and_follow_the_seed(juml):
    x, _ = blobs(6, groups=8)
    write("in.h5", x=x)
    reports = [
        juml("fit", "kmeans", "in.h5", "--n-init", 10, "--seed", seed, "--json").json for seed in (1, 2)
    ]
    best = KMeans(8, n_init=10, random_state=0).fit(x).inertia_
    assert all(report["model"]["inertia"] < 1.02 * best for report in reports)
    assert reports[0]["digest"] != reports[1]["digest"]


ORIGINAL_CENTRES = {
    "euclidean": [
        [5.006, 3.418, 1.464, 0.244],
        [5.883606, 2.740984, 4.388525, 1.434426],
        [6.853844, 3.076923, 5.715385, 2.053846],
    ],
    "manhattan": [
        [5.006, 3.418, 1.464, 0.244],
        [5.692105, 2.665790, 4.115790, 1.273684],
        [6.611290, 2.998388, 5.390323, 1.922581],
    ],
}


@pytest.mark.parametrize("metric", ORIGINAL_CENTRES)
def test_the_centres_that_the_original_juml_finds_in_iris(juml, metric):
    x = load_iris().data.astype("f4")  # as in its file; the rounding decides ties in Manhattan distance
    x[[34, 37]] = [4.9, 3.1, 1.5, 0.1]
    write("iris.h5", x=x, start=x[[56, 119, 142]])
    flags = ["-k3", "--init", ":start", "--metric", metric, "--min-changed", 0.02, "--tol", 0]
    juml("fit", "kmeans", "iris.h5", *flags, "--model", "m.h5", ranks=2)
    assert_allclose(sorted(read("m.h5", "cluster_centers").tolist()), ORIGINAL_CENTRES[metric], atol=1e-4)


@pytest.mark.parametrize("ranks", [1, 2, 3, 7])
def test_ranks_without_rows(juml, ranks):
    Path("x.csv").write_text("x\n0\n1\n10\n")
    juml("fit", "kmeans", "x.csv", "-k", 2, "--init", "0;10", *SAVE, ranks=ranks)
    assert read("m.h5", "cluster_centers").tolist() == [[0.5], [10]]
    assert read("out.h5", "labels").tolist() == [0, 0, 1]


def test_a_warning_is_printed_once_and_leaves_the_json_alone(juml):
    write("in.h5", x=[0.0, 0, 0, 5, 5])
    result = juml("fit", "kmeans", "in.h5", "-k", 3, "--json", ranks=3)
    assert result.stderr.count("juml: warning: only 2 of the 3 clusters") == 1
    assert result.json["model"]["inertia"] == 0
