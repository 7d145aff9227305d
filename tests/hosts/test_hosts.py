"""Jobs across three hosts that talk over TCP. tools/hosts.sh makes them of network namespaces."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.long

ROOT = Path(__file__).resolve().parents[2]
LAUNCHER = ROOT / "tools/hosts.sh"
UNABLE = 77

# The C tests that run here too, as build/tests/test_NAME.
PROGRAMS = ["comm_exchange", "comm_methods", "comm_onesided"]


@pytest.fixture(scope="module")
def across(juml):
    """Runs a command on five ranks, which lie as 2 + 2 + 1. The options are those of juml.run()."""
    trial = juml.run([LAUNCHER, "-n", 5, "hostname"], check=False)
    if trial.returncode == UNABLE:
        pytest.skip(trial.stderr.strip())
    names = trial.stdout.split()
    assert sorted(map(names.count, set(names))) == [1, 2, 2], trial.stderr
    return lambda *command, ranks=5, **options: juml.run([LAUNCHER, "-n", ranks, *command], **options)


@pytest.mark.parametrize(
    "estimator",
    [["kmeans", "-k", 6], ["dbscan", "--eps", 30], ["tree", "--labels", "cover"]],
    ids=lambda e: e[0],
)
def test_a_fit_has_the_digest_of_one_rank(juml, across, estimator):
    fit = ["fit", *estimator, ROOT / "data/landsat-test.csv.gz", "--json"]
    report = across(juml.binary, *fit).json
    assert (report["ranks"], report["digest"]) == (5, juml(*fit).json["digest"])


def test_the_doctor_tells_the_network_from_shared_memory(juml, across, tmp_path):
    probes = across(
        juml.binary, "doctor", "--json", cwd=tmp_path, env={"OMPI_MCA_btl_tcp_eager_limit": 30000}
    ).json["probes"]
    assert 30000 - 128 <= probes["eager_limit"]["between_hosts"] <= 30000
    assert 4096 - 128 <= probes["eager_limit"]["within_host"] == probes["eager_limit"]["value"] <= 4096
    assert (probes["oversubscription"]["hosts"], probes["oversubscription"]["ranks_per_host"]) == (3, 2)
    # Over TCP, nothing moves unless both ends call MPI.
    assert probes["async_progress"]["isend"] is False
    assert probes["passive_rma"]["value"] is False
    assert probes["parallel_io"]["value"] is True


def test_the_doctor_finds_a_folder_that_the_hosts_do_not_share(juml, across, tmp_path):
    in_own_folder = ["sh", "-c", 'mkdir -p "$(hostname)" && cd "$(hostname)" && exec "$@"', "sh"]
    doctor = [juml.binary, "doctor", "--probe", "parallel_io", "--json"]
    found = across(*in_own_folder, *doctor, cwd=tmp_path, ranks=3).json["probes"]["parallel_io"]
    assert (found["value"], found["shared"]) == (False, False)
    assert not list(tmp_path.glob("*/.juml*"))


def test_the_tuner_finds_the_hosts_and_a_fit_follows_its_profile(juml, across, tmp_path):
    profile = tmp_path / "profile.json"
    report = across(
        juml.binary, "tune", "--time-limit", 1, "--largest", "16K", "--output", profile, "--json"
    ).json
    assert report["hosts"] == 3
    hockney = report["links"]["network"]["hockney"]
    assert hockney["latency"] + hockney["per_byte"] > 0  # noise may leave either at 0
    fit = ["fit", "kmeans", "-k", 6, ROOT / "data/landsat-test.csv.gz", "--json"]
    assert across(juml.binary, *fit, "--tuning", profile).json["digest"] == juml(*fit).json["digest"]


def test_dbscan_finds_its_hosts_in_a_topology(juml, across):
    fit = ["fit", "dbscan", ROOT / "data/iris.csv", "--eps", 0.5, "--json"]
    named = ["sh", "-c", 'host=$(hostname) && exec "$@" --hosts "${host%-*}-[$0]"']
    mapped = [juml.binary, *fit, "--topology", "mesh:3"]
    assert across(*named, "3,1,2", *mapped).json["digest"] == juml(*fit).json["digest"]
    assert (
        "-3, but the topology has no host of that name" in across(*named, "1,2", *mapped, check=False).stderr
    )


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_c_tests_pass(juml, across, program):
    path = juml.binary.parents[1] / f"tests/test_{program}"
    assert "skipped on 5 ranks" in across(path, env={"JUML_TEST_BACKENDS": "cpu"}).stdout


@pytest.mark.usefixtures("across")
def test_the_hosts_end_with_a_launcher_that_is_killed(juml):
    with juml.running([LAUNCHER, "-n", 3, "sh", "-c", "hostname && exec sleep 600"]) as launcher:
        names = {launcher.stdout.readline().strip() for _ in range(3)}
        assert len(names) == 3
        assert not names & {path.name for path in Path("/run/netns").glob("*")}
        launcher.kill()
        launcher.communicate(timeout=30)  # the pipes close only when mpirun has gone too
