"""Installs juml and moves the installation, for the tests to use it as an application's author would."""

import re
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def build_folder(juml):
    return juml.binary.parent.parent


@pytest.fixture(scope="session")
def setting(build_folder):
    """Looks up how juml was built: setting("CMAKE_C_FLAGS")."""
    cache = (build_folder / "CMakeCache.txt").read_text()
    return dict(re.findall(r"^(\w+):\w+=(.*)", cache, re.M)).__getitem__


@pytest.fixture(scope="session")
def prefix(juml, build_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    juml.run(["cmake", "--install", build_folder, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="session")
def libraries(prefix, setting):
    return prefix / setting("CMAKE_INSTALL_LIBDIR")


@pytest.fixture(scope="session")
def application(juml, prefix, setting):
    folder = prefix.parent / "application"
    options = [
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DCMAKE_C_FLAGS={setting('CMAKE_C_FLAGS')} -Wall -Wextra -Werror",
        f"-DJUML_TEST_RANKS=1;{min(3, juml.most_ranks)}",
    ]
    juml.run(["cmake", "-S", Path(__file__).parent / "application", "-B", folder, "-G", "Ninja", *options])
    juml.run(["cmake", "--build", folder, "--parallel", 2])
    return folder
