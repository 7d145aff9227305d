"""Writing clusters into copies of LAS and LAZ files, which laspy reads back."""

import struct
from pathlib import Path

import laspy
import numpy as np
import pytest
from cli_support import read, refused
from cloud_support import assert_nothing_lost, columns, write_tile

FIT = ["fit", "kmeans", "-k", 3, "--max-iter", 2]
EXTRA = [laspy.ExtraBytesParams("normal", "3f4"), laspy.ExtraBytesParams("raw", "7u1")]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.usefixtures("laszip")
@pytest.mark.parametrize("ending", ["las", "laz"])
def test_every_point_format_keeps_all_and_gains_the_cluster(juml, ending):
    names = [f"{each:02}.{'laz' if each % 2 else 'las'}" for each in range(11)]
    tiles = [write_tile(f"in/{name}", 400, i, extra=EXTRA[: i % 3]) for i, name in enumerate(names)]
    juml(*FIT, "in", "--where", "withheld==0", "--output", f"out.{ending}", "--model", "m.h5")
    copies = [laspy.read(f"out.{ending}/{name[:-3]}{ending}") for name in names]
    for tile, copy in zip(tiles, copies, strict=True):
        assert_nothing_lost(tile, copy)
        assert copy.header.are_points_compressed == (ending == "laz")
    distances = np.linalg.norm(
        columns(tiles, "x", "y", "z")[:, None] - read("m.h5", "cluster_centers"), axis=2
    )
    expected = np.where(columns(tiles, "withheld")[:, 0], -2, distances.argmin(axis=1))
    assert np.array_equal(columns(copies, "cluster")[:, 0], expected)


@pytest.mark.usefixtures("laszip")
def test_the_bytes_do_not_depend_on_ranks_or_threads(juml):
    sizes = {"a.laz": (100_001, 0), "b.laz": (0, 6), "c.las": (60_000, 6), "d.laz": (3, 6), "e.las": (0, 1)}
    tiles = {name: write_tile(f"in/{name}", *size) for name, size in sizes.items()}
    juml(*FIT, "in", "--output", "one", threads=1)
    juml(*FIT, "in", "--output", "many:cluster", ranks=3, threads=2)
    assert contents("one") == contents("many")
    for name, tile in tiles.items():
        assert_nothing_lost(tile, laspy.read(f"many/{name}"))


@pytest.mark.usefixtures("laszip")
def test_real_files_are_read_to_the_bit_and_copied_whole(juml, real_data):
    for name in "1_4_w_evlr.las", "autzen_trim.laz", "extrabytes.las", "simple.copc.laz":
        path = real_data / "lidar" / name
        tile = laspy.read(path)
        juml(*FIT, path, "--output", "out.laz", "--force")
        assert_nothing_lost(tile, laspy.read("out.laz"))
        juml("convert", "out.laz", "--output", "out.h5", "--force")
        assert read("out.h5", "data").tobytes() == columns([tile], "x", "y", "z").tobytes()


def test_bytes_without_a_description_and_waveforms_survive(juml):
    write_tile("plain.las", 100, 4)
    data = bytearray(Path("plain.las").read_bytes())
    data[104] = 1  # the wave packets become extra bytes that nothing describes
    data[6] |= 2
    waveforms = struct.pack("<H16sHQ32s", 0, b"LASF_Spec", 65535, 5, b"") + b"waves"
    struct.pack_into("<Q", data, 227, len(data))
    Path("a.las").write_bytes(data + waveforms)
    juml(*FIT, "a.las", "--output", "b.las")
    copy = laspy.read("b.las")
    assert_nothing_lost(laspy.read("a.las"), copy)
    assert set(copy.cluster) == {0, 1, 2}
    assert Path("b.las").read_bytes()[copy.header.start_of_waveform_data_packet_record :] == waveforms


@pytest.mark.usefixtures("laszip")
def test_convert_compresses_and_decompresses(juml):
    tile = write_tile("a.las", extra=EXTRA)
    juml("convert", "a.las", "--output", "b.laz")
    assert_nothing_lost(tile, laspy.read("b.laz"), added=None)
    refused(
        juml, "convert", "b.laz", "--where", "z>0", "--output", "c.las", status=2, says="copies every point"
    )


def test_a_second_result_needs_a_name_of_its_own(juml):
    write_tile("a.las")
    juml(*FIT, "a.las", "--output", "b.las")
    refused(juml, *FIT, "b.las", "--output", "c.las", says="b.las already has an attribute 'cluster'")
    juml(*FIT, "b.las", "--where", "cluster==1", "--output", "c.las:part")
    copy = laspy.read("c.las")
    assert_nothing_lost(laspy.read("b.las"), copy, added="part")
    assert np.array_equal(copy.part == -2, copy.cluster != 1)


REFUSALS = [
    (["in", "--output", "in", "--force"], 2, "writing in/a.las would change an input"),
    (["in", "--model", "in/a.las", "--force"], 2, "would change an input"),
    (["in", "--output", "old"], 1, "old exists; add --force"),
    (["in", "old/a.las", "--output", "new"], 2, "in/a.las and old/a.las would both be written as new/a.las"),
    (["in", "--output", "absent/new"], 1, "its folder does not exist"),
    (["in/a.las", "--output", "b.las:Intensity"], 2, "is a standard attribute"),
    (["data/iris.csv", "--output", "b.las"], 2, "only written as a copy"),
]


@pytest.mark.parametrize(("arguments", "status", "says"), REFUSALS, ids=[case[2] for case in REFUSALS])
def test_a_doubtful_output_is_refused(juml, arguments, status, says):
    write_tile("in/a.las")
    write_tile("old/a.las", seed=1)
    before = contents("in"), contents("old")
    refused(juml, *FIT, *arguments, status=status, says=says)
    assert (contents("in"), contents("old")) == before
    assert sorted(path.name for path in Path().iterdir()) == ["data", "in", "old"]
