"""Streams against one MPI message for each item: python -m bench.messages [--simulated] [--ranks N...]

With --before LIBRARY, the folder of another build's libjuml.so, DBSCAN is also timed on that and on this one.
docs/reference/streams.md has the results.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import simgrid
from bench.process import ROOT
from bench.workloads import DBSCAN_3D

PLATFORM = simgrid.fat_tree(leaves=16, hosts_per_leaf=16)
LAUNCHER = os.environ.get("JUML_MPIEXEC", "mpiexec")
LIBRARY = ROOT / "build/lib"
JOBS = ("stream", "single", "stream-to-one", "stream-relayed", "merge")
MOST_SINGLES_SIMULATED = 100  # more would take the simulator many minutes

Runner = Callable[[int, str, int], str]


def simulated(ranks: int, job: str, items: int) -> str:
    return simgrid.run("messages", PLATFORM, PLATFORM.block(ranks), job, items)


def native(folder: Path) -> Runner:
    program, source = folder / "messages", ROOT / "bench/simulated/messages.c"
    flags = f"-I{ROOT}/include", f"-L{LIBRARY}", f"-Wl,-rpath,{LIBRARY}", "-ljuml"
    simgrid.check_output(os.environ.get("MPICC", "mpicc"), "-O2", source, "-o", program, *flags)
    return lambda ranks, job, items: simgrid.check_output(LAUNCHER, "-n", ranks, program, job, items)


def dbscan(library: Path, data: Path, ranks: int) -> tuple[float, str]:
    fit = "fit", "dbscan", f"{data}:samples", "--eps", DBSCAN_3D.eps, "--min-samples", DBSCAN_3D.min_samples
    words = LAUNCHER, "-n", ranks, ROOT / "build/bin/juml", *fit, "--threads", 1, "--json"
    environment = {**os.environ, "LD_LIBRARY_PATH": str(library.resolve())}
    report = json.loads(simgrid.check_output(*words, environment=environment))
    return report["seconds"]["compute"], report["digest"]


def compare_dbscan(before: Path, folder: Path, ranks: int) -> None:
    DBSCAN_3D.write(folder / "points.h5", 1)
    turns = [
        [dbscan(library, folder / "points.h5", ranks) for library in (before, LIBRARY)] for _ in range(7)
    ]
    if len({digest for turn in turns for _, digest in turn}) > 1:
        raise SystemExit("the two builds give different models")
    old, new = (min(seconds for seconds, _ in runs) for runs in zip(*turns, strict=True))
    print(f"DBSCAN on {ranks} ranks: {old:.3f} s before, {new:.3f} s now")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulated", action="store_true")
    parser.add_argument("--ranks", type=int, nargs="+")
    parser.add_argument("--items", type=int, help="on each rank")
    parser.add_argument("--before", type=Path)
    options = parser.parse_args()
    items = options.items or (1000 if options.simulated else 1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        run = simulated if options.simulated else native(Path(folder))
        affords_single = not options.simulated or items <= MOST_SINGLES_SIMULATED
        jobs = [job for job in JOBS if job != "single" or affords_single]
        print(f"Milliseconds for {items} items on each rank\n\n| ranks | empty | {' | '.join(jobs)} |")
        for ranks in options.ranks or ((64,) if options.simulated else (2,)):
            outputs = [run(ranks, "stream", 0), *(run(ranks, job, items) for job in jobs)]
            cells = " | ".join(f"{json.loads(output)['seconds'] * 1e3:.3g}" for output in outputs)
            print(f"| {ranks} | {cells} |", flush=True)
            if options.before:
                compare_dbscan(options.before, Path(folder), ranks)


if __name__ == "__main__":
    main()
