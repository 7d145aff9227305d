"""The installed headers, symbols, pkg-config files and reference."""

import os
import re
import shlex
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

APPLICATION = Path(__file__).parent / "application"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
CXX = os.environ.get("CXX", "c++")


@pytest.fixture
def pkg_config(juml, libraries):
    def ask(*arguments):
        path = os.pathsep.join([str(libraries / "pkgconfig"), os.environ.get("PKG_CONFIG_PATH", "")])
        return shlex.split(juml.run(["pkg-config", *arguments], env={"PKG_CONFIG_PATH": path}).stdout)

    return ask


@pytest.fixture
def build_and_run(juml, setting, libraries, tmp_path):
    def run(*words):
        flags = [*shlex.split(setting("CMAKE_C_FLAGS")), *STRICT, f"-Wl,-rpath,{libraries}"]
        juml.run([*words, *flags, "-o", tmp_path / "program"])
        return juml.run([tmp_path / "program"]).stdout

    return run


@pytest.fixture
def exported(juml, libraries):
    return set(juml.run(["nm", "-D", "--defined-only", "-j", libraries / "libjuml.so"]).stdout.split())


def declared(header):
    return set(re.findall(r"^JUML_API [^(;]*\b(\w+)\(", header.read_text(), re.M))


def test_the_library_exports_what_the_headers_declare(prefix, exported):
    headers = [path for path in prefix.glob("include/juml/*.h") if path.name != "test.h"]
    assert "juml_fit" in exported
    assert exported == set().union(*map(declared, headers))


@pytest.mark.parametrize("language", ["c11", "c++11"])
def test_each_header_compiles_alone(juml, prefix, setting, pkg_config, language):
    compiler = [setting("CMAKE_C_COMPILER"), "-x", "c"] if language == "c11" else [CXX, "-x", "c++"]
    headers = list(prefix.glob("include/juml/*.h"))
    assert prefix / "include/juml/extension.h" in headers
    flags = [f"-std={language}", "-fsyntax-only", *STRICT, *pkg_config("--cflags", "juml-test")]
    assert juml.run([*compiler, *flags, *headers]).stderr == ""


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config_alone_builds_a_program(setting, pkg_config, build_and_run, static):
    flags = pkg_config("--cflags", "--libs", *["--static"] * static, "juml")
    if static:
        flags[flags.index("-ljuml")] = "-l:libjuml.a"
    output = build_and_run(setting("CMAKE_C_COMPILER"), APPLICATION / "version.c", *flags)
    assert output.split() == pkg_config("--modversion", "juml")


def test_the_macros_work_in_cxx(pkg_config, build_and_run):
    output = build_and_run(
        CXX, "-std=c++11", APPLICATION / "macros.cpp", *pkg_config("--cflags", "--libs", "juml-test")
    )
    passed = set(re.findall(r"^ok +(\w+)", output, re.M))
    assert passed == {"memory_starts_as_zeros", "options_have_defaults", "an_algorithm_can_be_added"}


def test_the_reference_has_every_function_and_no_dead_link(prefix, exported):
    page = (prefix / "share/doc/juml/reference.html").read_text()
    targets = re.findall(r' id="(.*?)"', page)
    assert len(targets) == len(set(targets))
    assert exported | declared(prefix / "include/juml/test.h") <= set(targets)
    assert set(re.findall(r'href="#(.*?)"', page)) == set(targets)
    assert (
        "COLLECTIVE over <code>comm</code>"
        in page.partition('id="juml_context_create"')[2].partition(" id=")[0]
    )
