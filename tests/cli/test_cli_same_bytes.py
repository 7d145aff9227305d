"""Models and outputs do not depend on the number of ranks or threads."""

from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, write
from sklearn.datasets import load_wine

FITS = {
    "wine": ["kmeans", "wine.csv", "-k", 6, "--seed", 3],
    "weighted": ["kmeans", "in.h5:x", "-k", 9, "--weights", "w", "--scale", "standard", "--where", "y!=1"],
    "gnb": ["gnb", "in.h5:x", "--labels", "y", "--weights", "w"],
}


@pytest.mark.parametrize(("fit", "output"), [("wine", "out.csv"), ("weighted", "out.h5"), ("gnb", "out.h5")])
def test_same_bytes(juml, fit, output):
    x, y = blobs(4, rows=30_000)
    write("in.h5", x=x.astype("f4"), y=y, w=np.random.default_rng(4).uniform(0, 2, len(x)))
    np.savetxt("wine.csv", load_wine().data, delimiter=",", fmt="%g")
    outcomes = []
    for ranks in (1, 2, 3, 7):
        for threads in (1, 2):
            files = [Path(f"{ranks}-{threads}-{name}") for name in ("model.h5", output)]
            flags = ["--model", files[0], "--output", files[1], "--json"]
            report = juml("fit", *FITS[fit], *flags, ranks=ranks, threads=threads).json
            assert (report["ranks"], report["threads"]) == (ranks, threads)
            outcomes.append((report["digest"], report["model"], [file.read_bytes() for file in files]))
    assert all(outcome == outcomes[0] for outcome in outcomes)
