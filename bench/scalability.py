"""juml beside itself: on two ranks of one thread against one, and on ten times the rows."""

import math
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.contestants import Run, Venue
from bench.races import Entry, Race, Runner

LEAST_GAIN = 1.7  # of two ranks, where memory is not the limit
FACTOR = 10
MOST_SLOWDOWN = 12


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def in_turns(rounds: int, venue: Venue, *runners: Runner) -> list[list[float]]:
    """Each runner's seconds in each round but the first, which only shows how much memory to warm."""
    os.sync()
    entries = [Entry("", runner) for runner in runners]
    for _ in range(1 + rounds):
        for entry in entries:
            entry.take_turn(venue, short=math.inf)
    return [[run.seconds for run in entry.runs[1:]] for entry in entries]


def median_ratio(above: list[float], below: list[float]) -> float:
    """The best times would flatter one rank, which needs luck with the noise on only one core."""
    return statistics.median(a / b for a, b in zip(above, below, strict=True))


def side_by_side(runner: Runner, venue: Venue) -> Run:
    """The slower of two unrelated runs."""
    with TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        twin = replace(venue, data=Path(folder, venue.data.name))
        twin.data.symlink_to(venue.data)
        return max(pool.map(runner, (venue, twin)), key=lambda run: run.seconds)


def two_ranks(race: Race, venue: Venue, scale: float, rounds: int) -> str:
    race.workload.write(venue.data, scale)
    alone = race.job.juml
    one, two, pair = in_turns(
        rounds,
        replace(venue, threads=1),
        alone,
        lambda it: alone(replace(it, ranks=2)),
        partial(side_by_side, alone),
    )
    gain = median_ratio(one, two)
    return (
        f"{race.name}: two ranks gain {gain:.2f} on {statistics.median(one):.3f} s, "
        f"two unrelated jobs {2 * median_ratio(one, pair):.2f}; "
        f"target {LEAST_GAIN}: {verdict(gain >= LEAST_GAIN)}"
    )


def growth(race: Race, venue: Venue, scale: float, rounds: int) -> str:
    grown = replace(venue, data=venue.scratch("grown.h5"))
    race.workload.write(venue.data, scale)
    race.workload.write(grown.data, FACTOR * scale)
    small, large = in_turns(rounds, venue, race.job.juml, lambda _: race.job.juml(grown))
    slowdown = median_ratio(large, small)
    return (
        f"{race.name}: {FACTOR} times the rows take {slowdown:.1f} times as long as "
        f"{statistics.median(small):.3f} s, target {MOST_SLOWDOWN}: {verdict(slowdown <= MOST_SLOWDOWN)}"
    )
