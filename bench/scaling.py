"""Simulated scaling of k-means, DBSCAN and the network: python -m bench.scaling [JOB]...

The real code runs under SimGrid, one rank of one thread on each host of a fat tree. Its computation takes the
CPU time that it takes here, and its messages what the simulator says. docs/scaling.md has the results.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench import simgrid
from bench.peers import HIDDEN, MOMENTUM, RATE
from bench.workloads import DBSCAN_3D, KMEANS_MID, MLP, Workload

PLATFORM = simgrid.fat_tree(leaves=16, hosts_per_leaf=18)  # switches of 36 ports
PAPER = {4: 3.1, 8: 5.0, 12: 6.59}  # what the network of the JuML paper gained


@dataclass(frozen=True)
class Job:
    estimator: str
    workload: Workload
    ranks: Sequence[int]
    parameters: Mapping[str, object]
    batch_per_rank: int = 0

    def words(self, ranks: int) -> list[str]:
        batch = {"batch_size": self.batch_per_rank * ranks} if self.batch_per_rank else {}
        return [f"{name}={value}" for name, value in {**self.parameters, **batch}.items()]


MANY = (4, 16, 64, 128, 256)
NETWORK = Job(
    "mlp",
    MLP,
    (2, *PAPER, 16),
    {
        "hidden_layer_sizes": HIDDEN,
        "batch_size": 100,
        "max_iter": 5,
        "solver": "sgd",
        "learning_rate_init": RATE,
        "momentum": MOMENTUM,
        "nesterovs_momentum": "no",
        "alpha": 0,
    },
)
JOBS = {
    "kmeans": Job("kmeans", KMEANS_MID, MANY, {"n_clusters": 64, "max_iter": 50, "tol": 0}),
    "dbscan": Job("dbscan", DBSCAN_3D, MANY, {"eps": DBSCAN_3D.eps, "min_samples": DBSCAN_3D.min_samples}),
    "network": NETWORK,
    "network-per-rank": replace(NETWORK, batch_per_rank=100),
}


def write_data(job: Job, folder: Path, scale: int) -> list[object]:
    """Gives the words that name it to the program."""
    arrays = job.workload.datasets(np.random.default_rng(0), job.workload.rows * scale)
    arrays["samples"].astype(np.float32).tofile(folder / "samples")
    if job.estimator != "mlp":
        return [folder / "samples", arrays["samples"].shape[1], "-"]
    arrays["labels"].astype(np.int32).tofile(folder / "labels")
    return [folder / "samples", arrays["samples"].shape[1], folder / "labels"]


def fit(job: Job, data: list[object], ranks: int, rounds: int) -> tuple[float, str]:
    """The best seconds, and the model's digest."""
    words = [rounds, job.estimator, *data, *job.words(ranks)]
    result = json.loads(simgrid.run("scaling", PLATFORM, PLATFORM.block(ranks), *words, computation=True))
    return result["seconds"], result["digest"]


def table(job: Job, data: list[object], rounds: int) -> Iterator[str]:
    """One rank gets three times the rounds, so that noise does not flatter the rest."""
    alone, digest = fit(job, data, 1, 3 * rounds)
    yield f"| ranks | simulated ms | gain |\n|---|---|---|\n| 1 | {alone * 1e3:.1f} | |"
    for ranks in job.ranks:
        seconds, theirs = fit(job, data, ranks, rounds)
        if theirs != digest and job.estimator != "mlp":  # whose shards follow the ranks
            raise SystemExit(f"{job.estimator} gave another model on {ranks} ranks")
        gain, rival = alone / seconds, PAPER.get(ranks) if job.estimator == "mlp" else None
        verdict = f" ({'beats' if gain > rival else 'MISSES'} the paper's {rival})" if rival else ""
        yield f"| {ranks} | {seconds * 1e3:.1f} | {gain:.2f}{verdict} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; all by default")
    parser.add_argument("--ranks", type=int, nargs="+", help="in the place of each job's own")
    parser.add_argument("--rounds", type=int, default=3, help="keep the best of so many fits")
    parser.add_argument("--scale", type=int, default=1, help="multiply the rows")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()}")
    for name in options.jobs or JOBS:
        job = replace(JOBS[name], ranks=options.ranks or JOBS[name].ranks)
        print(f"\n{name}, {job.workload.rows * options.scale:,} rows\n")
        with tempfile.TemporaryDirectory() as folder:
            for line in table(job, write_data(job, Path(folder), options.scale), options.rounds):
                print(line, flush=True)


if __name__ == "__main__":
    main()
