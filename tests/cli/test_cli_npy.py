""".npy files, with NumPy as the oracle."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import as_read, assert_same, refused


@pytest.mark.parametrize(
    ("dtype", "order"), [("<f8", "C"), (">f4", "F"), ("<f2", "F"), (">i2", "C"), ("u8", "F"), ("?", "C")]
)
def test_arrays_read_as_in_numpy(juml, dtype, order):
    values = (
        np.abs(np.random.default_rng(0).normal(size=(9, 2, 3)) ** 7 * 3)
        .clip(0, 1e4)
        .astype(dtype, order=order)
    )
    np.save("in.npy", values)
    assert_same(as_read(juml, "in.npy"), values.reshape(9, 6))


@pytest.mark.parametrize(
    ("order", "axes", "ranks"), [("C", (0, 3), 3), ("F", (1,), 2), ("F", (0, 3), 1), ("F", (3,), 1)]
)
def test_any_axes_can_be_the_features(juml, order, axes, ranks):
    values = np.arange(3 * 40 * 35 * 2, dtype="i4").reshape(3, 40, 35, 2).copy(order)
    np.save("in.npy", values)
    moved = np.moveaxis(values, axes, range(-len(axes), 0))
    found = as_read(juml, "in.npy", "--feature-axis", ",".join(map(str, axes)), "--memory", "9K", ranks=ranks)
    assert_same(found, moved.reshape(*moved.shape[: -len(axes)], -1))


@pytest.mark.parametrize("order", "CF")
def test_arrays_are_written_in_either_order(juml, order):
    values = np.random.default_rng(0).normal(size=(700, 3)).astype("f4")
    np.save("in.npy", values)
    juml("convert", "in.npy", "--output", f"out.npy:{order}", "--memory", "1K", ranks=3)
    written = np.load("out.npy")
    assert (written.dtype, written.flags[order], written.tolist()) == (values.dtype, True, values.tolist())


def test_text_labels_go_in_and_out(juml):
    labels = np.array(["forêt", "水"] * 5)
    np.save("x.npy", np.arange(10) % 2 + np.arange(10) / 99)
    np.save("y.npy", labels.astype(">U7"))
    juml("fit", "gnb", "x.npy", "--labels", "y.npy", "--output", "out.npy")
    assert np.load("out.npy").tolist() == labels.tolist()


def test_a_label_map_goes_with_the_cells_of_its_scene(juml):
    np.save("x.npy", np.random.default_rng(0).normal(size=(2, 4, 6, 3)))
    np.save("y.npy", np.arange(24).reshape(4, 6, 1) % 3)
    np.save("turned.npy", np.arange(24).reshape(6, 4, 1) % 3)
    fit = ["fit", "gnb", "x.npy", "--feature-axis", "0,3", "--ignore-label", 0, "--labels"]
    result = juml(*fit, "y.npy", "--json").json
    assert (result["rows"], result["features"], result["classes"]) == (16, 6, ["1", "2"])
    refused(juml, *fit, "turned.npy", says="different shapes")


def test_what_cannot_be_read_is_named(juml):
    for values, says in (
        (np.array([{}]), "pickled"),
        (np.zeros(2, "c8"), "complex"),
        (np.zeros(2, "i4,f4"), "named fields"),
    ):
        np.save("in.npy", values)
        refused(juml, "info", "in.npy", says=says)
    np.savez("in.npz", np.zeros(2))
    refused(juml, "info", "in.npz", says="unzip")
    for shape, says in ((10**11, 4), "truncated"), ((10**30,), "too large"):
        with Path("in.npy").open("wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": "<f8", "fortran_order": False, "shape": shape}
            )
        refused(juml, "info", "in.npy", says=says, timeout=10)
