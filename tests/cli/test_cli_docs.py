"""The commands that the README and the manual show do run."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long

ROOT = Path(__file__).resolve().parents[2]
COMMAND = re.compile(r"(mpirun .*? )?(\S*/)?juml |cmp |\.venv/bin/python examples/")


def commands_of(page):
    """The juml and cmp commands, and the examples' scripts, in a page's ```sh blocks."""
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line for line in lines if COMMAND.match(line)]


PAGES = [page for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))] if commands_of(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(juml, page, request):
    if ".laz" in "".join(commands_of(page)):
        request.getfixturevalue("laszip")
    Path("examples").symlink_to(ROOT / "examples")
    Path("build/bin").mkdir(parents=True)
    Path("build/bin/juml").symlink_to(juml.binary)
    path = f"{Path('build/bin').resolve()}{os.pathsep}{os.environ['PATH']}"
    for line in commands_of(page):
        script = re.sub("^mpirun", shlex.join(juml.launcher), line)
        script = script.replace(".venv/bin/python", shlex.quote(sys.executable))
        result = juml.run(["sh", "-c", script], env={"PATH": path}, check=False)
        assert result.returncode == 0, f"{line}\n{result.stderr}"
