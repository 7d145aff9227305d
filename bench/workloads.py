"""Seeded data as HDF5: `samples` (float32), `labels` (int32) and `init`, the starting centres."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

MINIMUM_ROWS = 1000


@dataclass(frozen=True)
class Mixture:
    """Unequal axis-aligned Gaussians of width about 1; `spread` is the width of their centres."""

    name: str
    rows: int
    columns: int
    components: int
    spread: float

    def write(self, path: Path, scale: float) -> None:
        rng = np.random.default_rng(0)
        rows, shape = max(round(self.rows * scale), MINIMUM_ROWS), (self.components, self.columns)
        centres = (self.spread * rng.standard_normal(shape)).astype(np.float32)
        widths = rng.uniform(0.7, 1.3, shape).astype(np.float32)
        shares = rng.dirichlet(np.full(self.components, 5.0))
        labels = rng.choice(self.components, rows, p=shares).astype(np.int32)
        samples = rng.standard_normal((rows, self.columns), dtype=np.float32)
        samples *= widths[labels]
        samples += centres[labels]
        with h5py.File(path, "w") as file:
            file["samples"] = samples
            file["labels"] = labels
            file["init"] = samples[rng.choice(rows, self.components, replace=False)]


KMEANS_LOW = Mixture("kmeans-low", 2_000_000, 3, 64, 4.0)
KMEANS_MID = Mixture("kmeans-mid", 1_000_000, 32, 64, 0.8)
KMEANS_WIDE = Mixture("kmeans-wide", 200_000, 128, 256, 0.4)
GNB = Mixture("gnb", 4_000_000, 55, 9, 0.25)
