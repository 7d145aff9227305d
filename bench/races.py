"""What is compared, with which target, and how a race is run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bench import contestants
from bench.contestants import Run, Venue, peer_call, peer_name, peer_script
from bench.floors import Work
from bench.peers import DEPTH, EPOCHS, HIDDEN, ITERATIONS, PEERS, TREES
from bench.process import CommandError, warm_memory
from bench.quality import (
    Array,
    census_error,
    error_rate,
    mean_inertia,
    misplaced_keys,
    new_error_rate,
    unexplained_share,
)
from bench.workloads import (
    DBSCAN_2D,
    DBSCAN_3D,
    DBSCAN_8D,
    GNB,
    KMEANS_LOW,
    KMEANS_MID,
    KMEANS_WIDE,
    MLP,
    PCA_F32,
    PCA_F64,
    PCA_U16,
    SORT_F64,
    SORT_U64,
    TREE,
    Mixture,
    Spectra,
    Workload,
)

Runner = Callable[[Venue], Run]
Peers = Callable[[Path], Iterator[tuple[str, Runner]]]  # each module, and how a given Python runs it
MemoryLimit = Callable[[int, int], float]  # in bytes, from those of the samples and of the peer's peak

SHORT_SECONDS = 2  # a run in which the first touch of memory may be most of the time
HOPELESS = 3  # a peer that is this many times as slow as the fastest sits out the later rounds


def calls(job: str) -> Peers:
    return lambda python: ((module, partial(peer_call, python, job, module)) for module in PEERS[job])


def script(estimator: str) -> Peers:
    return lambda python: iter([("sklearn", partial(peer_script, python, estimator))])


@dataclass(frozen=True)
class Job:
    name: str
    juml: Runner
    peers: Peers
    loss: Callable[[Path, Array], float]
    tolerance: float = 0.001  # the share by which juml's loss may exceed the peer's
    is_exact: bool = False  # juml's loss must be 0, whatever the peer's


LLOYD = Job("fit", contestants.juml_lloyd, calls("lloyd"), mean_inertia)
SEED = Job("seed", contestants.juml_seed, calls("seed"), mean_inertia, tolerance=0.03)  # other random numbers
WHOLE_KMEANS = Job("command", contestants.juml_whole_kmeans, script("kmeans"), mean_inertia)
GNB_FIT = Job("fit", contestants.juml_gnb_fit, calls("gnb-fit"), error_rate)
GNB_PREDICT = Job("predict", contestants.juml_gnb_predict, calls("gnb-predict"), error_rate)
WHOLE_GNB = Job("command", contestants.juml_whole_gnb, script("gnb"), error_rate)
DBSCAN = Job("fit", contestants.juml_dbscan, calls("dbscan"), census_error, is_exact=True)
PCA = Job("fit", contestants.juml_pca, calls("pca"), unexplained_share)
SORT = Job("sort", contestants.juml_sort, calls("sort"), misplaced_keys, is_exact=True)


def classifier(name: str, peers: str, words: list[object]) -> Job:
    """Each draws other random numbers, which moves the errors by a few in a hundred."""
    return Job(
        name, partial(contestants.juml_classifier, words), calls(peers), new_error_rate, tolerance=0.05
    )


def times_the_data(factor: float) -> MemoryLimit:
    return lambda data, _: factor * data + 60e6


def times_the_peer(factor: float) -> MemoryLimit:
    return lambda _, peer: factor * peer


USUAL_MEMORY = times_the_data(1.5)
SORT_MEMORY = times_the_data(2.25)  # the keys, the result, and 2 bytes for the bucket of each


@dataclass(frozen=True)
class Race:
    workload: Workload
    job: Job
    target: float  # the fastest peer's time over juml's
    memory_limit: MemoryLimit = USUAL_MEMORY
    work: Work | None = None

    @property
    def name(self) -> str:
        return f"{self.workload.name}/{self.job.name}"


def lloyd(workload: Mixture, target: float) -> Race:
    return Race(workload, LLOYD, target, work=Work(2 * ITERATIONS * workload.components * workload.columns))


def network(batch: int, target: float) -> Race:
    """Each layer is multiplied forward and for its gradient, and the last backward too."""
    job = classifier(f"batch-{batch}", f"mlp-{batch}", contestants.network_words(batch))
    return Race(MLP, job, target, work=Work(EPOCHS * HIDDEN * (4 * MLP.columns + 6 * MLP.classes)))


def trees(name: str, words: list[object], count: int, target: float) -> Race:
    """Binning reads the values, and each level a byte for each."""
    work = Work(bytes=TREE.columns * (4 + count * DEPTH))
    return Race(TREE, classifier(name, name, words), target, work=work)


def pca(workload: Spectra, target: float) -> Race:
    """Half of a matrix product, in float64 at half the rate."""
    return Race(workload, PCA, target, work=Work(2 * workload.bands**2))


SORTING = Work(bytes=4 * 8)  # two passes that read and write

RACES = [
    lloyd(KMEANS_LOW, 6),
    Race(KMEANS_LOW, WHOLE_KMEANS, 4),
    lloyd(KMEANS_MID, 2.5),
    Race(KMEANS_MID, SEED, 1.5, work=Work(bytes=4 * KMEANS_MID.components * KMEANS_MID.columns)),
    Race(KMEANS_MID, WHOLE_KMEANS, 4),
    lloyd(KMEANS_WIDE, 1.5),
    Race(KMEANS_WIDE, WHOLE_KMEANS, 4),
    Race(GNB, GNB_FIT, 2, work=Work(bytes=4 * GNB.columns)),
    Race(GNB, GNB_PREDICT, 30, work=Work(4 * GNB.components * GNB.columns)),
    Race(GNB, WHOLE_GNB, 4),
    Race(DBSCAN_2D, DBSCAN, 3, times_the_peer(0.25)),
    Race(DBSCAN_3D, DBSCAN, 3, times_the_peer(0.25)),
    Race(DBSCAN_8D, DBSCAN, 2, times_the_peer(1)),
    network(100, 3),
    network(1024, 1.8),
    trees("tree", contestants.TREE_WORDS, 1, 5),
    trees("forest", contestants.FOREST_WORDS, TREES, 3),
    pca(PCA_F32, 1),  # the peers multiply in float32, at twice the rate
    pca(PCA_U16, 2),
    pca(PCA_F64, 1.2),
    Race(SORT_F64, SORT, 1.5, SORT_MEMORY, SORTING),
    Race(SORT_U64, SORT, 2, SORT_MEMORY, SORTING),
]


@dataclass
class Entry:
    name: str
    runner: Runner
    runs: list[Run] = field(default_factory=list)
    loss: float = 0

    @property
    def best(self) -> Run:
        return min(self.runs, key=lambda run: run.seconds)

    @property
    def peak_bytes(self) -> int:
        return max(run.finished.peak_bytes for run in self.runs)

    def take_turn(self, venue: Venue, short: float = SHORT_SECONDS) -> None:
        if self.runs and self.best.seconds < short:
            warm_memory(self.peak_bytes)
        self.runs.append(self.runner(venue))


def hold(race: Race, venue: Venue, pythons: list[Path], rounds: int) -> tuple[Entry, list[Entry]]:
    """Gives juml's entry and the peers', fastest first. All take turns, since a machine's speed drifts."""
    juml = Entry("juml", race.job.juml)
    peers = [
        Entry(name, runner)
        for python in pythons
        for module, runner in race.job.peers(python)
        if (name := peer_name(python, module))
    ]
    if not peers:
        raise CommandError(f"no peer of {race.name} is installed; see tools/requirements-bench.txt")
    contenders = peers
    for _ in range(rounds):
        for entry in juml, *contenders:
            entry.take_turn(venue)
        peers.sort(key=lambda peer: peer.best.seconds)
        contenders = [peer for peer in peers if peer.best.seconds < HOPELESS * peers[0].best.seconds]
    for entry in juml, *peers:
        entry.loss = race.job.loss(venue.data, entry.best.answer)
    return juml, peers
