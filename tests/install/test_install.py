"""Builds with the installed package, through CMake, and runs the examples."""

import os
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

pytestmark = pytest.mark.long

DATA = Path(__file__).resolve().parents[2] / "data"


def test_the_command_runs_on_its_own_library(juml, prefix):
    assert re.fullmatch(r"juml \d+\.\d+\.\d+\n", juml.run([prefix / "bin/juml", "--version"]).stdout)
    assert re.search(
        rf"libjuml\.so\.\d+ => {re.escape(str(prefix))}/", juml.run(["ldd", prefix / "bin/juml"]).stdout
    )


def test_an_outside_test_passes_on_each_rank_count(juml, application):
    report = juml.run(["ctest", "--test-dir", application, "--verbose"]).stdout
    assert "on 1 rank\n" in report
    assert f"on {min(3, juml.most_ranks)} ranks\n" in report
    for backend in os.environ.get("JUML_TEST_BACKENDS", "cpu").split(","):
        assert f"naive_bayes_tells_shrubs_from_trees [{backend}]" in report


def test_the_static_library_links(juml, application):
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", juml.run([application / "version"]).stdout)


def test_the_example_clusters_as_the_command_does(juml, application, tmp_path):
    juml("fit", "kmeans", DATA / "iris.csv", "-k", "3", "--output", f"{tmp_path}/command.h5:labels")
    example = [application / "examples/cluster", DATA / "iris.csv", "3", tmp_path / "example.h5"]
    juml.run([*juml.launcher, "-n", "2", *example])
    assert (tmp_path / "example.h5").read_bytes() == (tmp_path / "command.h5").read_bytes()


def test_the_example_classifies_as_scikit_learn_does(juml, application, tmp_path):
    labels = np.arange(600) % 3
    samples = np.random.default_rng(0).normal(labels[:, None], size=(600, 4))
    parts = {tmp_path / "train.h5": slice(400), tmp_path / "test.h5": slice(400, None)}
    for path, rows in parts.items():
        with h5py.File(path, "w") as file:
            file.update(samples=samples[rows], labels=labels[rows])
    accuracy = GaussianNB().fit(samples[:400], labels[:400]).score(samples[400:], labels[400:])
    result = juml.run([*juml.launcher, "-n", 2, application / "examples/classify", *parts])
    assert result.stdout == f"accuracy {accuracy:.4f}\n"


def heat_fields():
    """The plate of heat.c after every 50 steps."""
    t = np.zeros((66, 64))
    for step in range(1, 201):
        t[1:-1, 1:-1] += 0.2 * (t[:-2, 1:-1] + t[2:, 1:-1] + t[1:-1, :-2] + t[1:-1, 2:] - 4 * t[1:-1, 1:-1])
        t[17:28, 23:42] += 1
        if step % 50 == 0:
            yield t[1:-1].flatten()


def test_the_simulation_clusters_its_changing_field_alike_on_any_ranks(juml, application):
    heat = application / "examples/heat"
    output = juml.run([*juml.launcher, "-n", 1, heat]).stdout
    assert juml.run([*juml.launcher, "-n", min(3, juml.most_ranks), heat]).stdout == output
    for line, field in zip(output.splitlines(), heat_fields(), strict=True):
        centres = np.array(line.split()[-3:], float)
        zones = abs(field[:, None] - centres).argmin(axis=1)
        np.testing.assert_allclose(centres, [field[zones == zone].mean() for zone in range(3)], rtol=1e-9)
