"""Stopping a fit, killing it, and going on."""

import os
import random
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
from cli_support import refused, write

ROOT = Path(__file__).resolve().parents[2]
FIT = [
    "fit",
    "kmeans",
    "in.h5",
    "-k",
    9,
    "--n-init",
    3,
    "--tol",
    0,
    "--min-changed",
    0.002,
    "--scale",
    "minmax",
]
SAVING = ["--checkpoint", "fit.ckpt"]
OUTPUTS = ["--model", "m.juml", "--output", "out.h5"]


@pytest.fixture(autouse=True)
def samples(scratch_folder):
    values = np.random.default_rng(0).normal(size=(3000, 3))
    write("in.h5", x=values)
    return values


def wait_until(condition, process):
    deadline = time.monotonic() + 60
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.0005)


def children_of(parent):
    tasks = Path(f"/proc/{parent}/task").iterdir()
    return [int(pid) for task in tasks for pid in (task / "children").read_text().split()]


def ranks_of(launcher):
    """MPICH puts a proxy between the launcher and its ranks."""
    return [rank for child in children_of(launcher.pid) for rank in children_of(child) or [child]]


def written_at(name):
    return os.stat(name).st_mtime_ns if os.path.exists(name) else None


def watch_for(moment):
    """A test of whether the next run has got that far."""
    before, drafts = written_at("fit.ckpt"), set(Path().glob("*.part"))
    return {
        "step": lambda: written_at("fit.ckpt") != before,
        "draft": lambda: written_at("fit.ckpt") != before and set(Path().glob("*.part")) - drafts,
        "output": lambda: written_at("fit.ckpt") != before and any(Path().glob("out.h5*")),
        "model": lambda: os.path.exists("out.h5"),
    }[moment]


@pytest.mark.long
def test_a_fit_that_is_killed_at_random_ends_with_the_same_bytes(juml):
    digest = juml(*FIT, "--model", "whole.juml", "--output", "whole.h5", "--json").json["digest"]
    chance, kills = random.Random(1), 0
    for moment in ["step", "step", "draft", "step", "output", "model"]:
        reached = watch_for(moment)
        with juml.start(
            *FIT, *SAVING, "--checkpoint-every", 0, *OUTPUTS, ranks=chance.choice([2, 3, 4])
        ) as job:
            wait_until(reached, job)
            time.sleep(chance.uniform(0, 0.004) if moment == "step" else 0)
            with suppress(IndexError, OSError):  # it may have been quicker
                os.kill(chance.choice(ranks_of(job)), signal.SIGKILL)
            kills += job.wait(timeout=60) != 0
        for name, whole in ("m.juml", "whole.juml"), ("out.h5", "whole.h5"):
            assert not os.path.exists(name) or Path(name).read_bytes() == Path(whole).read_bytes()
        if not os.path.exists("fit.ckpt"):
            break
        shutil.copy("fit.ckpt", "copy.ckpt")
        assert juml(*FIT, "--checkpoint", "copy.ckpt", "--json").json["digest"] == digest
    assert kills >= 3
    if os.path.exists("fit.ckpt"):
        juml(*FIT, *SAVING, *OUTPUTS)
    assert Path("m.juml").read_bytes() == Path("whole.juml").read_bytes()
    assert not os.path.exists("fit.ckpt")


@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGTERM, 1), (signal.SIGUSR1, 3)])
def test_a_signal_to_one_rank_saves_and_exits_with_3(juml, number, ranks):
    with juml.start(
        *FIT[:5], "--n-init", 10**6, *SAVING, "--checkpoint-every", 0.05, *OUTPUTS, ranks=ranks
    ) as job:
        wait_until(lambda: os.path.exists("fit.ckpt"), job)
        os.kill(ranks_of(job)[-1] if ranks > 1 else job.pid, number)
        message = job.communicate(timeout=60)[1]
    with h5py.File("fit.ckpt") as file:
        assert f"stopped: the fit is saved in fit.ckpt after step {file.attrs['step']}" in message
    assert (job.returncode, sorted(os.listdir())) == (3, ["data", "fit.ckpt", "in.h5"])


def test_a_checkpoint_of_something_else_is_refused(juml, samples):
    stopped = juml(*FIT, *SAVING, "--time-limit", 0, "--json", check=False)
    assert (stopped.returncode, stopped.json["stopped"]) == (3, True)
    refused(juml, *FIT, *SAVING, "--seed", 5, says="random_state was 0 and is now 5")
    write("weights.h5", w=np.arange(3000))
    refused(juml, *FIT, *SAVING, "--weights", "weights.h5", says="from other data")
    samples[2999, 2] += 1e-9
    write("in.h5", x=samples)
    refused(juml, *FIT, *SAVING, says="from other data", ranks=2)
    refused(juml, *FIT, "--checkpoint", "in.h5", says="is no checkpoint")
    refused(juml, *FIT, "--checkpoint", "m.juml", "--model", "m.juml", says="would both write", status=2)
    refused(juml, *FIT, "--time-limit", 5, says="needs --checkpoint", status=2)
    refused(juml, "fit", "dbscan", "in.h5", *SAVING, says="no checkpoints", status=2)


def test_damage_and_later_versions_are_refused(juml):
    juml(*FIT, *SAVING, "--time-limit", 0, check=False)
    with h5py.File("fit.ckpt", "r+") as file:
        file["kept/centres"][3] ^= 1
    refused(juml, *FIT, *SAVING, says="do not match its checksum")
    with h5py.File("fit.ckpt", "r+") as file:
        file.attrs["format_version"] = 2
    refused(juml, *FIT, *SAVING, says="use a newer juml")


def test_the_slurm_script_requeues_until_the_fit_is_done(juml):
    """Stand-ins for Slurm's commands: srun gives the job no time, and scontrol notes what it was asked."""
    os.mkdir("bin")
    Path("bin/srun").write_text('#!/bin/sh\nexec "$@" --max-iter 3 --time-limit 0\n')
    Path("bin/scontrol").write_text('#!/bin/sh\necho "$@" >>asked\n')
    for name in os.listdir("bin"):
        os.chmod(f"bin/{name}", 0o755)
    env = {"PATH": f"{Path('bin').resolve()}:{juml.binary.parent}:{os.environ['PATH']}", "SLURM_JOB_ID": 7}
    for _ in range(3):
        assert not os.path.exists("m.juml")
        juml.run(["sh", ROOT / "examples/requeue.sbatch", "kmeans", "in.h5", "--model", "m.juml"], env=env)
    assert Path("asked").read_text() == "requeue 7\n" * 2
    assert juml("info", "m.juml", "--json").json["model"]["n_iter"] == 3


def test_a_finished_checkpoint_replaces_only_what_its_run_named(juml, full_at):
    fit = [*FIT[:5], *SAVING, "--summary", "clusters.nc"]  # netCDF asks for a megabyte
    assert (
        "out.h5:labels was written"
        in juml(*fit, "--output", "out.h5", check=False, preexec_fn=full_at(1 << 19)).stderr
    )
    Path("mine.csv").write_text("1\n")
    with h5py.File("out.h5", "r+") as file:
        file["mine"] = [1]
    for mine in "mine.csv", "out.h5:mine":
        refused(juml, *fit, "--output", mine, says="add --force")
    juml(*fit, "--output", "./out.h5")
    assert not any(Path().glob("fit.ckpt*"))
