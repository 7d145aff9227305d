"""Seeded data as HDF5: `samples`, and whatever else a job needs."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from numpy.random import Generator

from bench import clouds
from bench.quality import Array, census

MINIMUM_ROWS = 1000
ORACLE_ROWS = 250_000  # beyond these, scikit-learn's DBSCAN takes too long and too much memory


def gaussians(rng: Generator, rows: int, columns: int, components: int, spread: float) -> tuple[Array, Array]:
    """Unequal and axis-aligned, of width about 1; `spread` is the width of their centres."""
    centres = (spread * rng.standard_normal((components, columns))).astype(np.float32)
    widths = rng.uniform(0.7, 1.3, (components, columns)).astype(np.float32)
    shares = rng.dirichlet(np.full(components, 5.0))
    labels = rng.choice(components, rows, p=shares).astype(np.int32)
    samples = rng.standard_normal((rows, columns), dtype=np.float32)
    samples *= widths[labels]
    samples += centres[labels]
    return samples, labels


def gaussians_in_noise(rng: Generator, rows: int) -> Array:
    samples, _ = gaussians(rng, rows, 8, max(1, rows // 1000), 6.0)
    samples[::20] = 6.0 * rng.standard_normal(samples[::20].shape)
    return samples


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        raise NotImplementedError

    def write(self, path: Path, scale: float) -> None:
        rows = max(round(self.rows * scale), MINIMUM_ROWS)
        with h5py.File(path, "w") as file:
            file.update(self.datasets(np.random.default_rng(0), rows))


@dataclass(frozen=True)
class Mixture(Workload):
    """With each row's `labels`, and `init`, the starting centres."""

    columns: int
    components: int
    spread: float

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        samples, labels = gaussians(rng, rows, self.columns, self.components, self.spread)
        init = samples[rng.choice(rows, self.components, replace=False)]
        return {"samples": samples, "labels": labels, "init": init}


@dataclass(frozen=True)
class Modes(Workload):
    """Each class is several Gaussians, so no linear model parts them. `new_samples` test the model."""

    columns: int
    classes: int

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        samples, modes = gaussians(rng, rows + rows // 10, self.columns, 8 * self.classes, 0.6)
        labels = modes % self.classes
        return {
            "samples": samples[:rows],
            "labels": labels[:rows],
            "new_samples": samples[rows:],
            "new_labels": labels[rows:],
        }


@dataclass(frozen=True)
class Spectra(Workload):
    """Positive mixtures of a few materials, with noise in every band."""

    bands: int
    dtype: str

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        materials = rng.uniform(0, 400, (24, self.bands)).astype(np.float32)
        samples = rng.random((rows, len(materials)), dtype=np.float32) @ materials
        samples += 50 * rng.random(samples.shape, dtype=np.float32)
        return {"samples": samples.astype(self.dtype)}


@dataclass(frozen=True)
class Cloud(Workload):
    """With DBSCAN's `eps` and `min_samples`, and scikit-learn's `census` of the result; NaN if unknown."""

    points: Callable[[Generator, int], Array]
    eps: float
    min_samples: int
    full_census: tuple[int, int]

    def right_census(self, samples: Array) -> Array:
        from sklearn.cluster import DBSCAN

        if len(samples) == self.rows:
            return np.array(self.full_census)
        if len(samples) > ORACLE_ROWS:
            return np.full(2, np.nan)
        oracle = DBSCAN(self.eps, min_samples=self.min_samples, algorithm="kd_tree", n_jobs=-1)
        return census(oracle.fit_predict(samples.astype(np.float64)))

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        samples = self.points(rng, rows).astype(np.float32)
        parameters = {"eps": np.array([self.eps]), "min_samples": np.array([self.min_samples])}
        return {"samples": samples, "census": self.right_census(samples), **parameters}


@dataclass(frozen=True)
class Keys(Workload):
    keys: Callable[[Generator, int], Array]

    def datasets(self, rng: Generator, rows: int) -> dict[str, Array]:
        return {"samples": self.keys(rng, rows)}


KMEANS_LOW = Mixture("kmeans-low", 2_000_000, 3, 64, 4.0)
KMEANS_MID = Mixture("kmeans-mid", 1_000_000, 32, 64, 0.8)
KMEANS_WIDE = Mixture("kmeans-wide", 200_000, 128, 256, 0.4)
GNB = Mixture("gnb", 4_000_000, 55, 9, 0.25)
DBSCAN_2D = Cloud("dbscan-2d", 2_000_000, clouds.towns, 0.3, 20, (1308, 415_473))
DBSCAN_3D = Cloud("dbscan-3d", 2_000_000, clouds.scan, 0.6, 8, (643, 57_334))
DBSCAN_8D = Cloud("dbscan-8d", 200_000, gaussians_in_noise, 2.2, 16, (196, 21_376))
MLP = Modes("mlp", 100_000, 55, 9)
TREE = Modes("tree", 1_000_000, 28, 2)
PCA_F32 = Spectra("pca-f32", 1_000_000, 100, "float32")
PCA_U16 = Spectra("pca-u16", 1_000_000, 100, "uint16")
PCA_F64 = Spectra("pca-f64", 200_000, 200, "float64")
SORT_F64 = Keys("sort-f64", 20_000_000, lambda rng, rows: rng.standard_normal(rows))
SORT_U64 = Keys("sort-u64", 20_000_000, lambda rng, rows: rng.integers(0, 2**64, rows, dtype=np.uint64))
