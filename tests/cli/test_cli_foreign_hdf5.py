"""HDF5 as other programs write it, with h5py as the oracle."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from cli_support import as_read, assert_same, blobs, read, refused, write
from scipy.stats import norm

SAMPLES, GROUPS = blobs(0, rows=60, features=3, groups=2)
NAMES = np.array([b"crop", b"water"])[GROUPS]


@pytest.fixture(scope="module")
def digest(juml, tmp_path_factory):
    """That of the same numbers and words in plain arrays."""
    path = tmp_path_factory.mktemp("plain") / "plain.h5"
    write(path, x=SAMPLES, y=NAMES)
    return fit(juml, path, "y")


def fit(juml, data, labels, *flags, **options):
    return juml("fit", "gnb", data, "--labels", labels, *flags, "--json", **options).json["digest"]


def test_members_of_a_compound_are_columns(juml, digest):
    cover = h5py.enum_dtype({"water": 7, "crop": -2}, ">i2")
    table = np.zeros(
        60, [("a", ">f8"), ("name", "S9"), ("pair", "f8", 2), ("cover", cover), ("note", h5py.string_dtype())]
    )
    table["a"], table["pair"], table["name"], table["cover"] = (
        SAMPLES[:, 0],
        SAMPLES[:, 1:],
        NAMES,
        GROUPS * 9 - 2,
    )
    table["note"] = NAMES
    write("in.h5", plots=table)
    assert fit(juml, "in.h5", "plots/cover", ranks=3) == digest
    assert fit(juml, "in.h5:plots/a,plots/pair", "plots/name") == digest
    assert fit(juml, "in.h5:plots/a,plots/pair", "plots/note", "--memory", "1K") == digest
    assert_same(as_read(juml, "in.h5:plots/cover"), table["cover"])
    refused(juml, "info", "in.h5:plots/nam", says="did you mean 'plots/name'")


def test_a_group_of_lists_is_a_table(juml, digest):
    write(
        "in.h5",
        **{f"t/{name}": column for name, column in zip("abc", SAMPLES.T, strict=True)},
        **{"t/y": NAMES},
    )
    assert fit(juml, "in.h5:t", "t/y") == digest


def test_vaex_columns_have_masks_and_text(juml):
    words = [b"red", b"", b"gone", b"green"]
    columns = {
        "n/data": np.array([5, 6, 7, 8], "u1"),
        "n/mask": np.array([False, True, False, False]),
        "word/data": np.frombuffer(b"".join(words), "S1"),
        "word/indices": np.cumsum([0, *map(len, words)]),
        "word/null_bitmap": np.array([0b1011], "u1"),
    }
    write("in.hdf5", **{f"table/columns/{name}": values for name, values in columns.items()})
    assert as_read(juml, "in.hdf5").tolist() == [5, None, 7, 8]
    juml("convert", "in.hdf5:table/columns/word", "--output", "out.h5", ranks=3)
    assert read("out.h5", "data").tolist() == [b"red", b"", b"", b"green"]


def test_matlab_arrays_have_the_shape_that_matlab_shows(juml):
    cube = np.arange(24.0).reshape(2, 3, 4)
    arrays = {"x": SAMPLES, "y": GROUPS[None] + 1.0, "cube": cube, "title": np.array([[104, 105]], "u2")}
    with h5py.File("in.mat", "w", userblock_size=512) as file:
        for name, values in arrays.items():
            dataset = file.create_dataset(name, data=values.T, compression="gzip" if name == "x" else None)
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if name == "title" else "double")
    write("plain.h5", x=SAMPLES, y=GROUPS + 1.0)
    assert fit(juml, "in.mat:x", "y", ranks=2) == fit(juml, "plain.h5:x", "y")
    assert_same(as_read(juml, "in.mat:cube", "--feature-axis", 2), cube)
    refused(juml, "info", "in.mat:title", says="holds no plain numbers")
    Path("old.mat").write_bytes(b"MATLAB 5.0 MAT-file".ljust(200, b"\0"))
    refused(juml, "info", "old.mat", says="-v7.3")


def test_models_of_the_original_juml_predict(juml):
    write("in.h5", x=SAMPLES)
    centres = SAMPLES[:4].astype("f4")
    write("kmeans.h5", centroids=centres)
    juml("predict", "kmeans.h5", "in.h5", "--output", "out.h5:clusters", ranks=2)
    assert np.array_equal(read("out.h5", "clusters"), ((SAMPLES[:, None] - centres) ** 2).sum(-1).argmin(1))

    deviations, prior = np.abs(centres) + 1, np.array([[0.125], [0.25], [0.125], [0.5]], "f4")
    write("gnb.h5", theta=centres, stddev=deviations, prior=prior, class_counts=prior * 80)
    assert "numbered from 0" in juml("predict", "gnb.h5", "in.h5", "--probabilities", "out.h5").stderr
    joint = norm.pdf(SAMPLES[:, None], centres, deviations).prod(-1) * prior.T
    assert np.allclose(read("out.h5", "probabilities"), joint / joint.sum(1, keepdims=True))
    assert juml("info", "gnb.h5", "--json").json["rows"] == 80
    write("bad.h5", theta=centres, stddev=deviations.T, prior=prior, class_counts=prior)
    refused(
        juml, "predict", "bad.h5", "in.h5", "--output", "no.h5", says="'stddev' is missing, or has the wrong"
    )


def test_fills_of_a_compound_dataset_hold_for_its_members(juml):
    table = np.array([(1, [2, 3]), (-9, [4, 5]), (6, [7, -9]), (8, [1, 1])], [("a", "i2"), ("b", "f4", 2)])
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("number", data=table).attrs["missing_value"] = -9.0
        file.create_dataset("record", data=table).attrs["_FillValue"] = table[3]
        file.create_dataset("property", data=table, fillvalue=np.array((6, [0, 0]), table.dtype))
    columns = juml("info", "in.h5:number,record,property", "--json").json["columns"]
    assert [column["missing"] for column in columns] == [1, 0, 1, 1, 1, 1, 1, 0, 0]
