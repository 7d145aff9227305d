"""Reading LAS and LAZ, against laspy."""

import struct
from pathlib import Path

import laspy
import numpy as np
import pytest
from cli_support import read, refused
from cloud_support import columns, write_tile

EXTRA = [
    laspy.ExtraBytesParams("height", "i2", scales=np.array([0.1]), offsets=np.array([2.5])),
    laspy.ExtraBytesParams("normal", "3f4"),
    laspy.ExtraBytesParams("tree", "u1", no_data=np.array([9])),
]


def converted(juml, *data, **options):
    juml("convert", *data, "--output", "out.h5", "--force", **options)
    return read("out.h5", "data")


@pytest.mark.usefixtures("laszip")
@pytest.mark.parametrize(
    "formats", [range(11), [1, 3, 4, 5], [3, 5, 7, 8, 10], [4, 5, 9, 10], range(6, 11), [8, 10]]
)
def test_the_attributes_that_formats_share_equal_laspys_to_the_bit(juml, formats):
    tiles = [write_tile(f"tiles/{each:02}.{end}", 300, each) for each in formats for end in ("las", "laz")]
    shared = set.intersection(*(set(tile.point_format.dimension_names) for tile in tiles))
    names = ["x", "y", "z", *sorted(shared - set("XYZ"))]
    assert converted(juml, f"tiles:{','.join(names)}").tobytes() == columns(tiles, *names).tobytes()


@pytest.mark.usefixtures("laszip")
def test_ranks_and_threads_share_tiles_of_several_chunks(juml):
    sizes = {
        "c.laz": (120_001, 6),
        "a.laz": (0, 6),
        "b.las": (20_000, 1),
        "d.laz": (50_000, 0),
        "e.laz": (1, 0),
    }
    tiles = [write_tile(path, *size) for path, size in sizes.items()]
    found = converted(juml, *sizes, "--where", "classification!=2", ranks=3, threads=3)
    expected = columns(tiles, "x", "y", "z")
    expected[columns(tiles, "classification")[:, 0] == 2] = np.nan
    assert np.array_equal(found, expected, equal_nan=True)


def test_extra_dimensions_are_scaled_split_and_missing_as_declared(juml):
    tile = write_tile("a.las", 2000, extra=EXTRA)
    assert np.array_equal(converted(juml, "a.las:height,normal"), columns([tile], "height", "normal"))
    report = juml("info", "a.las:TREE", "--json").json
    assert (report["type"], report["columns"][0]["name"]) == ("uint8", "tree")
    assert report["rows_skipped"] == np.sum(tile.tree == 9) > 0


def test_las_1_0_is_known_by_its_start(juml):
    tile = write_tile("a.las", point_format=1)
    Path("scan").write_bytes(changed("a.las", 25, "B", 0))
    assert np.array_equal(converted(juml, "scan"), columns([tile], "x", "y", "z"))


def test_a_model_finds_its_attributes_and_labels_go_by_tile(juml):
    tiles = [write_tile("a.las", 30), write_tile("b.las", 40, seed=1)]
    data = ["a.las:z,intensity", "b.las:z,intensity"]
    juml("fit", "gnb", *data, "--labels", "withheld", "--model", "m.h5", "--output", "fit.h5")
    juml("predict", "m.h5", "a.las", "b.las", "--output", "out")
    labels = columns([laspy.read("out/a.las"), laspy.read("out/b.las")], "label")[:, 0]
    assert len(labels) == sum(map(len, tiles))
    assert np.array_equal(labels, read("fit.h5", "labels"))
    swapped = ["--labels", "b.las:withheld", "--labels", "a.las:withheld"]
    refused(juml, "fit", "gnb", *data, *swapped, says="a.las has 30 rows, but b.las:withheld has 40")


def test_tiles_must_belong_together(juml):
    write_tile("tiles/a.las", point_format=7)
    write_tile("tiles/b.las", point_format=6)
    write_tile("c.las", code=2154)
    refused(juml, "info", "tiles:red", ranks=2, says=["tiles/b.las has no attribute 'red'", "gps_time"])
    refused(juml, "info", "tiles", "c.las", says=["tiles/a.las is in EPSG:28992", "c.las in EPSG:2154"])


def changed(path, place, kind, value):
    data = bytearray(Path(path).read_bytes())
    struct.pack_into(f"<{kind}", data, place, value)
    return data


DAMAGE = [
    (
        "las",
        lambda path: Path(path).read_bytes()[:-1],
        "truncated: its header counts 500 points, but it holds 499",
    ),
    ("las", lambda path: changed(path, 107, "I", 0), "damaged: its header counts 0 points, but it holds 500"),
    ("las", lambda path: changed(path, 139, "d", 0), "y has the scale 0"),
    ("las", lambda path: changed(path, 100, "I", 3), "VLR 2 runs into the points"),
    ("las", lambda path: b"x,y\n1,2\n", "is no LAS or LAZ file"),
    ("laz", lambda path: Path(path).read_bytes()[:9000], "is truncated"),
    ("laz", lambda path: changed(path, 107, "I", 499), "chunk 0: it does not end with its last point"),
    ("laz", lambda path: changed(path, Path(path).read_bytes().index(b"laszip") + 90, "H", 0), "(version 0)"),
    ("laz", lambda path: changed(path, 107, "I", 501), "chunk 0"),
]


@pytest.mark.parametrize(("ending", "damage", "says"), DAMAGE, ids=[case[2] for case in DAMAGE])
def test_a_damaged_file_is_named_with_its_fault(juml, request, ending, damage, says):
    if ending == "laz":
        request.getfixturevalue("laszip")
    write_tile(f"a.{ending}", point_format=3)
    Path(f"b.{ending}").write_bytes(damage(f"a.{ending}"))
    refused(juml, "convert", f"a.{ending}", f"b.{ending}", "--output", "o.h5", says=[f"b.{ending} ", says])


def test_without_laszip_the_error_says_how_to_get_it(juml):
    write_tile("a.laz")
    refused(
        juml, "info", "a.laz", env={"JUML_LASZIP": "absent.so"}, says=["a.laz needs LASzip", "conda-forge"]
    )
