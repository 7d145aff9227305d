"""Help, mistakes on the command line, and mistakes in launching."""

import os
import re
import shutil

import pytest
from cli_support import refused

MISTAKES = {
    "": "see 'juml help'",
    "fti kmeans IRIS": "did you mean 'fit'?",
    "kmeans IRIS": "did you mean 'fit kmeans'?",
    "cluster IRIS": "choose from: fit, predict",
    "help kmaens": "did you mean 'kmeans'?",
    "fit k-means IRIS": "did you mean 'kmeans'?",
    "fit -k 3 kmeans IRIS": "name the estimator before -k",
    "fit kmeans": "usage: juml fit ESTIMATOR DATA",
    "fit kmeans IRIS --n_clusters 3": "did you mean '--n-clusters'?",
    "fit kmeans IRIS --froce": "did you mean '--force'?",
    "fit kmeans IRIS -json": "did you mean '--json'?",
    "fit kmeans IRIS --eps 1": "kmeans has no flag --eps",
    "fit kmeans IRIS -k": "-k needs a value",
    "fit kmeans IRIS --model --force": "--model needs a value",
    "fit kmeans IRIS --force=no": "--force takes no value",
    "fit kmeans IRIS -k 2 --n-clusters 3": "given twice",
    "fit kmeans IRIS -k 0": "n_clusters cannot be '0'",
    "fit kmeans IRIS -k 2.5": "n_clusters cannot be '2.5'",
    "fit kmeans IRIS --tol -1": "tol cannot be '-1'",
    "fit kmeans IRIS --init kmeans++": "did you mean 'k-means++'?",
    "fit kmeans IRIS --metric manhatan": "did you mean 'manhattan'?",
    "fit kmeans IRIS --scale standart": "did you mean 'standard'?",
    "fit kmeans IRIS --labels species": "kmeans takes no --labels",
    "fit gnb IRIS": "needs --labels",
    "fit gnb IRIS --labels :": "a name must follow",
    "fit gnb IRIS IRIS IRIS --labels a --labels b": "once for each of the 3 DATA",
    "predict m.h5 IRIS": "predict needs --output",
    "convert IRIS": "convert needs --output",
    "info :species": "needs a path",
    "info IRIS --output x.h5": "info has no flag --output",
    "info IRIS --missing skp": "did you mean 'skip'?",
    "info IRIS --backend fpga": "choose from: cpu, opencl, cuda",
    "info IRIS --threads 0": "--threads takes a whole number",
    "info IRIS --memory 2X": "--memory takes a size",
    "info IRIS --separator ab": "--separator takes one character",
    "info IRIS --where species": "--where takes a name, a comparison and a value",
}


@pytest.mark.parametrize("words", MISTAKES)
def test_a_mistake_is_named(juml, words):
    refused(juml, *words.replace("IRIS", "data/iris.csv").split(), says=MISTAKES[words], status=2)


def test_help_and_the_version_are_printed_once(juml):
    assert juml("help", ranks=3).stdout == juml("--help").stdout
    assert re.fullmatch(r"juml \d+\.\d+\.\d+\n", juml("--version", ranks=2).stdout)


def test_help_shows_each_parameter_with_its_default(juml):
    juml("fit", "kmeans", "data/iris.csv", "--model", "m.h5")
    text = juml("help", "kmeans").stdout
    assert juml("fit", "kmeans", "--help").stdout == text
    for name, default in juml("info", "m.h5", "--json").json["parameters"].items():
        pattern = rf"--{name.replace('_', '-')} [^(]*\(default: {re.escape(default)}\)"
        assert re.search(pattern, " ".join(text.split()))


@pytest.mark.parametrize("variable", ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE"])
def test_separate_jobs_of_another_launcher_are_refused(juml, variable):
    says = "the launcher started 4 separate jobs"
    refused(juml, "convert", "data/iris.csv", "--output", "out.h5", env={variable: 4}, says=says)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2 or not shutil.which("taskset"), reason="needs two cores")
def test_a_binding_that_leaves_cores_idle_is_warned_of(juml):
    launch, info = [*juml.launcher, "-n", 2], [juml.binary, "info", "data/iris.csv:0", "--quiet"]
    bound = juml.run([*launch, "taskset", "-c", min(os.sched_getaffinity(0)), *info])
    assert bound.stderr.count("--bind-to none") == 1
    assert juml.run([*launch, *info]).stderr == ""


@pytest.mark.long
def test_jobs_that_start_together_all_run(juml):
    juml.run(["sh", "-c", 'seq 60 | xargs -P 8 -n 1 sh -c \'"$0" --version\' "$0"', juml.binary])
