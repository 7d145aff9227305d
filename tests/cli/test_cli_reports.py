"""What is printed: the JSON, the summary, and the progress bar."""

import os
import pty
import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, write

FIT = ("fit", "kmeans", "data/iris.csv:0,1,2,3", "-k", 3)


def test_every_data_command_reports_the_common_facts(juml):
    for words in (
        [*FIT, "--model", "m.h5"],
        ["predict", "m.h5", "data/iris.csv", "--output", "out.csv"],
        ["score", "m.h5", "data/iris.csv"],
        ["convert", "data/iris.csv", "--output", "out.h5"],
        ["info", "data/iris.csv"],
    ):
        report = juml(*words, "--where", "species!=setosa", "--json", threads=1).json
        facts = {"rows": 100, "rows_skipped": 50, "features": 4, "ranks": 1, "threads": 1, "backend": "cpu"}
        assert {key: report[key] for key in facts} == facts
        assert list(report["seconds"]) == ["read", "compute", "write"]
        assert report["seconds"]["read"] > 0


def test_the_summary_says_what_the_json_does(juml):
    flags = ["--where", "species!=setosa", "--threads", 1]
    report = juml(*FIT, *flags, "--json").json
    result = juml(*FIT, *flags, "--model", "m.h5", ranks=2)
    summary = " ".join(result.stdout.split())
    assert re.fullmatch("[0-9a-f]{16}", report["digest"])
    for part in ("150 rows x 4 features", "left out 50 rows", "2 ranks x 1 thread, cpu", "written m.h5"):
        assert summary.count(part) == 1
    assert f"inertia {report['model']['inertia']:.7g}" in summary
    assert f"digest {report['digest']}" in summary
    assert result.stderr == ""
    assert juml(*FIT, "--quiet").stdout == ""


def test_info_describes_each_column_by_itself(juml):
    x, _ = blobs(1, features=3)
    x[[3, 500], 0] = np.nan, np.inf
    write("in.h5", x=x, empty=[np.nan, np.nan])
    report = juml("info", "in.h5:x", "--json", ranks=3).json
    assert (report["rows"], report["rows_skipped"]) == (598, 2)
    for index, column in enumerate(report["columns"]):
        finite = x[np.isfinite(x[:, index]), index]
        expected = {"min": finite.min(), "max": finite.max(), "mean": finite.mean(), "std": finite.std()}
        assert column == pytest.approx({"name": str(index), "missing": 600 - len(finite), **expected})
    nothing = dict.fromkeys(["min", "max", "mean", "std"])
    assert juml("info", "in.h5:empty", "--json").json["columns"] == [
        {"name": "empty", "missing": 2, **nothing}
    ]


def test_info_lists_the_words_of_a_column_of_text(juml):
    assert juml("info", "data/iris.csv:species", "--json").json["words"] == [
        "setosa",
        "versicolor",
        "virginica",
    ]


def test_info_does_not_count_filtered_words_as_missing(juml):
    Path("in.csv").write_text("x,use\n1,crop\n2,\n3,soil\n")
    assert juml("info", "in.csv:use", "--json").json["columns"][0]["missing"] == 1
    assert juml("info", "in.csv:use", "--where", "x<3", "--json").json["columns"][0]["missing"] is None


def test_info_shows_what_a_model_holds(juml):
    juml("fit", "gnb", "data/iris.csv", "--labels", "species", "--var-smoothing", 0.5, "--model", "m.h5")
    report = juml("info", "m.h5", "--json").json
    assert (report["estimator"], report["rows"], report["features"]) == ("gnb", 150, 4)
    assert report["parameters"]["var_smoothing"] == "0.5"
    assert report["states"]["theta"] == read("m.h5", "theta").tolist()
    summary = " ".join(juml("info", "m.h5").stdout.split())
    for part in ("var_smoothing 0.5", "setosa, versicolor, virginica", "theta 3 x 4 5.006", report["digest"]):
        assert part in summary
    assert juml("info", "m.h5:theta", "--json").json["rows"] == 3


def test_a_score_that_is_no_number_is_null(juml):
    write("in.h5", x=[0.0, 1], y=[4, 4])
    juml("fit", "gnb", "in.h5", "--labels", "y", "--model", "m.h5")
    report = juml("score", "m.h5", "in.h5", "--labels", "y", "--json").json
    assert (report["accuracy"], report["kappa"]) == (1, None)


def test_names_from_files_cannot_steer_a_terminal_or_break_the_json(juml):
    names = [b"h\xc3\xb6he", b"a\x1b[2Jb", b"\xff\xed\xa0\x80\xf4\x90\x80\x80", b"c\xc2\x9bd"]
    Path("in.csv").write_bytes(b",".join(names) + b"\n1,2,3,4\n5,6,7,9\n")
    report = juml("info", "in.csv", "--json").json
    assert [column["name"] for column in report["columns"]] == [
        name.decode(errors="backslashreplace") for name in names
    ]
    for text in (juml("info", "in.csv").stdout, juml("info", "in.csv:absent", check=False).stderr):
        assert "höhe" in text
        assert r"a\x1b[2Jb" in text
        assert text.replace("\n", "").isprintable()


def test_a_table_that_is_opened_twice_warns_once(juml):
    Path("in.csv").write_text("4,crop,soil\n0.5,7,1\n1.5,6,1\n8.5,1,2\n9.5,2,2\n")
    assert juml("fit", "gnb", "in.csv", "--labels", "2").stderr.count("skipped as a title") == 1


def stderr_on_a_terminal(juml, *arguments):
    reader, terminal = pty.openpty()
    try:
        juml(*arguments, stderr=terminal)
        os.write(terminal, b"end")
        text = b""
        while not text.endswith(b"end"):
            text += os.read(reader, 4096)
        return text.decode().removesuffix("end")
    finally:
        os.close(reader)
        os.close(terminal)


def test_progress_is_drawn_on_a_terminal_and_then_erased(juml):
    assert re.fullmatch(r"(\r.* \[[# ]+\] \d+/\d+ *)+\r +\r", stderr_on_a_terminal(juml, *FIT))
    assert stderr_on_a_terminal(juml, *FIT, "--quiet") == ""
