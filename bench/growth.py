"""Races DBSCAN against itself on ten times the points."""

import os
from dataclasses import replace

from bench.contestants import Venue, juml_dbscan
from bench.workloads import DBSCAN_3D

NAME = f"{DBSCAN_3D.name}/growth"
FACTOR = 10
MOST_SLOWDOWN = 12


def measure(small: Venue, scale: float, rounds: int) -> tuple[float, float]:
    """The best seconds on the usual cloud and on the large one, which take turns."""
    large = replace(small, data=small.scratch("large.h5"))
    DBSCAN_3D.write(small.data, scale)
    DBSCAN_3D.write(large.data, scale * FACTOR)
    os.sync()
    turns = [(juml_dbscan(small).seconds, juml_dbscan(large).seconds) for _ in range(rounds)]
    return min(turn[0] for turn in turns), min(turn[1] for turn in turns)
