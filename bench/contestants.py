"""One timed run of a job, by juml or by a peer."""

import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import process
from bench.peers import COMPONENTS, DEPTH, EPOCHS, HIDDEN, ITERATIONS, MOMENTUM, RATE, TREES
from bench.quality import Array, read


@dataclass(frozen=True)
class Venue:
    """Where a job runs: on this workload's file, in its folder."""

    data: Path
    juml: Path
    threads: int
    ranks: int = 1

    def scratch(self, name: str) -> Path:
        path = self.data.with_name(name)
        path.unlink(missing_ok=True)
        return path

    def run(self, *words: object) -> process.Finished:
        launch = [os.environ.get("JUML_MPIEXEC", "mpiexec"), "-n", self.ranks] if self.ranks > 1 else []
        return process.run(*launch, *words, threads=self.threads)


@dataclass(frozen=True)
class Run:
    seconds: float
    finished: process.Finished
    answer: Array


def computing(finished: process.Finished, answer: Array) -> Run:
    return Run(json.loads(finished.stdout)["seconds"]["compute"], finished, answer)


def fit_kmeans(venue: Venue, *flags: object) -> tuple[process.Finished, Array]:
    model, clusters = venue.scratch("model.h5"), len(read(venue.data, "init"))
    samples = f"{venue.data}:samples"
    finished = venue.run(
        venue.juml, "fit", "kmeans", samples, "-k", clusters, "--model", model, "--json", *flags
    )
    return finished, read(model, "cluster_centers")


def lloyd_flags(venue: Venue) -> list[object]:
    return ["--init", f"{venue.data}:init", "--max-iter", ITERATIONS, "--tol", 0]


def fit_gnb(venue: Venue, *flags: object) -> process.Finished:
    samples, labels = f"{venue.data}:samples", f"{venue.data}:labels"
    return venue.run(venue.juml, "fit", "gnb", samples, "--labels", labels, "--json", *flags)


def fit_and_predict_gnb(venue: Venue) -> tuple[process.Finished, process.Finished, Array]:
    model, output = venue.scratch("model.h5"), venue.scratch("output.h5")
    fit = fit_gnb(venue, "--model", model)
    predict = venue.run(
        venue.juml, "predict", model, f"{venue.data}:samples", "--output", f"{output}:labels", "--json"
    )
    return fit, predict, read(output, "labels")


def juml_lloyd(venue: Venue) -> Run:
    return computing(*fit_kmeans(venue, *lloyd_flags(venue)))


def juml_seed(venue: Venue) -> Run:
    return computing(*fit_kmeans(venue, "--max-iter", 0))


def juml_gnb_fit(venue: Venue) -> Run:
    fit, _, labels = fit_and_predict_gnb(venue)
    return computing(fit, labels)


def juml_gnb_predict(venue: Venue) -> Run:
    _, predict, labels = fit_and_predict_gnb(venue)
    return computing(predict, labels)


def juml_whole_kmeans(venue: Venue) -> Run:
    finished, centres = fit_kmeans(
        venue, *lloyd_flags(venue), "--output", f"{venue.scratch('output.h5')}:labels"
    )
    return Run(finished.seconds, finished, centres)


def juml_whole_gnb(venue: Venue) -> Run:
    output = venue.scratch("output.h5")
    finished = fit_gnb(venue, "--model", venue.scratch("model.h5"), "--output", f"{output}:labels")
    return Run(finished.seconds, finished, read(output, "labels"))


def juml_dbscan(venue: Venue) -> Run:
    eps, min_samples = (read(venue.data, name).item() for name in ("eps", "min_samples"))
    output = venue.scratch("output.h5")
    flags = "--eps", eps, "--min-samples", min_samples, "--output", f"{output}:labels", "--json"
    finished = venue.run(venue.juml, "fit", "dbscan", f"{venue.data}:samples", *flags)
    return computing(finished, read(output, "labels"))


def network_words(batch: int) -> list[object]:
    optimiser = (
        "--solver",
        "sgd",
        "--learning-rate-init",
        RATE,
        "--momentum",
        MOMENTUM,
        "--nesterovs-momentum",
        "no",
    )
    return [
        "mlp",
        "--hidden-layer-sizes",
        HIDDEN,
        "--alpha",
        0,
        "--batch-size",
        batch,
        "--max-iter",
        EPOCHS,
        *optimiser,
    ]


TREE_WORDS: list[object] = ["tree", "--max-depth", DEPTH]
FOREST_WORDS: list[object] = ["forest", "--max-depth", DEPTH, "--n-estimators", TREES]


def fit_words(venue: Venue, words: list[object]) -> list[object]:
    return [venue.juml, "fit", *words, f"{venue.data}:samples", "--labels", f"{venue.data}:labels", "--json"]


def juml_classifier(words: list[object], venue: Venue) -> Run:
    model, output = venue.scratch("model.h5"), venue.scratch("output.h5")
    finished = venue.run(*fit_words(venue, words), "--model", model)
    venue.run(venue.juml, "predict", model, f"{venue.data}:new_samples", "--output", f"{output}:labels")
    return computing(finished, read(output, "labels"))


def juml_pca(venue: Venue) -> Run:
    model = venue.scratch("model.h5")
    flags = "--n-components", COMPONENTS, "--model", model, "--json"
    finished = venue.run(venue.juml, "fit", "pca", f"{venue.data}:samples", *flags)
    return computing(finished, read(model, "components"))


def juml_sort(venue: Venue) -> Run:
    output = venue.scratch("output.h5")
    finished = venue.run(venue.juml, "sort", f"{venue.data}:samples", "--output", f"{output}:keys", "--json")
    return computing(finished, read(output, "keys"))


def peer_call(python: Path, job: str, module: str, venue: Venue) -> Run:
    answer = venue.scratch("answer.h5")
    finished = venue.run(python, "-m", "bench.peers", job, module, venue.data, answer)
    return Run(float(finished.stdout.splitlines()[-1]), finished, read(answer, "answer"))


def peer_script(python: Path, estimator: str, venue: Venue) -> Run:
    answer = venue.scratch("answer.h5")
    finished = venue.run(python, "bench/script.py", estimator, venue.data, answer)
    return Run(finished.seconds, finished, read(answer, "answer"))


@cache
def peer_name(python: Path, module: str) -> str:
    """Empty if that Python lacks the module."""
    return process.run(python, "-m", "bench.describe", module, threads=1).stdout.strip()
