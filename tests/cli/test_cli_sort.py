"""`juml sort` against NumPy's stable sort."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import read, refused, write
from cloud_support import columns, write_tile


@pytest.mark.parametrize(("dtype", "ranks"), [("f8", 1), ("u8", 2), ("f4", 3), ("i2", 7)])
def test_a_column_is_sorted_as_numpy_sorts_it(juml, dtype, ranks):
    keys = np.frombuffer(np.random.default_rng(0).bytes(1_600_000), dtype)  # floats of any kind, NaN too
    write("keys.h5", keys=keys)
    report = juml("sort", "keys.h5", "--output", "sorted.h5", "--json", ranks=ranks).json
    np.testing.assert_array_equal(read("sorted.h5", "data"), np.sort(keys), strict=True)
    assert (report["rows"], report["rows_skipped"]) == (len(keys), 0)
    assert report["seconds"]["compute"] > 0


def test_rows_with_equal_keys_keep_their_order_on_any_ranks(juml):
    rows = np.random.default_rng(1).integers(-20, 20, (5000, 3), dtype=np.int32)
    write("rows.h5", rows=rows)
    juml("sort", "rows.h5", "--by", 1, "--output", "one.h5")
    juml("sort", "rows.h5", "--by", 1, "--output", "three.h5", "--rank-weights", "1,0,5", ranks=3)
    np.testing.assert_array_equal(read("one.h5", "data"), rows[np.argsort(rows[:, 1], kind="stable")])
    assert Path("one.h5").read_bytes() == Path("three.h5").read_bytes()


def test_the_key_may_be_another_dataset_of_each_file(juml):
    random = np.random.default_rng(2)
    rows, time = random.normal(size=(100, 2)), 2**62 + random.integers(30, size=100)
    write("a.h5", rows=rows[:40], time=time[:40])
    write("b.h5", rows=rows[40:], time=time[40:])
    juml("sort", "a.h5:rows", "b.h5:rows", "--by", "time", "--output", "sorted.h5", ranks=2)
    np.testing.assert_array_equal(read("sorted.h5", "data"), rows[np.argsort(time, kind="stable")])


@pytest.mark.parametrize(
    ("flags", "plots"),
    [
        (["--by", "height"], [4, 3, 1, 2]),
        (["--by", "height", "--missing", "skip"], [4, 3, 1]),
        (["--by", "height", "--where", "tree!=ash"], [4, 1, 2]),
        (["--by", "tree"], [3, 2, 1, 4]),
    ],
)
def test_a_table_is_sorted_by_a_named_column(juml, flags, plots):
    Path("plots.csv").write_text("plot,height,tree\n1,9.5,oak\n2,,elm\n3,2,ash\n4,-1,oak\n")
    report = juml("sort", "plots.csv", *flags, "--output", "sorted.csv", "--json").json
    table = np.genfromtxt("sorted.csv", delimiter=",", names=True)
    assert (table.dtype.names, list(table["plot"])) == (("plot", "height"), plots)
    assert report["rows_skipped"] == 4 - len(plots)


def test_mistakes_are_refused(juml):
    write("rows.h5", rows=np.ones((5, 2)), time=np.ones(5), short=np.ones(4))
    sort = "sort", "rows.h5:rows"
    refused(juml, *sort, says="needs --output", status=2)
    refused(juml, *sort, "--by", 2, "--output", "out.h5", says="are 0 to 1", status=2, ranks=2)
    refused(juml, *sort, "--by", "tim", "--output", "out.h5", says=["tim", "time"])
    refused(juml, *sort, "--by", "short", "--output", "out.h5", says="one value for each row")
    refused(juml, *sort, "--by", "time", "--output", "rows.h5:time", "--force", says="an input", status=2)


def test_a_negative_number_counts_from_the_last_column_of_data(juml):
    Path("t.csv").write_text("a,b,c\n1,30,1\n2,10,3\n3,20,2\n")
    juml("sort", "t.csv:a,b", "--by", -1, "--output", "out.h5")
    assert read("out.h5", "data")[:, 0].tolist() == [2, 3, 1]
    refused(juml, "sort", "t.csv:a,b", "--by", -3, "--output", "no.h5", says="are 0 to 1", status=2)


def test_a_cloud_is_sorted_by_any_attribute(juml):
    tiles = [write_tile(f"in/{name}.las", 300, 6) for name in "ab"]
    juml("sort", "in", "--by", "intensity", "--output", "out.h5", ranks=3)
    order = np.argsort(columns(tiles, "intensity")[:, 0], kind="stable")
    np.testing.assert_array_equal(read("out.h5", "data"), columns(tiles, "x", "y", "z")[order])


@pytest.mark.parametrize("command", ["sort", "convert"])
def test_what_a_copy_loses_is_told(juml, command):
    Path("text.csv").write_text("a,b,tree\n1,2,oak\n3,4,elm\n")
    assert "left out: tree" in juml(command, "text.csv", "--output", "text.h5").stderr
    for last, is_rounded in (2**53 - 1, False), (2**53 + 1, True), (-(2**60) - 1, True):
        Path("ids.csv").write_text(f"v,id\n1e300,1\n0.5,2\n0.5,{last}\n")
        write("ids.h5", v=np.full(3, 1e300), id=np.array([1, 2, last]))
        for data in "ids.csv", "ids.h5:v,id":
            result = juml(command, data, "--output", "out.h5", "--force", ranks=2)
            assert ("are rounded" in result.stderr) == is_rounded
