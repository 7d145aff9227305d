"""Simulated scaling of k-means, DBSCAN and the network: python -m bench.scaling [JOB]...

The real code runs under SimGrid, one rank of one thread on each host of a fat tree. Its computation takes the
CPU time that it takes here, and its messages what the simulator says.
docs/reference/scaling.md has the results.
"""

import argparse
import json
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bench import simgrid
from bench.peers import HIDDEN, ITERATIONS, MOMENTUM, RATE
from bench.quality import Array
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

    def changed(self, **parameters: object) -> "Job":
        return replace(self, parameters={**self.parameters, **parameters})

    def on(self, ranks: int) -> "Job":
        return self.changed(batch_size=self.batch_per_rank * ranks) if self.batch_per_rank else self


MANY = (4, 16, 64, 256)  # the simulator cannot follow an all-to-all on the last
NETWORK = Job(
    "mlp",
    MLP,
    tuple(PAPER),
    {
        "hidden_layer_sizes": HIDDEN,
        "batch_size": 100,
        "max_iter": 4,
        "solver": "sgd",
        "learning_rate_init": RATE,
        "momentum": MOMENTUM,
        "nesterovs_momentum": "no",
        "alpha": 0,
    },
)
JOBS = {
    "kmeans": Job("kmeans", KMEANS_MID, MANY, {"n_clusters": 64, "max_iter": ITERATIONS, "tol": 0}),
    "dbscan": Job(
        "dbscan", DBSCAN_3D, MANY[:-1], {"eps": DBSCAN_3D.eps, "min_samples": DBSCAN_3D.min_samples}
    ),
    "network": NETWORK,
    "network-per-rank": replace(NETWORK, batch_per_rank=100),
}


@dataclass(frozen=True)
class Data:
    samples: Array
    labels: Array | None

    def share(self, ranks: int) -> "Data":
        rows = len(self.samples) // ranks
        return Data(self.samples[:rows], None if self.labels is None else self.labels[:rows])

    def write(self, folder: Path) -> list[object]:
        """Gives the words that name it to the program."""
        self.samples.astype(np.float32).tofile(folder / "samples")
        if self.labels is not None:
            self.labels.astype(np.int32).tofile(folder / "labels")
        return [folder / "samples", self.samples.shape[1], "-" if self.labels is None else folder / "labels"]


def make_data(job: Job, scale: int) -> Data:
    arrays = job.workload.datasets(np.random.default_rng(0), job.workload.rows * scale)
    return Data(arrays["samples"], arrays["labels"] if job.estimator == "mlp" else None)


def simulate(job: Job, data: Data, ranks: int, rounds: int, computation: bool = True) -> str:
    """The ranks share one copy of the code, since a copy for each would never be in the cache."""
    parameters = [f"{name}={value}" for name, value in job.parameters.items()]
    with tempfile.TemporaryDirectory() as folder:
        return simgrid.run(
            "scaling",
            PLATFORM,
            PLATFORM.block(ranks),
            *(rounds, job.estimator, *data.write(Path(folder)), *parameters),
            computation=computation,
            settings={"smpi/privatization": "no"},
        )


def fit(job: Job, data: Data, ranks: int, rounds: int, computation: bool = True) -> tuple[float, str]:
    """The best seconds of a fit or of a network's epoch, and the model's digest."""
    result = json.loads(simulate(job, data, ranks, rounds, computation))
    return result["step_seconds" if job.estimator == "mlp" else "seconds"], result["digest"]


def clustering_table(job: Job, data: Data, rounds: int) -> Iterator[list[object]]:
    """One rank gets more rounds, so that noise does not flatter the rest."""
    yield ["ranks", "ms", "gain"]
    alone, digest = fit(job, data, 1, 2 * rounds + 1)
    yield [1, f"{alone * 1e3:.0f}", ""]
    for ranks in job.ranks:
        seconds, theirs = fit(job, data, ranks, rounds)
        if theirs != digest:
            raise SystemExit(f"{job.estimator} gave another model on {ranks} ranks")
        yield [ranks, f"{seconds * 1e3:.1f}", f"{alone / seconds:.1f}"]


def verdict(gain: float, ranks: int) -> str:
    if ranks not in PAPER:
        return f"{gain:.2f}"
    return f"{gain:.2f} ({'beats' if gain > PAPER[ranks] else 'MISSES'} {PAPER[ranks]})"


def network_table(job: Job, data: Data, rounds: int) -> Iterator[list[object]]:
    """Simulated ranks take turns on one real core, and empty each other's caches. So this also adds up an
    epoch from two runs: the messages alone, and one rank's work with the core to itself.

    That work is timed on a share of the rows. Short epochs have better luck with noise, so the time on one
    rank is taken in the same way, with the faster of the batches.
    """
    yield ["ranks", "ms on one", "ms together", "gain", "ms of work", "ms of messages", "gain by their sum"]
    for ranks in job.ranks:
        share, more = data.share(ranks), 4 * rounds
        whole = fit(job.on(1), share, 1, more)[0]
        if job.batch_per_rank:
            alone, work = ranks * min(whole, fit(job.on(ranks), share, 1, more)[0]), whole
        else:
            narrow = job.changed(hidden_layer_sizes=math.ceil(HIDDEN / ranks))
            alone, work = ranks * whole, ranks * fit(narrow, share, 1, more)[0]
        together = fit(job.on(ranks), data, ranks, rounds)[0]
        messages = fit(job.on(ranks).changed(max_iter=2), data, ranks, 1, computation=False)[0]
        yield [
            *(ranks, f"{alone * 1e3:.0f}", f"{together * 1e3:.1f}", verdict(alone / together, ranks)),
            *(f"{work * 1e3:.1f}", f"{messages * 1e3:.1f}", verdict(alone / (work + messages), ranks)),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; all by default")
    parser.add_argument("--ranks", type=int, nargs="+", help="in the place of each job's own")
    parser.add_argument("--rounds", type=int, default=3, help="keep the best of so many fits")
    parser.add_argument("--scale", type=int, default=1, help="multiply the rows")
    parser.add_argument("--phases", action="store_true", help="show where rank 0's time goes instead")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {unknown.pop()}")
    for name in options.jobs or JOBS:
        job = replace(JOBS[name], ranks=options.ranks or JOBS[name].ranks)
        print(f"\n{name}, {job.workload.rows * options.scale:,} rows\n")
        data = make_data(job, options.scale)
        if options.phases:
            for ranks in job.ranks:
                print(f"on {ranks} ranks\n{simulate(job.on(ranks), data, ranks, rounds=0)}")
            continue
        table = network_table if job.estimator == "mlp" else clustering_table
        for row in table(job, data, options.rounds):
            print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
