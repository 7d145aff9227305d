"""Times juml beside its peers on seeded data, and prints the ratios beside their targets.

A `command` race times the whole command against a scikit-learn script. The others time the computation alone.
"""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import groupby
from pathlib import Path

import h5py

from bench import binding, floors, report, scalability, shapes, streaming
from bench.contestants import Venue
from bench.process import ROOT, CommandError, run
from bench.races import RACES, Race, hold


def parse_options() -> argparse.Namespace:
    names = [*(race.name for race in RACES), streaming.NAME, binding.NAME]
    parser = argparse.ArgumentParser(
        prog="python -m bench", description=__doc__, epilog="races: " + " ".join(names)
    )
    add = parser.add_argument
    add("patterns", nargs="*", default=[""], metavar="RACE", help="parts of the names of races; default: all")
    add(
        "--python",
        action="append",
        type=Path,
        default=[],
        help="a further Python with peers, h5py and threadpoolctl",
    )
    add("--shapes", action="store_true", help="hold the races of shapes.py instead")
    add("--two-ranks", action="store_true", help="compare two ranks of one thread with one, not with peers")
    add("--growth", action="store_true", help="compare ten times the rows with --scale, not with peers")
    add("--scale", type=float, default=1.0, help="multiplies the rows; the targets are for 1")
    add("--rounds", type=int, default=3, help="the runs of each entry, of which the fastest counts")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--juml", type=Path, default=ROOT / "build/bin/juml")
    options = parser.parse_args()
    races = shapes.RACES if options.shapes else RACES
    names = [race.name for race in races] if options.shapes else names
    options.names = [name for name in names if any(fnmatch(name, f"*{part}*") for part in options.patterns)]
    options.races = [race for race in races if race.name in options.names]
    options.pythons = [Path(sys.executable), *(python.absolute() for python in options.python)]
    options.juml = options.juml.absolute()
    if not options.names:
        parser.error("no race matches; see --help")
    if min(options.scale, options.rounds, options.threads) <= 0:
        parser.error("--scale, --rounds and --threads must be positive")
    return options


def sample_bytes(data: Path) -> int:
    with h5py.File(data) as file:
        return int(file["samples"].nbytes)


def hold_all(races: list[Race], venue: Venue, options: argparse.Namespace) -> Iterator[report.Result]:
    machine = floors.measure_machine(options.threads)
    print(f"{machine.operations_per_second / 1e9:.0f} GFLOP/s, {machine.bytes_per_second / 1e9:.0f} GB/s")
    for workload, group in groupby(races, lambda race: race.workload):
        workload.write(venue.data, options.scale)
        os.sync()  # or writing the data back would compete with the first runs
        for race in group:
            juml, peers = hold(race, venue, options.pythons, options.rounds)
            report.print_entries(race, [juml, *peers])
            floor = machine.floor(race.work, workload.rows * options.scale) if race.work else None
            yield report.Result(race, juml, peers[0], sample_bytes(venue.data), floor)


def start_up_seconds(juml: Path, threads: int) -> float:
    command = juml, "fit", "kmeans", "data/iris.csv", "-k", 3
    return statistics.median(run(*command, threads=threads).seconds for _ in range(7))


def compare_with_peers(venue: Venue, options: argparse.Namespace) -> None:
    results = list(hold_all(options.races, venue, options))
    print(f"\n{options.threads} threads, scale {options.scale:g}, the best of {options.rounds}\n")
    report.print_table(results)
    print()
    if streaming.NAME in options.names:
        for outcome in streaming.measure(venue, options.scale, options.rounds):
            report.print_streaming(outcome)
    if binding.NAME in options.names:
        for fit in binding.measure(venue, options.scale, options.rounds):
            report.print_binding(*fit)
    report.print_start_up(start_up_seconds(options.juml, options.threads))


def compare_with_itself(venue: Venue, options: argparse.Namespace) -> None:
    compare = scalability.two_ranks if options.two_ranks else scalability.growth
    for race in options.races:
        if race.job.name != "command":
            print(compare(race, venue, options.scale, options.rounds), flush=True)


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="juml-bench-") as folder:
        venue = Venue(Path(folder, "data.h5"), options.juml, options.threads)
        (compare_with_itself if options.two_ranks or options.growth else compare_with_peers)(venue, options)


if __name__ == "__main__":
    try:
        main()
    except CommandError as error:
        sys.exit(str(error))
