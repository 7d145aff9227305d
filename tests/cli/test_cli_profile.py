"""--profile and --traffic-out."""

import re
from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, refused, write
from scipy.io import mmread

NETWORK = "fit", "mlp", "in.h5:x", "--labels", "in.h5:y", "--max-iter", 2


@pytest.fixture(autouse=True)
def samples(scratch_folder):
    x, y = blobs(0, rows=3000)
    write("in.h5", x=x, y=y)


def monitored(ranks):
    """The bytes that Open MPI saw go from each rank to each, within its collectives too."""
    seen = np.zeros((ranks, ranks), int)
    for path in Path().glob("seen.*.prof"):
        for sender, receiver, size in re.findall(
            r"^[EI]\t(\d+)\t(\d+)\t(\d+)", path.read_text(), re.MULTILINE
        ):
            seen[int(sender), int(receiver)] += int(size)
    return seen


@pytest.mark.usefixtures("open_mpi")
def test_the_counts_are_those_that_open_mpi_sees(juml):
    settings = {"enable": 2, "enable_output": 3, "filename": "seen"}
    watched = {"OMPI_MCA_pml": "ob1,monitoring"} | {
        f"OMPI_MCA_pml_monitoring_{k}": v for k, v in settings.items()
    }
    write("keys.h5", keys=np.roll(np.arange(300_000.0), -100_000))  # each rank has the next one's
    job = "sort", "keys.h5", "--output", "sorted.npy", "--profile", "--traffic-out", "sent.mtx", "--json"
    profile = juml(*job, ranks=3, env=watched).json["profile"]
    sent = mmread("sent.mtx").toarray()
    assert (sent >= 800_000).tolist() == np.roll(np.eye(3), 1, axis=1).tolist()
    np.testing.assert_allclose(sent, monitored(3), atol=30_000)
    assert (
        profile["bytes"]["total"] == sent.sum() == sum(phase["bytes"]["total"] for phase in profile["phases"])
    )


def test_the_profile_finds_the_rank_with_most_to_do(juml):
    uneven = "--hidden-layer-sizes", "200,30", "--shards", 4, "--rank-weights", "1,3"
    report = juml(*NETWORK, *uneven, "--profile", "--json", ranks=2).json
    phases = {phase["name"]: phase for phase in report["profile"]["phases"]}
    assert list(phases) == ["read", "check and scale", "deal rows", "train", "compute", "other"]
    sent = phases["train"]["bytes"]
    assert (sent["least_rank"], sent["most_rank"]) == (0, 1)
    assert sent["least"] + sent["most"] == sent["total"] > 0.9 * report["profile"]["bytes"]["total"]
    for phase in phases.values():
        assert phase["seconds"]["least"] <= phase["seconds"]["mean"] <= phase["seconds"]["most"]
        assert 0 < phase["waiting"]["mean"] < phase["seconds"]["mean"]
    assert (
        phases["read"]["seconds"]["least"] <= report["seconds"]["read"] <= phases["read"]["seconds"]["most"]
    )


def test_any_command_shows_its_profile_and_saves_its_matrix_as_data(juml):
    shown = juml("info", "in.h5:x", "--profile", "--traffic-out", "in.h5:sent", ranks=2).stdout
    matrix = read("in.h5", "sent")
    assert (matrix > 0).tolist() == [[False, True], [True, False]]
    assert shown.splitlines()[-1].split()[:1] == ["all"]
    assert int(shown.splitlines()[-1].split()[-2]) == matrix.sum()
    juml("info", "in.h5:x", "--traffic-out", "alone.MTX")
    assert Path("alone.MTX").read_text().splitlines()[-1] == "1 1 0"


def test_the_matrix_is_checked_before_the_job(juml):
    Path("old.mtx").touch()
    fit = *NETWORK, "--model", "model.h5", "--traffic-out"
    refused(juml, *fit, "old.mtx", says="add --force")
    refused(juml, *fit, "nowhere/new.csv", says="nowhere")
    refused(juml, *fit, "new.tif", says="new.tif")
    refused(juml, *fit, "model.h5", says="--traffic-out", status=2)
    refused(juml, *fit, "in.h5:x", "--force", says="would change an input", status=2)
