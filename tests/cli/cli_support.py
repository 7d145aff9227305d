"""What the tests of the command line share."""

import os
from pathlib import Path

import h5py
import numpy as np


def write(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file[name] = values


def read(path, name):
    with h5py.File(path) as file:
        return file[name][()]


def blobs(seed, rows=600, features=5, groups=4):
    """Overlapping groups in features of unlike scales, and each row's group."""
    random = np.random.default_rng(seed)
    group = random.integers(groups, size=rows)
    points = random.normal(size=(groups, features))[group] * 1.5 + random.normal(size=(rows, features))
    return points * random.uniform(0.5, 4, features) + random.normal(size=features), group


def folder_contents():
    return {name: Path(name).read_bytes() for name in os.listdir() if os.path.isfile(name)}


def refused(juml, *arguments, says, status=1, **options):
    """The command fails with one message that holds all of `says`, and leaves every file as it was."""
    before = folder_contents()
    result = juml(*arguments, check=False, **options)
    messages = [line for line in result.stderr.splitlines() if line.startswith("juml: error: ")]
    assert (result.returncode, len(messages)) == (status, 1), result.stderr
    for part in [says] if isinstance(says, str) else says:
        assert part in messages[0]
    assert not result.stdout
    assert "HDF5-DIAG" not in result.stderr
    assert folder_contents() == before


def as_read(juml, *data, **options):
    """What juml reads, as a masked array in the shape of its grid and with the columns last."""
    juml("convert", *data, "--missing", "skip", "--output", "read.h5", "--force", **options)
    with h5py.File("read.h5") as file:
        values, fill = file["data"][()], file["data"].attrs.get("_FillValue")
    if fill is None:
        return np.ma.array(values)
    return np.ma.array(values, mask=np.isnan(values) if np.isnan(fill) else values == fill)


def assert_same(found, expected):
    """A row that lacks one value lacks all, once it has been converted with --missing skip."""
    expected = np.ma.masked_invalid(expected) if expected.dtype.kind == "f" else np.ma.array(expected)
    assert found.shape == expected.shape
    assert np.array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(expected))
    assert np.array_equal(found.compressed(), expected.compressed())


def by_row(columns):
    """Stacks masked arrays as the last axis, and masks each row that lacks a value."""
    stacked = np.ma.stack(columns, axis=-1)
    return np.ma.array(
        stacked, mask=np.repeat(np.ma.getmaskarray(stacked).any(-1, keepdims=True), len(columns), -1)
    )
