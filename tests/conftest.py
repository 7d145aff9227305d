"""Fixtures for the tests that drive the command line."""

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("JUML", ROOT / "build/bin/juml")).resolve()
os.environ["JUML_LIBRARY"] = str(BINARY.parents[1] / "lib/libjuml.so.0")

# Launchers that start together would race to make and remove one folder, so each worker has its own.
LAUNCHERS_FOLDER = tempfile.TemporaryDirectory(prefix="juml-")

# Many ranks on the few cores of one host, also as root, for Open MPI 4. The caller's own settings win.
MPI_SETTINGS = {
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_orte_tmpdir_base": LAUNCHERS_FOLDER.name,
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "HWLOC_COMPONENTS": "-opencl,-gl,-pci,-linuxio",
    "HWLOC_PLUGINS_PATH": "/dev/null",
    # A non-zero exit would otherwise add the launcher's banner and two seconds.
    "OMPI_MCA_orte_execute_quiet": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
if "OMPI_MCA_btl" not in os.environ:  # else CTest has chosen for the MPI at hand; Open MPI 5 fails with this
    MPI_SETTINGS["OMPI_MCA_oob_tcp_if_include"] = "lo"

LAUNCHER = os.environ.get("JUML_MPIEXEC", "mpirun")
# For an MPI whose waiting ranks spin, and which therefore crawls with more ranks than cores.
MOST_RANKS = int(os.environ.get("JUML_TEST_MOST_RANKS", "1000"))
# No setting keeps Open MPI from adding these to what a failed job says: version 5's banner, and now and then
# a warning from libevent about the socket of a rank that has ended.
LAUNCHER_NOISE = re.compile(
    r"^-+\nprterun detected that one or more processes exited .*?^-+\n"
    r"|\[warn\] Epoll [^\n]*: Bad file descriptor\n",
    re.M | re.S,
)


@dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str

    @property
    def json(self):
        """The object that --json printed."""
        return json.loads(self.stdout, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


class Juml:
    """Runs the command: juml("info", path, "--json", ranks=3)."""

    def __init__(self):
        self.binary = BINARY
        self.launcher = shlex.split(LAUNCHER)
        self.most_ranks = MOST_RANKS

    def command(self, arguments, ranks, threads):
        """One rank runs without the launcher."""
        launch = [*self.launcher, "-n", ranks] if ranks > 1 else []
        return [*launch, self.binary, *arguments, *(["--threads", threads] if threads else [])]

    def __call__(self, *arguments, ranks=1, threads=None, **options):
        """The options are those of run()."""
        return self.run(self.command(arguments, ranks, threads), **options)

    def start(self, *arguments, ranks=1):
        """For a with statement, which gives the running process."""
        return running(self.command(arguments, ranks, None))

    def running(self, command, **options):
        """The same for any command. The options are those of running()."""
        return running(command, **options)

    def run(self, command, *, check=True, timeout=120, **options):
        """Runs any command. The options are those of running()."""
        command = [str(word) for word in command]
        with running(command, **options) as process:
            stdout, stderr = process.communicate(timeout=timeout)
        if check:
            assert process.returncode == 0, f"{shlex.join(command)}: exit {process.returncode}\n{stderr}"
        return Result(process.returncode, stdout, stderr and LAUNCHER_NOISE.sub("", stderr))


def skip_if_too_many_ranks(command):
    counts = re.findall(rf"(?:{re.escape(LAUNCHER)}| :) -n (\d+)", " ".join(map(str, command)))
    if sum(map(int, counts)) > MOST_RANKS:
        pytest.skip("needs more than JUML_TEST_MOST_RANKS")


@contextmanager
def running(command, env=None, **popen_options):
    """Starts a command in the test environment. `env` adds variables, and None removes one."""
    skip_if_too_many_ranks(command)
    # Importing netCDF4 points HDF5 at the filters that it brings along.
    variables = {**MPI_SETTINGS, **os.environ, "HDF5_PLUGIN_PATH": None, **(env or {})}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [str(word) for word in command],
        env={name: str(value) for name, value in variables.items() if value is not None},
        encoding="utf-8",
        errors="surrogateescape",
        start_new_session=True,
        **{**streams, **popen_options},
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                stop(process)


def stop(process):
    """Asks first, so that a launcher can take its ranks with it."""
    os.killpg(process.pid, signal.SIGTERM)
    try:
        process.wait(timeout=5)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path_factory, monkeypatch):
    """Each test runs in a folder of its own, with the bundled data as data/."""
    folder = tmp_path_factory.mktemp("scratch")
    (folder / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(folder)


@pytest.fixture(scope="session")
def juml():
    return Juml()


@pytest.fixture(scope="session")
def real_data():
    """The folder of third-party files, which the repository does not hold."""
    folder = os.environ.get("JUML_TEST_DATA")
    if not folder:
        pytest.skip("JUML_TEST_DATA is not set")
    return Path(folder).resolve()
