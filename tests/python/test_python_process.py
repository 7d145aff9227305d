"""juml among the other things in a process: ranks, threads, signals, terminals and libraries."""

import io
import itertools
import multiprocessing
import os
import pty
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import juml

X = np.random.default_rng(0).normal(size=(2000, 20))
ENDLESS = {"max_iter": 10**8, "n_iter_no_change": 10**8}


def test_the_scenarios_on_three_ranks(python):
    assert python(Path(__file__).with_name("on_ranks.py"), ranks=3).stdout.count("passed") == 3


def test_the_papers_listing(python):
    program = """
        import juml
        from mpi4py import MPI
        gnb = juml.GaussianNaiveBayes(juml.Backend.CPU, MPI.COMM_SELF)
        print(gnb.fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[2], [7]]))
    """
    assert python(program).stdout == "[0 1]\n"


def test_neither_mpi4py_nor_scikit_learn_is_needed(python):
    program = """
        import sys
        sys.modules.update(mpi4py=None, sklearn=None, pandas=None)
        import juml
        print(juml.StandardScaler().fit([[juml.rank()]]).mean_, juml.ranks())
    """
    assert python(program, ranks=2).stdout.count("[0.5]") == 2


def test_an_exception_outside_juml_ends_the_job(python):
    program = "import juml; 1 / juml.rank(); juml.StandardScaler().fit([[1]])"
    result = python(program, ranks=2, check=False, timeout=60)
    assert result.returncode != 0
    assert "ZeroDivisionError" in result.stderr


@pytest.mark.parametrize("start", ["import juml", "import juml, mpi4py.MPI"])
def test_a_call_that_other_ranks_never_make_is_an_error(python, start):
    program = f"{start}; model = juml.StandardScaler().fit([[1]]); juml.rank() == 0 and model.save('m.h5')"
    result = python(program, ranks=2, check=False, timeout=60)
    assert result.returncode != 0
    assert "StandardScaler.save on rank 0, but exit on rank 1" in result.stderr


def test_a_ranks_worker_is_alone(python):
    program = """
        import juml, multiprocessing
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(juml.ranks(), pool.apply(juml.StandardScaler(comm="self").fit, [[[1], [3]]]).mean_)
            try:
                pool.apply(juml.StandardScaler().fit, [[[1]]])
            except juml.MPIError as error:
                print(error)
    """
    output = python(program, ranks=2).stdout
    assert output.count("[2.]") == output.count("use n_jobs=1") == 2


def test_an_mpi4py_on_another_mpi_is_refused(monkeypatch):
    class OtherMPI:
        Get_library_version = staticmethod(lambda: "Another MPI Version:\t4.0.2\nRelease date: none")
        Is_initialized = staticmethod(lambda: True)

    monkeypatch.setitem(sys.modules, "mpi4py.MPI", OtherMPI)
    with pytest.raises(
        juml.MPIError, match=r"mpi4py uses Another MPI Version: 4\.0\.2, but juml was built with .*MPI"
    ):
        juml.KMeans().fit(X)


@pytest.mark.parametrize("order", ["juml h5py netCDF4 rasterio", "rasterio netCDF4 h5py juml"])
def test_other_libraries_wheels_share_the_process(python, order):
    program = """
        import importlib, sys
        import numpy as np

        values = np.arange(12, dtype="float32").reshape(1, 3, 4)
        for name in sys.argv[1:]:
            module = globals()[name] = importlib.import_module(name)
            if name == "juml":  # which loads its own HDF5, netCDF and GDAL now
                np.save("first.npy", values)
                for ending in ("h5", "nc", "tif"):
                    module.Dataset("first.npy", feature_axis=0).save(f"first.{ending}")
        with h5py.File("a.h5", "w") as file:
            file["x"] = values
        with netCDF4.Dataset("a.nc", "w") as file:
            axes = [file.createDimension(name, size) for name, size in zip("yx", (3, 4))]
            file.createVariable("v", "f4", axes, zlib=True)[:] = values[0]
        with rasterio.open("a.tif", "w", width=4, height=3, count=1, dtype="float32") as file:
            file.write(values)
        for ending in ("h5", "nc", "tif"):
            juml.Dataset(f"a.{ending}").save(f"b.{ending}", "v" if ending != "tif" else None)
        copies = h5py.File("b.h5")["v"], netCDF4.Dataset("b.nc")["v"], rasterio.open("b.tif").read()
        for found in copies:
            print(found[:].ravel().tolist() == list(range(12)))
    """
    assert python(program, *order.split()).stdout == "True\n" * 3


@pytest.mark.parametrize(
    "estimator",
    [
        juml.MLPRegressor(**ENDLESS),
        juml.RandomForestRegressor(10**6, max_depth=3),
        juml.GridSearchCV(juml.MLPRegressor(**ENDLESS), {"alpha": [0, 1]}),
    ],
    ids=lambda each: type(each).__name__,
)
def test_ctrl_c_stops_a_fit(estimator):
    """The timer's thread runs only if the fit has released the GIL."""
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(X, X[:, 0])
    assert not hasattr(estimator, "n_features_in_")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_long_epoch_can_be_stopped():
    def stop(task, done, total):
        raise TimeoutError(done)

    rows = np.tile(X[:, :1], (10, 1))
    juml.configure(progress=stop)
    try:
        with pytest.raises(TimeoutError, match="0"):
            juml.MLPRegressor(1, batch_size=1).fit(rows, rows[:, 0])
    finally:
        juml.configure(progress="auto")


def test_threads_may_share_the_library():
    def fit(k):
        return juml.KMeans(k, max_iter=3).fit(X).digest

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fit, range(1, 13))) == list(map(fit, range(1, 13)))


def fit_in_child(_):
    return juml.KMeans().fit(X).digest


def test_a_fork_is_refused_and_does_not_hang():
    fit_in_child(0)
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(juml.MPIError, match="spawn"):
        pool.map_async(fit_in_child, [0]).get(60)


def test_the_command_runs_from_a_process_that_uses_the_package(python, command):
    program = """
        import subprocess, sys, juml
        juml.KMeans(1).fit([[0]])
        subprocess.run(sys.argv[1:], check=True)
    """
    for ranks in (1, 2):
        assert "150 rows" in python(program, *command.command(["info", "data/iris.csv"], ranks, None)).stdout


def progress_on(stream, monkeypatch):
    clock = itertools.count()
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: next(clock))
        patch.setattr(sys, "stderr", stream)
        juml.KMeans(max_iter=2).fit(X)


def test_progress_shows_in_a_terminal_and_a_notebook_only(monkeypatch):
    bar = "\rkmeans [############            ] 1/2"
    screen, terminal = pty.openpty()
    with open(terminal, "w") as stream:
        progress_on(stream, monkeypatch)
        drawn = b""
        while not drawn.endswith(b" \r"):
            drawn += os.read(screen, 1000)
    os.close(screen)
    assert bar in drawn.decode()
    cell, log = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})(), io.StringIO()
    progress_on(cell, monkeypatch)
    progress_on(log, monkeypatch)
    assert bar in cell.getvalue()
    assert log.getvalue() == ""
