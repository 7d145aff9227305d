"""A plug-in's parameters beside the command's own flags."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.skipif(not shutil.which("mpicc"), reason="needs mpicc")
def test_a_parameter_hides_the_flag_of_its_name(juml):
    source = (ROOT / "examples/plugin/fuzzy_cmeans.c").read_text()
    Path("older.c").write_text(source.replace('"fuzziness"', '"topology"'))
    juml.run(["mpicc", "-shared", "-fPIC", f"-I{ROOT}/include", "older.c", "-lm", "-o", "older.so"])
    plugin = "--plugin=older.so"
    juml("fit", "fuzzy_cmeans", "data/iris.csv", "-k", 3, "--topology", 1.5, "--model", "m.h5", plugin)
    assert juml("info", "m.h5", "--json", plugin).json["parameters"]["topology"] == "1.5"
    text = juml("help", "fuzzy_cmeans", plugin).stdout
    assert "--topology X" in text
    assert "--topology NETWORK" not in text
