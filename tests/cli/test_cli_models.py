"""What is said about a model, and what may be done with its file."""

import numpy as np
from cli_support import read, refused, write


def test_a_scaler_is_shown_and_its_centres_are_no_start(juml):
    juml("fit", "kmeans", "data/iris.csv", "-k", 3, "--scale", "standard", "--model", "m.h5")
    assert juml("info", "m.h5", "--json").json["scaler"]["mean"] == read("m.h5", "scaler/mean").tolist()
    assert "in scaled units" in juml("info", "m.h5").stdout
    start = ["--init", "m.h5:cluster_centers"]
    refused(juml, "fit", "kmeans", "data/iris.csv", "-k", 3, *start, says="in scaled units", ranks=2)


def test_a_model_names_its_columns_and_keeps_its_file(juml):
    assert "sepal_length, sepal_width" in juml("fit", "kmeans", "data/iris.csv", "--model", "m.h5").stdout
    assert "scaler" not in juml("info", "m.h5", "--json").json
    refused(juml, "convert", "data/iris.csv", "--output", "m.h5:x", "--force", says="a model's file")
    write("a.h5", x=np.ones((2, 3)))
    advice = ["4 features", ":NAMES", "--feature-axis"]
    refused(juml, "predict", "m.h5", "a.h5", "--output", "o.csv", says=advice, ranks=2)
    refused(juml, "score", "m.h5", "a.h5", says=advice)
