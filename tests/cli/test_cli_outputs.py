"""Nothing is lost: what may be written, and what may not."""

import os
from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from numpy.testing import assert_array_equal

X, Y = blobs(1, rows=50)


@pytest.fixture(autouse=True)
def inputs(scratch_folder):
    write("in.h5", x=X, y=Y, start=X[:8], old=[1, 2])
    write("only.h5", **{"group/x": X})
    np.savetxt("in.csv", X, delimiter=",")
    os.symlink("in.h5", "soft.h5")
    os.link("in.csv", "hard.csv")
    os.symlink(".", "here")


@pytest.mark.parametrize("flags", [["--model", "m.h5"], ["--output", "in.csv"], ["--output", "in.h5:old"]])
def test_replacing_needs_force(juml, flags):
    juml("fit", "kmeans", "in.csv", "--model", "m.h5")
    refused(juml, "fit", "kmeans", "in.h5:x", *flags, says=f"{flags[1]} exists; add --force")
    assert juml("fit", "kmeans", "in.h5:x", *flags, "--force", "--json").json["written"] == flags[1:]


@pytest.mark.parametrize(
    "words",
    [
        "kmeans in.csv --model hard.csv",
        "kmeans in.csv --model here/in.csv",
        "kmeans in.csv --output ./in.csv",
        "kmeans in.csv --output hard.csv:cluster",
        "kmeans in.h5:x --output in.h5:x",
        "kmeans in.h5:./x --output soft.h5:/x",
        "kmeans only.h5 --output only.h5:/group//x",
        "kmeans in.h5:x,y --output in.h5:y",
        "kmeans in.h5:x --where y>0 --output in.h5:y",
        "kmeans in.h5:x --weights y --output in.h5:y",
        "kmeans in.csv --init in.h5:start --output in.h5:start",
        "gnb in.csv --labels in.h5:y --output in.h5:y",
    ],
)
def test_not_even_force_replaces_an_input(juml, words):
    refused(juml, "fit", *words.split(), "--force", says="would change an input", status=2)


def test_not_even_force_replaces_an_hdf5_input_with_the_model(juml):
    juml("fit", "kmeans", "in.csv", "--model", "m.h5")
    flags = ["--init", "m.h5:cluster_centers", "--model", "./m.h5", "--force"]
    refused(juml, "fit", "kmeans", "in.csv", *flags, says="would change an input", status=2)
    refused(juml, "fit", "kmeans", "in.h5:x", "--model", "soft.h5", "--force", says="a file of its own")


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("fit kmeans in.csv --model new.h5 --output here/new.h5", "would both write"),
        ("predict m.h5 in.csv --output a.csv:a --probabilities ./a.csv:b", "would both write"),
        ("predict m.h5 in.csv --output a.h5:p --probabilities a.h5:/p", "would both write"),
        ("predict m.h5 in.csv --output a.h5:p --probabilities a.h5:p/q", "would both write"),
        ("predict m.h5 in.csv --output m.h5", "it is a model's file"),
    ],
)
def test_outputs_keep_clear_of_each_other_and_of_the_model(juml, words, says):
    juml("fit", "gnb", "in.h5:x", "--labels", "y", "--model", "m.h5")
    refused(juml, *words.split(), "--force", says=says, status=2)


def test_a_new_dataset_may_go_in_the_inputs_own_file(juml):
    juml("fit", "kmeans", "in.h5:x", "--output", "elsewhere.h5")
    juml("fit", "kmeans", "in.h5:x", "--output", "in.h5:xs", ranks=3)
    assert_array_equal(read("in.h5", "xs"), read("elsewhere.h5", "labels"))
    assert_array_equal(read("in.h5", "x"), X)


def test_outputs_are_checked_before_the_data_is_read(juml):
    Path("bad.csv").write_text('a,b\n1,"2\n')
    refused(juml, "fit", "kmeans", "bad.csv", "--output", "out.xlsx", says="cannot tell a format", status=2)
    refused(juml, "fit", "kmeans", "bad.csv", "--model", "nowhere/m.h5", says="folder does not exist")


def test_nothing_is_written_unless_all_is_computed(juml):
    juml("fit", "kmeans", "in.csv", "--model", "m.h5")
    flags = ["--output", "a.h5", "--probabilities", "b.h5"]
    refused(juml, "predict", "m.h5", "in.csv", *flags, says="kmeans cannot", status=2)
