"""What happens beside a call: progress, warnings and signals."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

from ._library import ProgressHandler, WarningHandler, decode

Progress = bool | Callable[[str, int, int], object] | None

_QUIET_SECONDS, _SECONDS_BETWEEN_FRAMES, _BAR_WIDTH = 0.5, 0.1, 24
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM)


def _is_watched() -> bool:
    """Whether standard error is a terminal or a notebook's cell."""
    stream = sys.stderr
    return type(stream).__module__.startswith("ipykernel") or bool(getattr(stream, "isatty", bool)())


class Bar:
    """One line that is drawn over itself. A short call draws nothing."""

    def __init__(self) -> None:
        self.due = time.monotonic() + _QUIET_SECONDS
        self.width = 0

    def __call__(self, task: str, done: int, total: int) -> None:
        if time.monotonic() < self.due:
            return
        self.due = time.monotonic() + _SECONDS_BETWEEN_FRAMES
        filled = _BAR_WIDTH * min(done, total) // total if total > 0 else 0
        line = f"{task} [{'#' * filled:{_BAR_WIDTH}}] {done}/{total}"
        self.draw(line.ljust(self.width))
        self.width = max(self.width, len(line))

    def erase(self) -> None:
        if self.width:
            self.draw(" " * self.width + "\r")

    @staticmethod
    def draw(line: str) -> None:
        with suppress(OSError):  # a lost terminal is no reason to lose the fit
            print("\r" + line, end="", file=sys.stderr, flush=True)


class Watch:
    """The handlers of one call. No exception can pass through C, so the first waits in `pending`."""

    def __init__(self, progress: Progress, is_first_rank: bool) -> None:
        self.pending: BaseException | None = None
        self.warnings: list[str] = []
        self.bar = Bar()
        draws = is_first_rank and (progress or (progress is None and _is_watched()))
        self.show = progress if callable(progress) else self.bar if draws else None

    def attempt(self, function: Callable[..., object], *arguments: object) -> bool:
        """Says whether the call is to go on."""
        try:
            function(*arguments)
        except BaseException as error:
            self.pending = self.pending or error
        return self.pending is None

    def raise_pending(self) -> None:
        pending, self.pending = self.pending, None
        if pending:
            raise pending


watches: list[Watch] = []
"""Those of the calls under way, the innermost last."""


def _hear_progress(_: object, task: bytes, done: int, total: int) -> bool:
    watch = watches[-1]
    return watch.attempt(watch.show, decode(task), done, total) if watch.show else watch.pending is None


def _hear_warning(_: object, message: bytes) -> None:
    watches[-1].warnings.append(decode(message))


on_progress, on_warning = ProgressHandler(_hear_progress), WarningHandler(_hear_warning)


@contextmanager
def watching(progress: Progress, is_first_rank: bool) -> Iterator[Watch]:
    """What a signal's handler raises, as for Ctrl-C, stops the call at its next step on all ranks."""
    watch = Watch(progress, is_first_rank)
    may_listen = not watches and threading.current_thread() is threading.main_thread()
    handlers = {
        number: found for number in _SIGNALS if may_listen and callable(found := signal.getsignal(number))
    }

    def defer(number: int, frame: FrameType | None) -> None:
        (watches[-1] if watches else watch).attempt(handlers[signal.Signals(number)], number, frame)

    try:
        for number in handlers:
            signal.signal(number, defer)
        watches.append(watch)
        yield watch
    finally:
        if watch in watches:
            watches.remove(watch)
        for number, handler in handlers.items():
            if signal.getsignal(number) is defer:
                signal.signal(number, handler)
        watch.bar.erase()
    watch.raise_pending()
