"""Back ends, devices and rank weights, from the command line."""

import os
from pathlib import Path

import numpy as np
import pytest
from cli_support import blobs, read, refused, write

KMEANS = ["fit", "kmeans", "rows.h5:x", "-k", 4, "--json"]


@pytest.fixture(scope="session")
def devices(juml):
    return juml("info", "--backends", "--json").json["devices"]


@pytest.fixture(scope="session")
def opencl(devices):
    usable = [device for device in devices if device["backend"] == "opencl" and not device["problem"]]
    if not usable and "opencl" not in os.environ.get("JUML_TEST_BACKENDS", ""):
        pytest.skip("there is no OpenCL device")
    return usable[0]


@pytest.fixture
def digest(juml):
    """Of k-means on the CPU, whose labels are in cpu.h5."""
    samples, classes = blobs(3, rows=2500)
    write("rows.h5", x=samples.astype(np.float32), y=classes)
    return juml(*KMEANS, "--output", "cpu.h5").json["digest"]


def test_info_lists_every_back_end(juml, devices, opencl):
    assert {device["backend"] for device in devices} == {"cpu", "opencl", "cuda"}
    assert all(device["name"] or device["problem"] for device in devices)
    assert opencl["memory"] > 0
    summary = juml("info", "--backends", ranks=2).stdout
    assert len(summary.splitlines()) == len(devices)
    assert opencl["name"] in summary
    refused(juml, "info", "--backends", "data/iris.csv", says="takes no DATA", status=2)


def test_an_absent_back_end_is_an_error_that_lists_the_others(juml, opencl):
    words = ["info", "data/iris.csv", "--backend"]
    says = ["the cuda back end is not available (cuda: ", "available: cpu, opencl on "]
    refused(juml, *words, "cpu,cuda", ranks=2, env={"CUDA_VISIBLE_DEVICES": ""}, says=says)
    refused(
        juml, *words, "opencl", env={"JUML_DEVICE": "abacus"}, says=["JUML_DEVICE=abacus", opencl["name"]]
    )
    refused(juml, *words, "opencl", env={"JUML_MODULE_PATH": "."}, says="no opencl.so in JUML_MODULE_PATH")


def test_gpu_never_means_a_processor(juml, devices, opencl):
    if any(device["gpu"] and not device["problem"] for device in devices):
        assert juml("info", "data/iris.csv", "--backend", "gpu", "--json").json["backend"] != "cpu"
    else:
        refused(juml, "info", "data/iris.csv", "--backend", "gpu", says=f"{opencl['name']} (not a GPU)")


@pytest.mark.usefixtures("opencl")
def test_a_module_of_another_version_is_refused(juml):
    module = (juml.binary.parents[1] / "lib/juml/opencl.so").read_bytes()
    words = ["info", "data/iris.csv", "--backend", "opencl"]
    Path("opencl.so").write_bytes(module.replace(b" interface ", b" interfaze "))
    refused(juml, *words, env={"JUML_MODULE_PATH": "."}, says="another version made")
    Path("opencl.so").write_text("not a module")
    refused(juml, *words, env={"JUML_MODULE_PATH": "."}, says="its module does not load")


@pytest.mark.usefixtures("opencl")
def test_mixed_back_ends_with_weights_give_the_bytes_of_the_cpu(juml, digest):
    flags = ["--backend", "cpu,opencl,opencl", "--rank-weights", "1,0,3", "--output", "mixed.h5"]
    report = juml(*KMEANS, *flags, ranks=3).json
    assert (report["digest"], report["backend"], report["shares"]) == (digest, "cpu,opencl", [0.25, 0, 0.75])
    assert np.array_equal(read("mixed.h5", "labels"), read("cpu.h5", "labels"))

    one = ["-n", 1, juml.binary, *KMEANS]
    report = juml.run([*juml.launcher, *one, ":", *one, "--backend", "opencl", "--rank-weights", 4]).json
    assert (report["digest"], report["backend"], report["shares"]) == (digest, "cpu,opencl", [0.2, 0.8])

    report = juml(*KMEANS, "--backend", "opencl,cpu", "--rank-weights", "auto", ranks=2).json
    assert report["digest"] == digest
    assert sum(report["shares"]) == pytest.approx(1)


@pytest.mark.usefixtures("opencl")
def test_data_larger_than_the_device_gives_the_same_bytes(juml, digest):
    small = {"JUML_DEVICE_MEMORY": "24K"}
    assert juml(*KMEANS, "--backend", "opencl", env=small).json["digest"] == digest
    gnb = ["fit", "gnb", "rows.h5:x", "--labels", "rows.h5:y", "--scale", "standard", "--json"]
    assert juml(*gnb, "--backend", "opencl", env=small).json["digest"] == juml(*gnb).json["digest"]
    words = [*KMEANS, "--backend", "opencl"]
    refused(juml, *words, ranks=2, env={"JUML_DEVICE_MEMORY": "100"}, says="a higher JUML_DEVICE_MEMORY")
    refused(juml, *words, env={"JUML_DEVICE_MEMORY": "lots"}, says="not a size", status=2)


@pytest.mark.usefixtures("opencl")
def test_the_kernels_are_compiled_once_and_again_if_the_cache_is_damaged(juml, digest):
    def run(cache, **options):
        assert (
            juml(*KMEANS, "--backend", "opencl", env={"JUML_CACHE": cache}, **options).json["digest"]
            == digest
        )

    run("cache", ranks=3)
    (entry,) = [path for path in Path("cache").iterdir() if path.suffix != ".lock"]
    made = entry.stat().st_ino
    run("cache")
    assert entry.stat().st_ino == made
    damaged = entry.read_bytes()[:-100] + b"x" * 100
    entry.write_bytes(damaged)
    run("cache")
    assert entry.read_bytes() != damaged
    run("rows.h5/cache")


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--rank-weights", "1,2"], "2 values for 1 rank;"),
        (["--rank-weights", "0"], "every rank has the weight 0"),
        (["--rank-weights", "1,-1"], "not '-1'"),
        (["--rank-weights", "1,"], "not ''"),
        (["--backend", "cpu,opncl"], "did you mean 'opencl'"),
    ],
)
def test_bad_lists_are_usage_errors(juml, flags, says):
    refused(juml, "info", "data/iris.csv", *flags, says=says, status=2)
