import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def command(juml):
    """The command line, under a name that leaves `juml` to the package."""
    return juml


@pytest.fixture(scope="session")
def python(command):
    """Runs a program's text, or a file, in a new interpreter on some ranks."""

    def run(program, *arguments, ranks=1, env=None, **options):
        launch = [*command.launcher, "-n", ranks] if ranks > 1 else []
        source = [program] if isinstance(program, Path) else ["-c", textwrap.dedent(program)]
        variables = {"PYTHONPATH": ROOT / "python", **(env or {})}
        return command.run([*launch, sys.executable, *source, *arguments], env=variables, **options)

    return run


@pytest.fixture(scope="session")
def iris():
    import pandas as pd

    table = pd.read_csv(ROOT / "data/iris.csv")
    return table.iloc[:, :4], table.iloc[:, 4]
