"""Installs juml, moves the installation, and uses it as an application's author would."""

import os
import re
from pathlib import Path

import pytest

APPLICATION = Path(__file__).parent / "application"
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}  # an outside program does not suppress MPI's leaks


@pytest.fixture(scope="module")
def prefix(juml, build_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    juml.run(["cmake", "--install", build_folder, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def application(juml, build_folder, prefix):
    flags = re.search(r"^CMAKE_C_FLAGS:STRING=(.*)", (build_folder / "CMakeCache.txt").read_text(), re.M)[1]
    folder = prefix.parent / "application"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={flags} -Wall -Wextra -Werror"]
    juml.run(["cmake", "-S", APPLICATION, "-B", folder, *options])
    juml.run(["cmake", "--build", folder])
    return folder


@pytest.fixture(scope="module")
def build_folder(juml):
    return juml.binary.parent.parent


def test_an_outside_test_passes_on_each_rank_count(juml, application):
    report = juml.run(["ctest", "--test-dir", application, "--verbose"], env=NO_LEAK_CHECK).stdout
    assert "on 1 rank\n" in report
    assert "on 3 ranks\n" in report
    for backend in os.environ.get("JUML_TEST_BACKENDS", "cpu").split(","):
        assert f"all_rows_are_counted [{backend}]" in report


def test_the_static_library_links(juml, application):
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", juml.run([application / "version"], env=NO_LEAK_CHECK).stdout)


def test_the_example_clusters_as_the_command_does(juml, application, tmp_path):
    iris = APPLICATION.parents[2] / "data/iris.csv"
    juml("fit", "kmeans", iris, "-k", "3", "--output", f"{tmp_path}/command.h5:labels")
    example = [application / "cluster", iris, "3", tmp_path / "example.h5"]
    juml.run([*juml.launcher, "-n", "2", *example], env=NO_LEAK_CHECK)
    assert (tmp_path / "example.h5").read_bytes() == (tmp_path / "command.h5").read_bytes()
