"""A fit from NumPy in Python, beside the time that the command spends on the same fit in C.

`python -m bench.binding FILE CLASS PARAMETERS` is the Python side: it prints the seconds and the digest.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench import process
from bench.contestants import Venue
from bench.quality import read
from bench.workloads import DBSCAN_2D, GNB, KMEANS_LOW, KMEANS_MID, MLP, TREE, Workload

NAME = "python/fit"
MOST_SLOWDOWN = 1.05
BYTES_BESIDE_DATA = 300_000_000  # Python, NumPy and the fit

# The parameters that are None come from the workload's file.
FITS: list[tuple[Workload, str, str, dict[str, int | None]]] = [
    (KMEANS_LOW, "kmeans", "KMeans", {"n_clusters": 64, "max_iter": 20}),
    (KMEANS_MID, "kmeans", "KMeans", {"n_clusters": 64, "max_iter": 20}),
    (GNB, "gnb", "GaussianNB", {}),
    (DBSCAN_2D, "dbscan", "DBSCAN", {"eps": None, "min_samples": None}),
    (MLP, "mlp", "MLPClassifier", {"hidden_layer_sizes": 1000, "max_iter": 2}),
    (TREE, "forest", "RandomForestClassifier", {"n_estimators": 20, "max_depth": 10}),
]


def is_classifier(name: str) -> bool:
    return name not in ("KMeans", "DBSCAN")


def take_turn(venue: Venue, estimator: str, name: str, parameters: dict[str, object]) -> tuple[float, float]:
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in parameters.items()]
    flags += ["--labels", f"{venue.data}:labels"] if is_classifier(name) else []
    memory = venue.data.stat().st_size + BYTES_BESIDE_DATA
    process.warm_memory(memory)
    report = json.loads(
        venue.run(venue.juml, "fit", estimator, f"{venue.data}:samples", *flags, "--json").stdout
    )
    process.warm_memory(memory)
    finished = venue.run(sys.executable, "-m", "bench.binding", venue.data, name, json.dumps(parameters))
    seconds, digest = finished.stdout.split()
    if digest != report["digest"]:
        raise process.CommandError(f"Python and the command fit different models of {estimator}")
    return float(seconds), report["seconds"]["compute"]


def measure(venue: Venue, scale: float, rounds: int) -> Iterator[tuple[str, float, float]]:
    """For each fit, the best seconds in Python and in C."""
    os.environ["JUML_LIBRARY"] = str(venue.juml.parents[1] / "lib/libjuml.so.0")
    for workload, estimator, name, given in FITS:
        workload.write(venue.data, scale)
        os.sync()
        parameters = {key: value or read(venue.data, key).item() for key, value in given.items()}
        in_python, in_c = zip(
            *(take_turn(venue, estimator, name, parameters) for _ in range(rounds)), strict=True
        )
        yield f"{name} on {workload.name}", min(in_python), min(in_c)


def main(data: Path, name: str, parameters: str) -> None:
    sys.path.insert(0, str(process.ROOT / "python"))
    import juml

    arrays = [read(data, "samples"), *([read(data, "labels")] if is_classifier(name) else [])]
    juml.ranks()  # starting MPI is no part of the command's time either
    start = time.perf_counter()
    estimator = getattr(juml, name)(**json.loads(parameters)).fit(*arrays)
    print(time.perf_counter() - start, estimator.digest)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
