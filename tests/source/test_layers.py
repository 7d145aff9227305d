"""The folders depend in one direction, which is that of the table in docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FIRST_SECTION = (ROOT / "docs/architecture.md").read_text().partition("\n## ")[0]
LAYERS = re.findall(r"^\| `(\w+)/` \|", FIRST_SECTION, re.M)


def includes(folder, pattern):
    sources = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".c", ".h", ".cl", ".cu")]
    assert sources
    return {name for path in sources for name in re.findall(f"^#include {pattern}", path.read_text(), re.M)}


def test_the_table_has_every_folder():
    assert sorted(LAYERS) == sorted(path.name for path in (ROOT / "src").iterdir() if path.is_dir())


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_includes_none_below_it(layer):
    below = set(LAYERS[LAYERS.index(layer) + 1 :])
    assert includes(f"src/{layer}", r'"(\w+)/') & below == set()


def test_the_algorithms_see_what_a_plugin_does():
    assert includes("src/algorithms", r"<juml/(.*)>") == {"extension.h"}
    assert includes("src/algorithms", r'"(\w+)/') <= {"algorithms"}


def test_the_command_is_written_on_the_public_interface():
    internal = {name for name in includes("cli", '"(.*)"') if (ROOT / "src" / name).exists()}
    assert internal <= {"base/spelling.h", "base/units.h", "formats/colours.h"}  # it compiles these in
