"""Races on other shapes, types and orders than the workloads', to show that no gain is theirs alone."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bench import real
from bench.quality import Array
from bench.races import (
    DBSCAN,
    GNB_FIT,
    GNB_PREDICT,
    LLOYD,
    PCA,
    SORT,
    SORT_MEMORY,
    Race,
    calls,
    times_the_peer,
)
from bench.workloads import Cloud, Keys, Mixture, Spectra


@dataclass(frozen=True)
class Shape(Mixture):
    dtype: str = "float32"
    is_sorted: bool = False

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        made = super().datasets(rng, rows)
        order = np.argsort(made["samples"][:, 0]) if self.is_sorted else slice(None)
        return {
            "samples": self.stored(made["samples"][order]),
            "labels": made["labels"][order],
            "init": self.stored(made["init"]),
        }

    def stored(self, values: Array) -> Array:
        return (np.clip(128 + 16 * values, 0, 255) if self.dtype == "uint8" else values).astype(self.dtype)


def mixture(rows: int, columns: int, groups: int) -> Shape:
    """The groups overlap about as much in any number of columns."""
    return Shape(f"shape-{columns}-columns-{groups}-groups", rows, columns, groups, 4.5 / columns**0.5)


def fog(rows: int, columns: int, eps: float, noise: int) -> Race:
    """One cluster that fills all dimensions, so that no box can be ruled out."""
    cloud = Cloud(
        f"shape-{columns}-dimensions",
        rows,
        lambda rng, rows: rng.standard_normal((rows, columns)),
        eps,
        5,
        (1, noise),
    )
    return Race(cloud, replace(DBSCAN, peers=calls("dbscan-wide")), 1, times_the_peer(1))


USUAL = mixture(500_000, 16, 32)
KINDS = [
    replace(USUAL, name="shape-float64", dtype="float64"),
    replace(USUAL, name="shape-uint8", dtype="uint8"),
    replace(USUAL, name="shape-sorted", is_sorted=True),
    mixture(2_000_000, 1, 16),
    mixture(20_000, 1000, 16),
    mixture(1_000_000, 8, 2),
]
KEYS = [
    Keys("shape-sorted-keys", 10_000_000, lambda rng, rows: np.sort(rng.standard_normal(rows))),
    Keys("shape-float32-keys", 10_000_000, lambda rng, rows: rng.lognormal(0, 3, rows).astype(np.float32)),
    Keys("shape-few-keys", 10_000_000, lambda rng, rows: rng.integers(0, 100, rows)),
]

NAIVE_BAYES = [replace(job, name=f"gnb-{job.name}") for job in (GNB_FIT, GNB_PREDICT)]

RACES = [
    *(Race(shape, job, 1) for shape in KINDS for job in (LLOYD, *NAIVE_BAYES)),
    Race(mixture(100_000, 8, 4096), LLOYD, 1),
    Race(Spectra("shape-1000-bands", 20_000, 1000, "float32"), PCA, 1),
    fog(30_000, 64, 8.5, 2570),
    fog(10_000, 500, 29, 957),
    *(Race(keys, SORT, 1, SORT_MEMORY) for keys in KEYS),
]
if real.FOLDER:
    RACES += [Race(real.LANDSAT, LLOYD, 1), Race(real.LIDAR, DBSCAN, 1, times_the_peer(1))]
