"""The benchmark still drives the command, and both sides of a race do the same job."""

import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("race", "peer"),
    [("kmeans-low/command", "sklearn"), ("sort-u64/sort", "numpy")],
)
def test_a_tiny_race_ends_at_equal_quality(juml, race, peer):
    command = [sys.executable, "-m", "bench", race, "--scale", 0.001, "--rounds", 1, "--juml", juml.binary]
    lines = juml.run(command, cwd=Path(__file__).parents[2]).stdout.splitlines()
    ours, theirs = (float(line.split("loss")[1].split()[0]) for line in lines if " loss " in line)
    assert ours == pytest.approx(theirs, rel=1e-3)
    (row,) = (line for line in lines if line.startswith(f"| {race}"))
    assert peer in row
    assert "quality" not in row


@pytest.mark.parametrize(
    ("flag", "says"), [("--two-ranks", "two ranks gain"), ("--growth", "times the rows take")]
)
def test_juml_races_itself(juml, flag, says):
    command = [
        sys.executable,
        "-m",
        "bench",
        "sort-u64",
        flag,
        "--scale",
        0.001,
        "--rounds",
        1,
        "--juml",
        juml.binary,
    ]
    assert says in juml.run(command, cwd=Path(__file__).parents[2]).stdout
