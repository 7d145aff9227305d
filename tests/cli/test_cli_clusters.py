"""--summary and --picture."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from PIL import Image


def test_the_summary_and_the_picture_are_the_same_from_fit_and_predict_on_any_ranks(juml):
    points, _ = blobs(1, features=3)
    write("in.h5", points=points)
    outputs = ["--summary", "a.csv", "--picture", "a.png", "--output", "labels.h5", "--model", "m.h5"]
    juml("fit", "kmeans", "in.h5", "-k", 4, *outputs)
    juml("predict", "m.h5", "in.h5", "--summary", "b.csv", "--picture", "b.png", ranks=3)
    for ending in "csv", "png":
        assert Path(f"a.{ending}").read_bytes() == Path(f"b.{ending}").read_bytes()
    labels = read("labels.h5", "labels")
    groups = [points[labels == label] for label in range(4)]
    expected = [[i, len(g), *g.mean(axis=0), *g.min(axis=0), *g.max(axis=0)] for i, g in enumerate(groups)]
    np.testing.assert_allclose(np.loadtxt("a.csv", delimiter=",", skiprows=1), expected, rtol=1e-13)


@pytest.mark.parametrize(("origin", "unit"), [(6.6e6, 1), (0, 1e300)])
def test_the_picture_has_north_up_and_the_highest_point_on_top(juml, origin, unit):
    low_west, high_west, low_east, high_north = [-4, -2, 0], [-4, -2, 4], [4, -2, 0], [4, 2, 4]
    points = np.array([low_west, high_west, low_east, high_north, [0, 0, 0]]) * float(unit) + origin
    write("in.h5", points=points, keep=[1, 1, 1, 1, 0])
    centres = ";".join(
        ",".join(map(str, centre)) for centre in np.array([[0, 0, 0], [0, 0, 4]]) * unit + origin
    )
    flags = ["-k", 2, "--init", centres, "--scale", "minmax", "--where", "keep==1"]
    juml("fit", "kmeans", "in.h5:points", *flags, "--picture", "top.png")
    image = np.asarray(Image.open("top.png"))
    assert image.shape == (801, 1600, 3)
    south_west, south_east, north_west, north_east = (tuple(image[y, x]) for y in (-1, 0) for x in (0, -1))
    assert south_west == north_east != south_east
    assert north_west == tuple(image[400, 800]) == (255, 255, 255) != south_east


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["kmeans", "data/iris.csv", "--picture", "top.jpg"], 2, "must end in .png"),
        (["kmeans", "data/iris.csv:0", "--picture", "top.png"], 1, "--picture needs a grid or two columns"),
        (["kmeans", "data/iris.csv", "--core", "core.csv"], 2, "kmeans has no core points"),
        (["standard_scaler", "data/iris.csv", "--summary", "s.csv"], 2, "--summary is about clusters"),
    ],
)
def test_what_cannot_be_made_is_refused_before_the_fit(juml, arguments, status, says):
    refused(juml, "fit", *arguments, status=status, says=says)
