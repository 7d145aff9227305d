"""DBSCAN from tiles to tiles."""

import runpy
from pathlib import Path

import laspy
import numpy as np
import pytest
from cli_support import read
from cloud_support import assert_nothing_lost, columns
from PIL import Image
from sklearn.cluster import DBSCAN

pytestmark = pytest.mark.usefixtures("laszip")

NO_GROUND = ["--where", "classification!=2"]


def counts(report):
    return tuple(report["model"][name] for name in ("n_clusters", "n_core", "n_noise"))


@pytest.mark.parametrize(
    ("name", "flags", "ranks", "expected"),
    [
        ("AHN3.laz", [*NO_GROUND, "--eps", 1, "--min-samples", 10], 2, (1252, 125025, 51603)),
        ("las_with_several_extra_byte_bloc.laz", [*NO_GROUND, "--eps", 0.505], 3, (382, 2899, 9551)),
        ("autzen_trim.laz", ["--eps", 5.005, "--min-samples", 10], 1, (343, 94239, 8532)),
    ],
)
def test_real_scans_give_scikit_learns_counts(juml, real_data, name, flags, ranks, expected):
    assert (
        counts(juml("fit", "dbscan", real_data / "lidar" / name, *flags, "--json", ranks=ranks).json)
        == expected
    )


def test_the_manuals_town_gets_scikit_learns_labels_in_every_output(juml):
    runpy.run_path(Path(__file__).resolve().parents[2] / "examples/make_town.py")["main"](Path("town"))
    outputs = ["--output", "out", "--core", "core.h5", "--summary", "s.csv", "--picture", "top.png"]
    flags = [*NO_GROUND, "--eps", 1, "--min-samples", 10, "--model", "m.h5", "--json"]
    report = juml("fit", "dbscan", "town", *flags, *outputs, ranks=3).json
    assert (counts(report)[::2], report["rows_skipped"]) == ((64, 200), 60_000)

    paths = sorted(Path("town").iterdir())
    tiles, copies = [laspy.read(path) for path in paths], [laspy.read(f"out/{path.name}") for path in paths]
    for tile, copy in zip(tiles, copies, strict=True):
        assert_nothing_lost(tile, copy)
    used = columns(tiles, "classification")[:, 0] != 2
    oracle = DBSCAN(eps=1, min_samples=10, algorithm="kd_tree").fit(columns(tiles, "x", "y", "z")[used])
    labels = columns(copies, "cluster")[:, 0]
    assert np.array_equal(labels[used], oracle.labels_)
    assert np.all(labels[~used] == -2)
    assert np.array_equal(np.flatnonzero(read("core.h5", "core")[used]), oracle.core_sample_indices_)
    assert np.array_equal(
        np.loadtxt("s.csv", delimiter=",", skiprows=1)[:, 1], np.bincount(labels[labels >= 0])
    )
    assert len(Image.open("top.png").getcolors()) == 64 + len(["noise", "background"])

    model = juml("info", "m.h5", "--json").json
    assert (counts(model), model["digest"]) == (counts(report), report["digest"])
    assert model["datasets"]["components"] == [len(oracle.core_sample_indices_), 3]
