"""How much faster two ranks of one thread train the network than one does."""

import json
import os

from bench import process
from bench.contestants import Venue, fit_words, network_words
from bench.workloads import MLP

NAME = "mlp/two-ranks"
LEAST_GAIN = 1.7
BATCH = 1024


def seconds_on(ranks: int, venue: Venue) -> float:
    launcher = os.environ.get("JUML_MPIEXEC", "mpiexec")
    finished = process.run(launcher, "-n", ranks, *fit_words(venue, network_words(BATCH)), threads=1)
    return float(json.loads(finished.stdout)["seconds"]["compute"])


def measure(venue: Venue, scale: float, rounds: int) -> tuple[float, float]:
    """The best seconds on one rank and on two."""
    MLP.write(venue.data, scale)
    turns = [(seconds_on(1, venue), seconds_on(2, venue)) for _ in range(rounds)]
    return min(one for one, _ in turns), min(two for _, two in turns)
