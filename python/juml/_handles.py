"""The lifetime of C objects, and the lock under which the library is called."""

import ctypes
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ._errors import MPIError

_lock = threading.RLock()
_unwanted: deque[tuple[Callable[[int], None], int, object]] = deque()
_user: int | None = None  # the process that has called the library


def _destroy_unwanted() -> None:
    while _unwanted:
        destroy, pointer, _ = entry = _unwanted.popleft()
        destroy(pointer)
        del entry, _  # only now may what it needs go too


def _release(*entry: Any) -> None:
    """The collector runs on any thread, and must not wait for another's fit."""
    _unwanted.append(entry)
    if _user == os.getpid() and _lock.acquire(blocking=False):
        try:
            _destroy_unwanted()
        finally:
            _lock.release()


@contextmanager
def exclusively() -> Iterator[None]:
    """MPI, HDF5 and a context each serve one thread at a time."""
    global _user  # noqa: PLW0603
    if _user not in (None, os.getpid()):
        raise MPIError(
            "juml cannot run in a fork of a process that has used it, since MPI and OpenMP do not survive "
            "one; start processes with multiprocessing.get_context('spawn'), or with joblib"
        )
    _user = os.getpid()
    with _lock:
        try:
            yield
        finally:
            _destroy_unwanted()


class Handle:
    """Owns a C object, and keeps what that `needs` until it is destroyed. ctypes passes it as its pointer."""

    def __init__(self, pointer: ctypes.c_void_p, destroy: Callable[[int], None], needs: object) -> None:
        self._as_parameter_ = pointer
        weakref.finalize(self, _release, destroy, pointer.value, needs).atexit = False

    @property
    def address(self) -> int | None:
        return self._as_parameter_.value
