"""Failures as exceptions, and exceptions as failures that every rank can learn of."""

import builtins
import functools
import re
import sys
import warnings
from pathlib import Path
from typing import Any

from ._library import c, decode

OK, ARGUMENT, STOPPED = 0, 1, 7


class Error(Exception):
    """A failure that the library reports. It is raised on every rank."""


class ArgumentError(Error, ValueError):
    """The call is wrong, whatever the data."""


class DataError(Error, ValueError):
    """The values or their shape do not suit the job."""


class FileError(Error, OSError):
    """A file is missing, damaged or cannot be written."""


class OutOfMemoryError(Error, MemoryError):
    """The job does not fit in a rank's memory, or in its limit."""


class BackendError(Error, RuntimeError):
    """A device is absent or lost."""


class MPIError(Error, RuntimeError):
    """MPI has failed, or cannot be used in this process."""


class NotFittedError(Error, ValueError, AttributeError):
    """The estimator has no model yet."""


class JumlWarning(UserWarning):
    """A call has succeeded, but its result deserves a look. Rank 0 alone is warned."""


_BY_STATUS = (
    ArgumentError,
    DataError,
    FileError,
    OutOfMemoryError,
    BackendError,
    MPIError,
    KeyboardInterrupt,
)

# The library's advice is in the terms of the command line. Any other flag is a keyword of the same name.
_ADVICE = {
    r"--missing skip or juml_dataset_skip_missing\(\)": "Dataset.skip_missing(), or a masked array",
    r" \(--eps\)": "",
    r"\(--plugin\)": "with juml.load_plugin()",
    r"--memory (\d+M)": r'juml.configure(memory="\1")',
    r"--scale standard": 'scale="standard"',
    r"--header yes": "header=True",
    r"--header no": "header=False",
    r"--(decimal|separator) ([.,])": r'\1="\2"',
    r"--groups x,y": "groups",
}


def in_python_terms(message: str) -> str:
    for pattern, replacement in _ADVICE.items():
        message = re.sub(pattern, replacement, message)
    return re.sub(r"(?<=[ (])--([a-z][a-z-]+)", lambda flag: flag[1].replace("-", "_"), message)


@functools.cache
def _united(ours: Any, theirs: Any) -> type[BaseException]:
    def reduce(error: BaseException) -> tuple[object, ...]:
        return like_sklearn, (ours, theirs.__name__, *error.args)

    return type(theirs.__name__, (ours, theirs), {"__module__": "juml", "__reduce__": reduce})


def like_sklearn(ours: Any, name: str, message: str) -> Any:
    """An exception or warning that is also scikit-learn's of that name, if the program uses scikit-learn."""
    theirs = getattr(sys.modules.get("sklearn.exceptions"), name, None)
    return (_united(ours, theirs) if theirs else ours)(message)


def not_fitted(message: str) -> Any:
    return like_sklearn(NotFittedError, "NotFittedError", message)


def _class_named(name: str) -> type[BaseException] | None:
    found = globals().get(name) or getattr(builtins, name, None)
    is_simple = isinstance(found, type) and issubclass(found, BaseException) and "Unicode" not in name
    return found if is_simple and "Group" not in name else None


def record(error: BaseException, rank: int) -> int:
    """Makes an exception the library's last failure, in words from which last_failure() rebuilds it."""
    name = next(kind.__name__ for kind in type(error).__mro__ if _class_named(kind.__name__))
    text = f"{name} on rank {rank}: {error}".encode(errors="replace")
    return int(c.juml_fail(ARGUMENT, b"%s", text))


def last_failure(status: int) -> BaseException:
    message = in_python_terms(decode(c.juml_last_error()))
    recorded = re.fullmatch(r"(\w+) (on rank \d+: .*)", message, re.DOTALL)
    kind = _class_named(recorded[1]) if recorded else None
    if recorded and kind:
        return not_fitted(recorded[2]) if kind is NotFittedError else kind(recorded[2])
    return _BY_STATUS[status - 1](message)


def check(status: int) -> None:
    """For a local call."""
    if status != OK:
        raise last_failure(status)


def warn(warning: Warning) -> None:
    """Blames the first caller outside the package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and (
        Path(frame.f_code.co_filename).parent == Path(__file__).parent
        or frame.f_globals.get("__name__") == "contextlib"
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
