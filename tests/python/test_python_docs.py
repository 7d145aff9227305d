"""The Python that the README and the manual show does run."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/reference/python.md"])
def test_the_programs_of_a_page_run_on_two_ranks(python, page):
    python("".join(re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)), ranks=2)
    assert len(Path("cover.csv").read_text().splitlines()) == 1 + 2000
