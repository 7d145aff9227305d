"""Writes the scan of an imaginary town as four LAZ tiles: ground, 64 houses and trees, and stray returns.

Usage: python examples/make_town.py FOLDER      (needs NumPy, laspy and lazrs)
"""

import sys
from pathlib import Path

import laspy
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

PLOTS, PLOT = 8, 25.0  # along each side, and the side of one in metres
SIDE = PLOTS * PLOT
CORNER = np.array([155_000.0, 463_000.0, 0.0])
UNCLASSIFIED, GROUND = 1, 2


def house(random: np.random.Generator) -> Points:
    half = random.uniform([5, 3], [8, 5])
    x, y = random.uniform(-half, half, (int(40 * half.prod()), 2)).T
    angle = random.uniform(0, np.pi)
    turned = [x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)]
    return np.column_stack([*turned, 9 - 0.7 * np.abs(y)])


def tree(random: np.random.Generator) -> Points:
    radius = random.uniform(2.5, 4.5)
    directions = random.normal(size=(int(100 * radius**2), 3))
    crown: Points = radius * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    crown[:, 2] += 4 + radius
    return crown


def scan(random: np.random.Generator) -> tuple[Points, NDArray[np.int64]]:
    """The points and their classes."""
    plots = [np.array([i + 0.5, j + 0.5, 0]) * PLOT for i in range(PLOTS) for j in range(PLOTS)]
    things = [(house if random.random() < 0.6 else tree)(random) + plot for plot in plots]
    strays = random.uniform([0, 0, 15], [SIDE, SIDE, 40], (200, 3))
    ground = random.uniform([0, 0, -0.05], [SIDE, SIDE, 0.05], (60_000, 3))
    points = np.concatenate([ground, strays, *things])
    return points, np.where(np.arange(len(points)) < len(ground), GROUND, UNCLASSIFIED)


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    points, classes = scan(random)
    east, north = (points[:, :2] > 3.5 * PLOT).T  # the tiles' edges run through houses and trees
    folder.mkdir(exist_ok=True)
    for number, name in enumerate(["sw", "se", "nw", "ne"]):
        inside = east + 2 * north == number
        header = laspy.LasHeader(point_format=6, version="1.4")
        header.scales, header.offsets = np.full(3, 0.001), CORNER
        tile = laspy.LasData(header)
        tile.x, tile.y, tile.z = (points[inside] + CORNER).T
        tile.classification = classes[inside]
        tile.intensity = random.integers(200, 900, inside.sum())
        tile.write(folder / f"{name}.laz")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
