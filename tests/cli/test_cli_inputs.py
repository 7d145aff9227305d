"""How DATA, labels and conditions are found, joined and filtered."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.naive_bayes import GaussianNB


def class_means(x, y):
    return GaussianNB().fit(x, y).theta_


def test_paths_and_names_may_hold_colons(juml):
    Path("run.a:1").mkdir()
    Path("run.a:1/12:30.csv").write_text("t:utc,b\n1,2\n3,4\n")
    juml("convert", "run.a:1/12:30.csv", "--output", "run.a:1/12:31.h5")
    juml("convert", "run.a:1/12:30.csv:t:utc", "--output", "run.a:1/12:31.h5:one/t:utc")
    assert read("run.a:1/12:31.h5", "data").tolist() == [[1, 2], [3, 4]]
    assert read("run.a:1/12:31.h5", "one/t:utc").tolist() == [1, 3]


def test_files_are_joined_end_to_end_or_side_by_side(juml):
    x, _ = blobs(1, rows=30)
    write("a.h5", top=x[:10], left=x[:, :2])
    write("b.h5", bottom=x[10:], right=x[:, 2:])
    juml("convert", "a.h5:top", "b.h5:bottom", "--output", "out.h5:rows", ranks=2)
    juml("convert", "a.h5:left", "b.h5:right", "--stack", "--output", "out.h5:columns")
    assert_array_equal(read("out.h5", "rows"), x)
    assert_array_equal(read("out.h5", "columns"), x)


@pytest.mark.parametrize("labels", [["y"], [":y"], ["a.h5:y", "b.h5:y"], [":y", ":y"]])
def test_labels_come_from_each_file_and_are_no_feature(juml, labels):
    x, y = blobs(2, rows=90)
    write("a.h5", x=x[:40], y=y[:40])
    write("b.h5", x=x[40:], y=y[40:])
    juml("fit", "gnb", "a.h5", "b.h5", *(f"--labels={text}" for text in labels), "--model", "m.h5")
    assert_allclose(read("m.h5", "theta"), class_means(x, y))


def test_labels_in_another_order_than_their_files_are_refused(juml):
    x, y = blobs(2, rows=90)
    write("a.h5", x=x[:40], y=y[:40])
    write("b.h5", x=x[40:], y=y[40:])
    flags = ["--labels", "b.h5:y", "--labels", "a.h5:y"]
    refused(juml, "fit", "gnb", "a.h5", "b.h5", *flags, says="a.h5 has 40 rows, but b.h5:y has 50")


def test_a_model_finds_its_columns_by_name(juml):
    Path("train.csv").write_text("a,class,b,w\n0,1,10,1\n1,1,11,2\n10,2,0,1\n11,2,1,1\n")
    Path("new.csv").write_text("id,b,a\n7,0,10\n8,10,0\n")
    juml("fit", "gnb", "train.csv", "--labels", "./train.csv:class", "--weights", "w", "--model", "m.h5")
    assert juml("info", "m.h5", "--json").json["feature_names"] == ["a", "b"]
    juml("predict", "m.h5", "new.csv", "--output", "out.h5")
    assert read("out.h5", "labels").tolist() == [2, 1]


@pytest.mark.parametrize(("fitted_header", "new_header"), [("a,a,y\n", "a,b,y\n"), ('"1","2","y"\n', "")])
def test_ambiguous_feature_names_do_not_pick_columns(juml, fitted_header, new_header):
    rows = "5.5,10,1\n6,11,1\n5.5,0,2\n6,1,2\n"
    Path("train.csv").write_text(fitted_header + rows)
    Path("new.csv").write_text(new_header + rows)
    juml("fit", "gnb", "train.csv", "--labels", "y", "--model", "m.h5")
    report = juml("score", "m.h5", "new.csv", "--labels", "2", "--json").json
    assert report["confusion"] == [[2, 0], [0, 2]]


def test_starts_find_the_samples_columns_by_name(juml):
    Path("in.csv").write_text("a,b\n0,10\n10,0\n")
    Path("start.csv").write_text("b,a\n9,1\n2,8\n")
    juml("fit", "kmeans", "in.csv", "-k", 2, "--init", "start.csv", "--max-iter", 0, "--model", "m.h5")
    assert read("m.h5", "cluster_centers").tolist() == [[1, 9], [8, 2]]


@pytest.mark.parametrize(("axis", "label_shape"), [(0, (20, 30)), (-1, (20, 30, 1)), (0, (600,))])
def test_labels_on_the_grid_of_a_cube(juml, axis, label_shape):
    x, y = blobs(3)
    cube = np.moveaxis(x.reshape(20, 30, 5), -1, axis)
    write("in.h5", cube=cube, y=y.reshape(label_shape), w=np.ones((20, 30)))
    flags = ["--feature-axis", axis, "--labels", "y", "--weights", "w", "--where", "y!=0"]
    juml("fit", "gnb", "in.h5", *flags, "--model", "m.h5", "--output", "out.h5")
    assert_allclose(read("m.h5", "theta"), class_means(x[y != 0], y[y != 0]))
    assert read("out.h5", "labels").shape == (20, 30)


def test_rows_left_out_keep_their_place_in_the_output(juml):
    Path("in.csv").write_text("x,y,kind\n0,0,a\n1,,a\n2,0,b\n9,9,a\n50,0,a\n")
    flags = ["--where", "kind != b", "--where", "x<50", "--missing", "skip", "--init", "0,0;9,9"]
    report = juml("fit", "kmeans", "in.csv", "-k", 2, *flags, "--output", "out.h5", "--json", ranks=2).json
    assert (report["rows"], report["rows_skipped"]) == (2, 3)
    assert read("out.h5", "labels").tolist() == [0, -2, -2, 1, -2]


def test_skipping_missing_values_covers_the_labels(juml):
    write("in.h5", x=[0.0, 1, 5, 10, 11, np.nan], y=[1, 1, np.nan, 2, 2, 2])
    refused(juml, "fit", "gnb", "in.h5", "--labels", "y", says="NaN")
    report = juml(
        "fit", "gnb", "in.h5", "--labels", "y", "--missing", "skip", "--model", "m.h5", "--json"
    ).json
    assert report["rows_skipped"] == 2
    assert read("m.h5", "theta").tolist() == [[0.5], [10.5]]
    report = juml("predict", "m.h5", "in.h5:x", "--missing", "skip", "--output", "out.h5", "--json").json
    assert (report["rows"], report["rows_skipped"]) == (5, 1)


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("1\t2\n3\t4\n", ["--header", "yes", "--separator", "tab"], [[3, 4]]),
        ("1\t2\n3\t4\n", ["--header", "no"], [[1, 2], [3, 4]]),
        ("1,5\n2,5\n", ["--decimal", ","], [1.5, 2.5]),
        ("1,5\n2,5\n", ["--separator", ","], [[1, 5], [2, 5]]),
    ],
)
def test_flags_for_tables(juml, text, flags, expected):
    Path("in.txt").write_text(text)
    juml("convert", "in.txt", *flags, "--output", "out.h5")
    assert read("out.h5", "data").tolist() == expected
