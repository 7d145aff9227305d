"""The Python that the README and the manual show does run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def program_of(page):
    return "".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.mark.parametrize("page", [*filter(program_of, PAGES)], ids=lambda page: page.name)
def test_the_programs_of_a_page_run_on_two_ranks(python, page):
    python(program_of(page), ranks=2)
    if "cover.csv" in program_of(page):
        assert len(Path("cover.csv").read_text().splitlines()) == 1 + 2000
