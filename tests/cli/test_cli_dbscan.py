"""DBSCAN against scikit-learn."""

import re

import numpy as np
import pytest
from cli_support import blobs, read, write
from numpy.testing import assert_array_equal
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors


@pytest.mark.parametrize(
    ("features", "eps", "weighted", "ranks"), [(2, 0.3, False, 1), (3, 0.8, True, 3), (8, 2.5, False, 2)]
)
def test_labels_and_core_rows_are_those_of_scikit_learn(juml, features, eps, weighted, ranks):
    x = blobs(features, rows=20000, features=features)[0].round(1)  # so that many distances are near eps
    weights = np.random.default_rng(0).integers(4, size=len(x)) if weighted else None
    write("in.h5", x=x, **({"w": weights} if weighted else {}))
    flags = ["--eps", eps, "--min-samples", 8, *(["--weights", "w"] if weighted else [])]
    juml("fit", "dbscan", "in.h5:x", *flags, "--model", "m.h5", "--output", "out.h5", ranks=ranks)

    oracle = DBSCAN(eps, min_samples=8, algorithm="kd_tree").fit(x, sample_weight=weights)
    assert oracle.labels_.max() > 1
    assert_array_equal(read("out.h5", "labels"), oracle.labels_)
    assert_array_equal(read("m.h5", "core_sample_indices").ravel(), oracle.core_sample_indices_)
    assert_array_equal(read("m.h5", "components"), oracle.components_)

    juml("predict", "m.h5", "in.h5:x", "--output", "again.h5", ranks=4 - ranks)
    assert_array_equal(read("again.h5", "labels"), oracle.labels_)


def test_the_suggested_eps_counts_neighbours_by_weight(juml):
    write("in.h5", x=np.random.default_rng(0).normal(size=(3000, 2)), w=np.full(3000, 8.0))

    def suggested(*flags):
        return re.search(
            r"try (\S+),", juml("fit", "dbscan", "in.h5:x", *flags, check=False, ranks=2).stderr
        )[1]

    assert suggested("--min-samples", 40, "--weights", "w") == suggested("--min-samples", 5)
    assert suggested("--min-samples", 10**6, "--weights", "w") == suggested("--min-samples", 3000)


def test_the_suggested_eps_is_at_the_knee_on_any_ranks(juml):
    random = np.random.default_rng(0)
    x = np.vstack([random.uniform(0, 10, (9000, 2)), random.uniform(0, 300, (1000, 2))])
    write("in.h5", x=random.permutation(x))
    results = [juml("fit", "dbscan", "in.h5", check=False, ranks=ranks) for ranks in (1, 3)]
    assert [result.returncode for result in results] == [2, 2]
    (eps,) = {float(re.search(r"try (\S+),", result.stderr)[1]) for result in results}

    distances = NearestNeighbors(n_neighbors=5).fit(x).kneighbors(x)[0][:, -1]
    assert np.quantile(distances[:9000], 0.95) < eps < np.quantile(distances[9000:], 0.05)
