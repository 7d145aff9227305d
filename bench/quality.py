"""Losses, computed alike for juml and each peer from the workload's file and an answer."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

SCORED_ROWS = 100_000
BLOCK_ROWS = 4096


def read(path: Path, name: str, rows: int | None = None) -> Array:
    with h5py.File(path) as file:
        return np.asarray(file[name][:rows])


def mean_inertia(data: Path, centres: Array) -> float:
    """The mean squared distance to the nearest centre."""
    samples, centres = read(data, "samples"), centres.astype(np.float64)
    total = 0.0
    for start in range(0, len(samples), BLOCK_ROWS):
        block = samples[start : start + BLOCK_ROWS].astype(np.float64)
        total += ((centres * centres).sum(1) - 2 * block @ centres.T).min(1).sum() + (block * block).sum()
    return total / len(samples)


def error_rate(data: Path, predicted: Array) -> float:
    """The share of the leading rows that are labelled wrongly."""
    return float(np.mean(predicted.ravel()[:SCORED_ROWS] != read(data, "labels", SCORED_ROWS)))


def new_error_rate(data: Path, predicted: Array) -> float:
    """The same on rows that the model has not seen."""
    return float(np.mean(predicted.ravel() != read(data, "new_labels")))


def unexplained_share(data: Path, components: Array) -> float:
    """Of the leading rows' variance, what the components leave out."""
    samples = read(data, "samples", SCORED_ROWS).astype(np.float64)
    samples -= samples.mean(0)
    return float(1 - np.square(samples @ components.T).sum() / np.square(samples).sum())


def census(labels: Array) -> Array:
    """The numbers of clusters and of noise points."""
    return np.array([len(np.unique(labels[labels >= 0])), np.count_nonzero(labels < 0)])


def census_error(data: Path, labels: Array) -> float:
    """By how many clusters and noise points the labels are off; NaN if the right numbers are unknown."""
    return float(np.abs(census(labels) - read(data, "census")).sum())


def misplaced_keys(data: Path, keys: Array) -> float:
    return float(np.count_nonzero(keys != np.sort(read(data, "samples"))))
