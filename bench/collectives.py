"""The communication layer against its targets, on simulated machines: python -m bench.collectives [NAME...]

The default is MPI's call as SimGrid's Open MPI selector would run it. Only messages take time, so the figures
are the same on every run.
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import simgrid

LARGEST = 4 << 20
MOST_DENSE_RANKS = 64  # the simulator cannot follow ranks^2 flows on more
HELD_OUT = [88 * 4**power for power in range(8)] + [2_883_584]  # the tuner times none of these
COLLECTIVES = ("allreduce", "broadcast", "alltoall", "sparse_alltoall")

MACHINES = {
    "24x4": simgrid.fat_tree(leaves=3, hosts_per_leaf=8, spines=4, cores=4),
    "16x4": simgrid.fat_tree(leaves=2, hosts_per_leaf=8, cores=4),
    "32x8": simgrid.fat_tree(leaves=4, hosts_per_leaf=8, cores=8),
    "clusters": simgrid.clusters([4, 8, 2, 2], cores=4),
}


@dataclass(frozen=True)
class Timing:
    bytes: int
    method: str
    segment: int
    is_tuned: bool
    seconds: float


@dataclass(frozen=True)
class Race:
    """All that were timed on one size; the first is MPI's own call."""

    timings: Sequence[Timing]

    @property
    def tuned(self) -> Timing:
        return next(timing for timing in self.timings if timing.is_tuned)

    @property
    def gain(self) -> float:
        return self.timings[0].seconds / self.tuned.seconds

    @property
    def loss(self) -> float:
        return self.tuned.seconds / min(timing.seconds for timing in self.timings) - 1


def race(
    machine: simgrid.Platform, placement: Sequence[int], profile: Path, collective: str, which: str
) -> list[Race]:
    blocks = len(placement) if "alltoall" in collective else 1
    sizes = [size for size in HELD_OUT if size * blocks <= LARGEST]
    output = simgrid.run(
        "collectives",
        machine,
        placement,
        "time",
        collective,
        which,
        *sizes,
        environment={"JUML_TUNING": str(profile)},
    )
    timings = [Timing(**json.loads(line)) for line in output.splitlines()]
    return [Race([timing for timing in timings if timing.bytes == size]) for size in sizes]


def judge(what: str, value: float, target: str, is_met: Callable[[float], bool]) -> bool:
    print(f"  {what}: {value:.3g} (target {target}){'' if is_met(value) else '  MISSED'}", flush=True)
    return is_met(value)


def tune(machine: simgrid.Platform, placement: Sequence[int], profile: Path) -> Path:
    simgrid.run("collectives", machine, placement, "tune", profile, LARGEST)
    return profile


def study(name: str, folder: Path) -> bool:
    """The cyclic placement gets its own profile, as users are told to make, where that is quick enough. With
    the blocks' profile, only our methods can be held to the target."""
    machine = MACHINES[name]
    ranks = machine.hosts * machine.cores
    print(f"{name}: {ranks} ranks on {machine.hosts} hosts", flush=True)
    profile = tune(machine, machine.block(ranks), folder / "block.json")
    tunes_twice = ranks <= MOST_DENSE_RANKS
    other = tune(machine, machine.cyclic(ranks), folder / "cyclic.json") if tunes_twice else profile
    collectives = [each for each in COLLECTIVES if each != "alltoall" or ranks <= MOST_DENSE_RANKS]
    races = {each: race(machine, machine.block(ranks), profile, each, "all") for each in collectives}
    differences = []
    for collective, blocked in races.items():
        moves = machine.cores > 1 and "alltoall" not in collective
        cyclic = race(machine, machine.cyclic(ranks), other, collective, "tuned") if moves else blocked
        for here, there in zip(blocked, cyclic, strict=True):
            tuned, change = here.tuned, there.tuned.seconds / here.tuned.seconds - 1
            differences.append(abs(change) if tunes_twice or tuned.method != "mpi" else 0)
            print(
                f"  {collective:16}{tuned.bytes:8} B {tuned.method:30}{tuned.segment:8}"
                f"{tuned.seconds * 1e6:9.1f} us  gain {here.gain:5.2f}"
                f"  behind the best {here.loss:6.1%}  cyclic {change:+.1%}"
            )
    losses = [each.loss * 100 for collective in races.values() for each in collective]
    saved = 100 * (1 - 1 / races["broadcast"][-1].gain)
    print(f"  mean % behind the best: {statistics.mean(losses):.2g}")
    return all(
        [
            judge("most % behind the best", max(losses), "5", lambda value: value <= 5),
            judge("% saved on the largest broadcast", saved, "40", lambda value: value >= 40),
            judge(
                "gain of the sparse all-to-all",
                races["sparse_alltoall"][0].gain,
                "3",
                lambda value: value >= 3,
            ),
            judge("most % between placements", 100 * max(differences), "5", lambda value: value < 5),
        ]
    )


def main() -> int:
    if not set(sys.argv[1:]) <= set(MACHINES):
        sys.exit(f"{__doc__}\nThe names are {', '.join(MACHINES)}.")
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [study(name, Path(folder)) for name in sys.argv[1:] or MACHINES]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
