"""From a back end and a communicator, as users name them, to a context on which a call runs."""

import atexit
import ctypes
import enum
import functools
import operator
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._context import Context
from ._errors import ArgumentError, JumlWarning, MPIError, in_python_terms, warn
from ._handles import exclusively
from ._library import COMM_SELF, COMM_WORLD, c
from ._watch import Progress, watching

if TYPE_CHECKING:
    from mpi4py import MPI


class Backend(enum.Enum):
    """Where a rank computes. GPU is the best device present. The names also serve as text, such as "cuda"."""

    CPU = 0
    OPENCL = 1
    CUDA = 2
    GPU = 3


BackendLike: TypeAlias = Backend | str | None
CommLike: TypeAlias = "MPI.Intracomm | Literal['world', 'self'] | None"


# --- Settings ---


@dataclass
class _Settings:
    threads: int = 0
    memory: int = 0
    progress: Progress = None
    is_worker: bool = False


_settings = _Settings()


def _count_bytes(memory: int | str) -> int:
    size = re.fullmatch(r"\s*(\d+\.?\d*)\s*([KMGT]?)(?:i?B)?\s*", str(memory), re.IGNORECASE)
    if not size:
        raise ArgumentError(f"memory is a number of bytes, or a size such as '2G', not {memory!r}")
    return min(int(float(size[1]) * 1024 ** "_KMGT".index(size[2].upper() or "_")), 1 << 62)


def configure(
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress | Literal["auto"] = None,
) -> None:
    """Changes this rank's settings for later calls. What is not named stays as it is.

    Parameters
    ----------
    threads : int
        0, the default, is the rank's part of the host's cores.
    memory : int or str
        The limit, such as "2G", past which a Dataset is streamed. 0, the default, is the rank's part of the
        host's memory.
    progress : "auto", bool or callable
        "auto", the default, draws a bar in a terminal or a notebook. A function is called on each rank with
        the task's name, the steps done and the most that there can be; an exception in it stops the call.
    """
    if threads is not None:
        _settings.threads = max(-1, min(operator.index(threads), 1 << 30))
    if memory is not None:
        _settings.memory = _count_bytes(memory)
    if progress is not None:
        _settings.progress = None if isinstance(progress, str) else progress


# --- Communicators ---


class Team:
    """The ranks of a communicator, with a context for each choice of back ends that they have made."""

    def __init__(self, comm: int) -> None:
        _check_launch(comm)
        self.comm = comm
        self.on_cpu = Context(Backend.CPU.value, self)
        self.contexts = {(Backend.CPU.value,) * self.on_cpu.ranks: self.on_cpu}
        self.idle_cores: int = c.juml_context_idle_cores(self.on_cpu.handle) if comm == COMM_WORLD else 0
        self.misfit: bytes | None = c.juml_comm_tuning_warning(c.juml_context_comm(self.on_cpu.handle))
        if comm == COMM_WORLD and self.on_cpu.ranks > 1:
            atexit.register(self.take_leave, os.getpid())

    def context(self, action: str, backend: BackendLike) -> Context:
        with self.on_cpu.agreeing():
            actions, backends = zip(*self.on_cpu.gather([action, _backend(backend).value]), strict=True)
            if len(set(actions)) > 1:
                self.on_cpu.require_same({"what to do": action})
        if backends not in self.contexts:
            self.contexts[backends] = Context(backends[self.on_cpu.rank], self)
        return self.contexts[backends]

    def take_leave(self, process: int) -> None:
        """At exit. Ranks that still call juml get an error, where they would wait for this one for ever."""
        is_over = ctypes.c_int()
        c.MPI_Finalized(ctypes.byref(is_over))
        ends_the_job = "mpi4py.run" in sys.modules or (
            hasattr(sys, "last_value") and "mpi4py.MPI" not in sys.modules
        )
        while process == os.getpid() and not (is_over.value or ends_the_job):
            with exclusively(), suppress(ArgumentError):
                self.context("exit", None)
                return


def _check_launch(comm: int) -> None:
    """A worker of multiprocessing or joblib inherits a launcher's variables, but is none of its ranks."""
    workers = sys.modules.get("multiprocessing")
    inherited = [name for name in os.environ if re.match("OMPI_(?!ALLOW)|PMIX?_|SLURM_STEP_NUM_TASKS", name)]
    if workers and workers.parent_process() and {"PMIX_RANK", "PMI_RANK"} & {*inherited}:
        _settings.is_worker = True
        for name in inherited:
            del os.environ[name]
    if _settings.is_worker and comm == COMM_WORLD:
        raise MPIError("a rank's worker process cannot reach the other ranks; use n_jobs=1, or comm='self'")


def _backend(backend: BackendLike) -> Backend:
    if backend is None or isinstance(backend, Backend):
        return backend or Backend.CPU
    if isinstance(backend, str) and backend.upper() in Backend.__members__:
        return Backend[backend.upper()]
    raise ArgumentError(f"backend is a juml.Backend, or 'cpu', 'opencl', 'cuda' or 'gpu', not {backend!r}")


def _first_line(version: str) -> str:
    return " ".join(re.split(r"[,\n\0]", version)[0].split())


@functools.cache
def _adopt(mpi4py: Any) -> int:
    """Refuses an mpi4py whose handles mean nothing to our MPI. Gives the key under which they keep teams."""
    version = ctypes.create_string_buffer(1 << 16)
    c.MPI_Get_library_version(version, ctypes.byref(ctypes.c_int()))
    ours, theirs = _first_line(version.value.decode()), _first_line(mpi4py.Get_library_version())
    is_running = ctypes.c_int()
    c.MPI_Initialized(ctypes.byref(is_running))
    if ours == theirs and mpi4py.Is_initialized() and not is_running:
        theirs = f"another copy of {ours}"
    if ours != theirs:
        raise MPIError(
            f"mpi4py uses {theirs}, but juml was built with {ours}, and one process cannot run both. "
            "Build mpi4py with the mpicc of juml's MPI:\n"
            "    MPICC=mpicc pip install --force-reinstall --no-cache-dir --no-binary mpi4py mpi4py"
        )
    _named_team(COMM_SELF)  # which starts MPI, if mpi4py was told not to
    return int(mpi4py.Comm.Create_keyval())


_named_team = functools.cache(Team)


def _team(comm: CommLike) -> Team:
    mpi4py = sys.modules.get("mpi4py.MPI")
    key = _adopt(mpi4py) if mpi4py else None
    if is_world(comm):
        return _named_team(COMM_WORLD)
    if comm == "self" or (mpi4py and comm == mpi4py.COMM_SELF):
        return _named_team(COMM_SELF)
    if not mpi4py or not isinstance(comm, mpi4py.Comm):
        raise TypeError(f"comm is a communicator of mpi4py, or 'world' or 'self', not {comm!r}")
    if not comm:
        raise ArgumentError("comm is MPI.COMM_NULL: it has been freed, or this rank is not part of it")
    if comm.Get_attr(key) is None:
        comm.Set_attr(key, Team(comm.py2f()))
    team: Team = comm.Get_attr(key)
    return team


def is_world(comm: CommLike) -> bool:
    mpi4py = sys.modules.get("mpi4py.MPI")
    return comm is None or comm == "world" or bool(mpi4py and comm == mpi4py.COMM_WORLD)


def rank(comm: CommLike = None) -> int:
    """This process's number, from 0. The first call that needs a communicator is collective over it."""
    with exclusively():
        return _team(comm).on_cpu.rank


def ranks(comm: CommLike = None) -> int:
    """The number of processes."""
    with exclusively():
        return _team(comm).on_cpu.ranks


# --- Calls ---


@contextmanager
def _frame(context: Context) -> Iterator[Context]:
    with watching(_settings.progress, context.rank == 0) as watch, context.agreeing():
        try:
            context.call(c.juml_context_set_threads, context.handle, _settings.threads)
            context.call(c.juml_context_set_memory, context.handle, _settings.memory)
            yield context
        except KeyboardInterrupt as stop:
            if watch.pending is None or type(watch.pending) is KeyboardInterrupt:
                raise
            raise context.mark(watch.pending) from stop
        watch.raise_pending()
        messages = list(map(in_python_terms, watch.warnings))
        idle, context.team.idle_cores = context.team.idle_cores, 0
        if idle:
            messages.append(f"the launcher's binding leaves {idle} cores idle; use mpirun --bind-to none")
        misfit, context.team.misfit = context.team.misfit, None
        if misfit:
            messages.append(misfit.decode())
        for message in dict.fromkeys(messages if context.rank == 0 else ()):
            warn(JumlWarning(message))


@contextmanager
def together(action: str, backend: BackendLike, comm: "CommLike | Team") -> Iterator[Context]:
    """The frame of every collective call: the lock, the context, the handlers and the agreement."""
    with exclusively():
        with watching(False, False):
            context = (comm if isinstance(comm, Team) else _team(comm)).context(action, backend)
        with _frame(context):
            yield context


def within(context: Context, action: str) -> AbstractContextManager[Context]:
    """The same on a context that is known already."""
    return together(action, Backend(context.backend), context.team)
