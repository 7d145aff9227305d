"""One-sided contexts, and the searches that use them, under settings that a process can only start with."""

from pathlib import Path

import h5py
import pytest

pytestmark = pytest.mark.long

OPENSHMEM = {"JUML_TEST_OPENSHMEM": 1, "UCX_TLS": "self,sm"}
WITHOUT_WINDOWS = {"OMPI_MCA_osc": "^sm,rdma,pt2pt,ucx"}
WITHOUT_PROGRESS = {"OMPI_MCA_osc": "pt2pt"}  # an operation waits until its target calls MPI

IRIS = Path(__file__).resolve().parents[2] / "data/iris.csv"
SEARCH = "search", "tree", IRIS, "--labels", "species", "--grid", "max_depth=1..6", "--json"
BYTES_IN_OUTCOME = 384

SETTINGS = {
    "multiple": {"JUML_TEST_THREAD_LEVEL": "multiple"},
    "funneled": {"JUML_TEST_THREAD_LEVEL": "funneled"},
    "messages": WITHOUT_PROGRESS,
    "openshmem": OPENSHMEM,
    "openshmem-multiple": {**OPENSHMEM, "JUML_TEST_THREAD_LEVEL": "multiple"},
}


@pytest.fixture
def run_tests(juml):
    program = juml.binary.parents[1] / "tests/test_comm_onesided"
    return lambda *names, **options: juml.run([*juml.launcher, "-n", 3, program, *names], **options)


def need_open_mpi_4(juml):
    if ") 4." not in juml.run([*juml.launcher, "--version"]).stdout.partition("\n")[0]:
        pytest.skip("these are settings of Open MPI 4")


@pytest.mark.parametrize("name", SETTINGS)
def test_the_c_tests_pass(juml, run_tests, name):
    if name == "messages":
        need_open_mpi_4(juml)
    if "openshmem" in name and not (juml.binary.parents[1] / "lib/juml/openshmem.so").exists():
        pytest.skip("built without OpenSHMEM")
    assert " 0 skipped on 3 ranks" in run_tests(env=SETTINGS[name]).stdout


def test_a_heap_without_windows_names_the_cause(juml, run_tests):
    need_open_mpi_4(juml)
    result = run_tests("what_is_put_is_counted", env=WITHOUT_WINDOWS, check=False)
    assert "gave JUML_ERROR_MPI" in result.stdout + result.stderr
    assert "no window could be made" in result.stdout + result.stderr


def test_one_of_many_teams_serves_a_counter_that_needs_it(juml, tmp_path):
    need_open_mpi_4(juml)
    saving = "--checkpoint", tmp_path / "search.ckpt", "--time-limit", 0
    assert juml(*SEARCH, *saving, ranks=8, env=WITHOUT_PROGRESS, check=False).returncode == 3
    with h5py.File(tmp_path / "search.ckpt") as checkpoint:
        assert checkpoint["states/outcomes"].nbytes == 7 * BYTES_IN_OUTCOME


def test_a_search_has_the_same_table_however_its_tasks_are_dealt(juml):
    need_open_mpi_4(juml)
    alone = juml(*SEARCH).json
    for ranks, settings in (3, WITHOUT_WINDOWS), (3, WITHOUT_PROGRESS), (8, WITHOUT_PROGRESS):
        result = juml(*SEARCH, ranks=ranks, env=settings)
        assert (result.stderr, result.json["teams"]) == ("", ranks)
        assert (result.json["results"], result.json["digest"]) == (alone["results"], alone["digest"])
