#!/usr/bin/env python3
"""Writes this folder's tables again. Needs scikit-learn, and R with mlbench (Debian: r-cran-mlbench)."""

import csv
import gzip
import subprocess
from pathlib import Path

from sklearn.datasets import load_iris

FOLDER = Path(__file__).parent
TRAINING_ROWS = 4435


def write_iris() -> None:
    iris = load_iris()
    with (FOLDER / "iris.csv").open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["sepal_length", "sepal_width", "petal_length", "petal_width", "species"])
        for flower, species in zip(iris.data.tolist(), iris.target, strict=True):
            table.writerow([*flower, iris.target_names[species]])


def write_landsat() -> None:
    script = """data(Satellite, package = "mlbench")
                write.table(Satellite, sep = ",", quote = FALSE, row.names = FALSE, col.names = FALSE)"""
    rows = subprocess.check_output(["Rscript", "-e", script], text=True).splitlines()
    columns = [f"pixel{pixel}_band{band}" for pixel in range(1, 10) for band in range(1, 5)]
    header = ",".join([*columns, "cover"])
    for name, part in ("train", rows[:TRAINING_ROWS]), ("test", rows[TRAINING_ROWS:]):
        text = "\n".join([header, *part, ""])
        (FOLDER / f"landsat-{name}.csv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    write_iris()
    write_landsat()
