"""Races k-means on ten times its memory limit against the same iterations in memory, without pruning."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass

import h5py

from bench.contestants import Venue, lloyd_flags
from bench.process import Finished
from bench.workloads import KMEANS_LOW, KMEANS_MID, KMEANS_WIDE

NAME = "kmeans/streaming"
FACTOR = 10
MOST_SLOWDOWN = 2
SPARE_BYTES = 60e6

# The usual workloads, with so many rows that the limit is not lost in the spare bytes.
GROWTH = {KMEANS_LOW: 20, KMEANS_MID: 8, KMEANS_WIDE: 8}


@dataclass(frozen=True)
class Outcome:
    workload: str
    limit: int
    streamed: Finished
    in_memory: Finished

    @property
    def slowdown(self) -> float:
        return self.streamed.seconds / self.in_memory.seconds

    @property
    def verdict(self) -> str:
        met = {
            "speed": self.slowdown <= MOST_SLOWDOWN,
            "memory": self.streamed.peak_bytes <= self.limit + SPARE_BYTES,
            "digest": json.loads(self.streamed.stdout)["digest"]
            == json.loads(self.in_memory.stdout)["digest"],
        }
        misses = ", ".join(aim for aim, is_met in met.items() if not is_met)
        return f"MISSED {misses}" if misses else "met"


def measure(venue: Venue, scale: float, rounds: int) -> Iterator[Outcome]:
    """Whole commands, from the page cache. The two take turns, and the best of each counts."""
    for workload, growth in GROWTH.items():
        workload.write(venue.data, scale * growth)
        os.sync()
        with h5py.File(venue.data) as file:
            limit = int(file["samples"].nbytes) // FACTOR
        fit = [venue.juml, "fit", "kmeans", f"{venue.data}:samples", "-k", workload.components, "--json"]
        fit += lloyd_flags(venue)
        turns = [
            (venue.run(*fit, "--memory", limit), venue.run("env", "JUML_NO_PRUNING=1", *fit))
            for _ in range(rounds)
        ]
        streamed, in_memory = (min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True))
        yield Outcome(workload.name, limit, streamed, in_memory)
