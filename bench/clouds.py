"""Seeded point clouds for DBSCAN. Each grows in extent with its rows, so its density stays."""

import numpy as np
from numpy.random import Generator

from bench.quality import Array


def scan(rng: Generator, rows: int) -> Array:
    """Ground, walls, trees and stray returns, in metres around a scanner. They thin out with range."""
    reach = 150.0 * np.sqrt(rows / 2e6)

    def on_the_ground(count: int) -> Array:
        distance, angle = reach * rng.uniform(0.05, 1.0, count), rng.uniform(0, 2 * np.pi, count)
        return np.column_stack([distance * np.cos(angle), distance * np.sin(angle), np.zeros(count)])

    def on_objects(count: int, points: int) -> tuple[Array, Array]:
        sites = on_the_ground(count)
        weights = 1.0 / (np.linalg.norm(sites, axis=1) + 0.3 * reach)
        owners = rng.choice(count, points, p=weights / weights.sum())
        return sites[owners], owners

    ground = on_the_ground(rows // 2)

    count = max(1, rows // 16_000)
    walls, owners = on_objects(count, rows // 4)
    heading = rng.uniform(0, np.pi, count)[owners]
    along = rng.uniform(-0.5, 0.5, len(walls)) * rng.uniform(6, 18, count)[owners]
    up = rng.uniform(0, 1, len(walls)) * rng.uniform(4, 12, count)[owners]
    walls += np.column_stack([along * np.cos(heading), along * np.sin(heading), up])

    count = max(1, rows // 4_000)
    trees, owners = on_objects(count, rows * 23 // 100)
    trees += rng.standard_normal(trees.shape) * rng.uniform(0.4, 1.0, count)[owners, None]
    trees[:, 2] += rng.uniform(4, 10, count)[owners]

    strays = on_the_ground(rows - len(ground) - len(walls) - len(trees))
    strays[:, 2] = rng.uniform(0, 20, len(strays))

    points = np.vstack([ground, walls, trees, strays]) + rng.normal(0, 0.02, (rows, 3))
    points[:, 2] += np.sin(points[:, 0] / 30) * np.cos(points[:, 1] / 40)
    return rng.permutation(points)


def towns(rng: Generator, rows: int) -> Array:
    """Towns of Zipf-like sizes with heavy-tailed outskirts, and a twentieth of the points spread evenly."""
    side, count, urban = 1000.0 * np.sqrt(rows / 2e6), max(1, rows // 2_000), rows * 95 // 100
    shares = np.arange(1, count + 1) ** -0.9
    shares /= shares.sum()
    town = rng.choice(count, urban, p=shares)
    widths = 0.04 * (urban * shares) ** 0.4
    points = rng.uniform(0, side, (count, 2))[town] + rng.standard_t(4, (urban, 2)) * widths[town, None]
    return rng.permutation(np.vstack([points, rng.uniform(0, side, (rows - urban, 2))]))
