"""juml beside itself: on two ranks of one thread against one, and on ten times the rows."""

import os
from dataclasses import replace

from bench.contestants import Venue
from bench.races import Entry, Race

LEAST_GAIN = 1.7  # of two ranks, where memory is not the limit
FACTOR = 10
MOST_SLOWDOWN = 12


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def best_in_turns(race: Race, a: Venue, b: Venue, rounds: int) -> tuple[float, float]:
    os.sync()
    first, second = Entry("first", race.job.juml), Entry("second", race.job.juml)
    for _ in range(rounds):
        first.take_turn(a)
        second.take_turn(b)
    return first.best.seconds, second.best.seconds


def two_ranks(race: Race, venue: Venue, scale: float, rounds: int) -> str:
    race.workload.write(venue.data, scale)
    one, two = best_in_turns(race, replace(venue, threads=1), replace(venue, threads=1, ranks=2), rounds)
    return (
        f"{race.name}: two ranks are {one / two:.2f} times as fast as one ({one:.3f} s, {two:.3f} s), "
        f"target {LEAST_GAIN}: {verdict(one >= LEAST_GAIN * two)}"
    )


def growth(race: Race, venue: Venue, scale: float, rounds: int) -> str:
    grown = replace(venue, data=venue.scratch("grown.h5"))
    race.workload.write(venue.data, scale)
    race.workload.write(grown.data, FACTOR * scale)
    small, large = best_in_turns(race, venue, grown, rounds)
    return (
        f"{race.name}: {FACTOR} times the rows take {large / small:.1f} times as long "
        f"({small:.3f} s, {large:.3f} s), target {MOST_SLOWDOWN}: {verdict(large <= MOST_SLOWDOWN * small)}"
    )
