"""juml doctor finds what Open MPI's sources say, and follows the settings that change it."""

import os
import re
from pathlib import Path

import pytest
from cli_support import refused

HEADER = 128  # a message's own header, which counts against the limit, is smaller
NEED_TWO = ["async_progress", "collective_sync", "any_source_fairness", "passive_rma", "reorder"]


def doctor(juml, *probes, **options):
    return juml("doctor", *(f"--probe={name}" for name in probes), "--json", **options).json


def values(report):
    return {name: probe["value"] for name, probe in report["probes"].items()}


def need_open_mpi_4(report):
    if not report["mpi"]["library"].startswith("Open MPI v4."):
        pytest.skip("the expected answers are those of Open MPI 4")


def test_three_ranks_find_the_defaults(juml):
    report = doctor(juml, ranks=3, threads=1)
    probes, found = report["probes"], values(report)
    assert [name for name, value in found.items() if value is None] == ["large_count"]
    assert all(probe["meaning"].endswith(".") for probe in probes.values())
    assert os.listdir() == ["data"]
    manual = (Path("data").resolve().parent / "docs/reference/doctor.md").read_text()
    assert all(f"| `{name}` |" in manual for name in probes)
    assert found["parallel_io"] is probes["parallel_io"]["mpi_io"] is probes["tag_bound"]["arrives"] is True
    assert 0 < found["wtime"] < 1e-3
    assert 0 <= 2**20 - found["bsend"] <= probes["bsend"]["declared_overhead"]
    assert probes["oversubscription"]["threads_per_core"] == 3 / probes["oversubscription"]["cores_per_host"]

    need_open_mpi_4(report)
    assert 4096 - HEADER <= found["eager_limit"] <= 4096
    assert 1024 - HEADER <= probes["eager_limit"]["to_itself"] <= 1024
    expected = {
        "async_progress": False,
        "collective_sync": False,
        "reduction_order": "by length",
        "any_source_fairness": "round robin",
        "cancel": "receives",
        "tag_bound": 2**31 - 1,
        "thread_level": "serialized",
        "passive_rma": True,
        "reorder": False,
        "binding": "none",
    }
    assert {name: found[name] for name in expected} == expected
    assert probes["reduction_order"]["changes_at"] == 4096
    assert probes["bsend"]["detach_waits"] is True
    assert probes["thread_level"]["highest"] == "multiple"


def test_the_probes_follow_changed_settings(juml):
    settings = {
        "btl_vader_eager_limit": 20000,
        "btl_self_eager_limit": 3000,
        "coll_sync_barrier_before": 1,
        "coll_tuned_use_dynamic_rules": 1,
        "coll_tuned_allreduce_algorithm": 3,  # recursive doubling, at every length
    }
    env = {f"OMPI_MCA_{name}": value for name, value in settings.items()} | {"JUML_THREAD_LEVEL": "multiple"}
    report = doctor(
        juml, "eager_limit", "collective_sync", "reduction_order", "thread_level", ranks=3, env=env
    )
    need_open_mpi_4(report)
    found = values(report)
    assert 20000 - HEADER <= found.pop("eager_limit") <= 20000
    assert 3000 - HEADER <= report["probes"]["eager_limit"]["to_itself"] <= 3000
    assert found.pop("reduction_order") in ("serial", "fixed")
    assert found == {"collective_sync": True, "thread_level": "multiple"}


@pytest.mark.parametrize(("second", "binding"), [(0, "shared"), (1, "exclusive")])
def test_binding_is_seen(juml, second, binding):
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        pytest.skip("needs two cores")
    command = [juml.binary, "doctor", "--probe", "binding", "--probe", "oversubscription", "--json"]
    one, other = (["-n", 1, "taskset", "-c", cores[index], *command] for index in (0, second))
    report = juml.run([*juml.launcher, *one, ":", *other], env={"OMP_NUM_THREADS": None}).json
    assert values(report) == {"binding": binding, "oversubscription": binding == "shared"}


def test_one_rank_says_what_needs_more(juml):
    text = juml("doctor").stdout
    answers = dict(re.findall(r"^(\w+) {2,}(.*)", text, re.M))
    assert {name for name, answer in answers.items() if answer == "unknown"} == {*NEED_TWO, "large_count"}
    assert re.fullmatch(r"\d+ bytes", answers["eager_limit"])
    assert text.endswith("under mpirun -n 4.\n")
    assert max(map(len, text.splitlines())) <= 100


def test_a_folder_without_room_for_files_is_a_finding(juml):
    probe = doctor(juml, "parallel_io", cwd="/proc")["probes"]["parallel_io"]
    assert probe["value"] is None
    assert "No file can be made" in probe["meaning"]


def test_mistakes_are_named(juml):
    refused(juml, "doctor", "--probe", "eager_limt", says=["eager_limt", "eager_limit"], status=2)
    refused(juml, "doctor", says="JUML_THREAD_LEVEL", status=2, env={"JUML_THREAD_LEVEL": "many"})


@pytest.mark.long
def test_a_large_count_arrives(juml):
    probe = doctor(juml, "large_count", ranks=2)["probes"]["large_count"]
    assert probe["value"] is True
    assert probe["sent"] > 2**31
