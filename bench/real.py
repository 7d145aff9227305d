"""Workloads from the public files that the tests find in $JUML_TEST_DATA. They keep their own sizes."""

import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.random import Generator

from bench import process
from bench.quality import Array, read
from bench.workloads import Workload

FOLDER = os.environ.get("JUML_TEST_DATA")


def load(name: str) -> Array:
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy.h5")
        convert = (
            process.ROOT / "build/bin/juml",
            "convert",
            f"{FOLDER}/{name}",
            "--output",
            f"{copy}:samples",
        )
        process.run(*convert, threads=1)
        values = read(copy, "samples")
    return values.reshape(-1, values.shape[-1])


@dataclass(frozen=True)
class Scene(Workload):
    file: str
    clusters: int

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        samples = load(self.file)
        return {
            "samples": samples,
            "init": rng.choice(np.unique(samples, axis=0), self.clusters, replace=False),
        }


@dataclass(frozen=True)
class Survey(Workload):
    """`census` is scikit-learn's."""

    file: str
    eps: float
    min_samples: int
    census: tuple[int, int]

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        parameters = {"eps": np.array([self.eps]), "min_samples": np.array([self.min_samples])}
        return {"samples": load(self.file), "census": np.array(self.census), **parameters}


LANDSAT = Scene("real-landsat", 122_848, "landcover/L7_ETMs.tif", 16)
LIDAR = Survey("real-lidar", 110_000, "lidar/autzen_trim.laz", 5.005, 10, (343, 8532))
