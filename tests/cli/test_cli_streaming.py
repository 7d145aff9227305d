"""Data larger than --memory."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import rasterio
from cli_support import blobs, refused, write


@pytest.mark.long
def test_kmeans_on_ten_times_its_memory_stays_within_it(juml):
    with h5py.File("in.h5", "w") as file:
        file["x"] = np.random.default_rng(0).integers(256, size=(20 << 20, 6), dtype="u1")
    fit = [
        juml.binary,
        "fit",
        "kmeans",
        "in.h5",
        "-k",
        2,
        "--max-iter",
        2,
        "--output",
        "out.npy",
        "--memory",
        "12M",
    ]
    juml.run(["time", "--format", "%M", "--output", "peak", *fit])
    assert int(Path("peak").read_text()) * 1024 <= (12 << 20) + 60e6
    assert set(np.unique(np.load("out.npy"))) == {0, 1}


@pytest.mark.parametrize("name", ["in.csv", "in.h5", "in.nc"])
def test_every_command_gives_the_same_bytes(juml, name):
    samples, groups = blobs(0, rows=1500, features=3)
    samples[::17, 1] = np.nan
    write("plain.h5", **dict(zip("abc", samples.T, strict=True)), y=groups)
    if name == "in.h5":
        with h5py.File("plain.h5") as plain, h5py.File(name, "w") as file:
            for key, values in plain.items():
                file.create_dataset(key, data=values, chunks=(200,), compression="gzip")
    else:
        juml("convert", "plain.h5:/", "--missing", "skip", "--output", name)

    def run_all(*flags, **options):
        data = [f"{name}:a,b,c", "--missing", "skip", "--force", "--json", *flags]
        reports = [
            juml(
                "fit", "gnb", *data, "--labels", "y", "--scale", "standard", "--model", "m.juml", **options
            ).json,
            juml("predict", "m.juml", *data, "--output", "o.csv", "--probabilities", "o.npy").json,
            juml("score", "m.juml", *data, "--labels", "y", "--where", "a>0").json,
            juml("info", *data).json,
        ]
        facts = [{**report, "seconds": 0, "ranks": 0, "threads": 0} for report in reports]
        return facts, [Path(output).read_bytes() for output in ("m.juml", "o.csv", "o.npy")]

    assert run_all("--memory", "2K", ranks=2) == run_all()


def test_what_cannot_stream_says_what_it_needs(juml):
    write("in.h5", x=np.zeros((100_000, 4)))
    refused(
        juml,
        "fit",
        "dbscan",
        "in.h5",
        "--eps",
        1,
        "--memory",
        "1.5MiB",
        says=["limit is 1.5 MiB", "--memory 15M", "10 ranks"],
    )
    write("bad.h5", x=np.full((100_000, 2), np.nan))  # which a fit would refuse
    for memory in "1M", "2M":  # the second holds the data, but not its order
        refused(
            juml, "fit", "kmeans", "bad.h5", "--summary", "s.csv", "--memory", memory, says="--summary cannot"
        )
    refused(juml, "sort", "in.h5", "--output", "out.h5", "--memory", "1M", says="sorting cannot stream")
    assert juml("fit", "dbscan", "in.h5", "--eps", 1, "--memory", "15M", "--json").json["rows"] == 100_000


def test_a_large_block_counts_against_the_limit(juml):
    values = (np.arange(5 << 20) % 251).astype("u1").reshape(2560, 2048)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=values.shape, compression=1)
    with netCDF4.Dataset("in.nc", "w") as file:
        axes = [
            file.createDimension(name, length).name for name, length in zip("yx", values.shape, strict=True)
        ]
        file.createVariable("v", "u1", axes, zlib=True, complevel=1, chunksizes=values.shape)[:] = values
    place = {"transform": rasterio.Affine(1, 0, 5, 0, -1, 9), "compress": "deflate", "blockysize": 2560}
    with rasterio.open("in.tif", "w", count=1, height=2560, width=1024, dtype="uint16", **place) as raster:
        raster.write(values.view("u2"), 1)
    for name in "in.h5", "in.nc", "in.tif":
        refused(juml, "info", name, "--memory", "8M", says=["blocks of 5 MiB", "--memory 20M"])
    juml("convert", "in.tif", "--memory", "20M", "--output", "out.npy")
    assert np.array_equal(np.load("out.npy"), values.view("u2"))
