"""Writes a made-up Landsat scene, scene.tif, and the classes of some of its fields, truth.tif.

The spectra are real: each field mixes those of two pixels of one class in data/landsat-train.csv.gz.
"""

from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.transform import from_origin

SIDE, FIELDS, SURVEYED = 160, 140, 0.5
MIDDLE_PIXEL = slice(16, 20)


def save(name: str, bands: NDArray[np.uint8]) -> None:
    place = {"crs": "EPSG:32755", "transform": from_origin(500_000, 6_200_000, 80, 80)}
    form = {"count": len(bands), "dtype": "uint8", "photometric": "minisblack"}  # or band 4 would be alpha
    with rasterio.open(name, "w", width=SIDE, height=SIDE, **form, **place) as file:
        file.write(bands)


def main() -> None:
    table = np.loadtxt(
        Path(__file__).parents[1] / "data/landsat-train.csv.gz", str, delimiter=",", skiprows=1
    )
    names, classes = np.unique(table[:, -1], return_inverse=True)
    spectra = table[:, MIDDLE_PIXEL].astype(float)
    random = np.random.default_rng(0)

    cells = np.moveaxis(np.indices((SIDE, SIDE)), 0, -1)[:, :, None]
    field = np.abs(cells - random.uniform(0, SIDE, (FIELDS, 2))).sum(-1).argmin(-1)
    cover = random.integers(len(names), size=FIELDS)
    ends = np.array([spectra[random.choice(np.flatnonzero(classes == each), 2)] for each in cover])[field]
    share = random.uniform(size=(SIDE, SIDE, 1))
    pixels = share * ends[:, :, 0] + (1 - share) * ends[:, :, 1] + random.normal(0, 1.5, (SIDE, SIDE, 4))

    save("scene.tif", np.moveaxis(pixels.round().astype(np.uint8), -1, 0))
    save("truth.tif", ((cover + 1) * (random.uniform(size=FIELDS) < SURVEYED))[field][None].astype(np.uint8))
    print("0 unlabelled,", ", ".join(f"{code} {name}" for code, name in enumerate(names, 1)))


if __name__ == "__main__":
    main()
