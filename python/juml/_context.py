"""A context, and the collective calls that the package makes through it."""

import ctypes
import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import _errors
from ._handles import Handle
from ._library import TYPES, c
from ._watch import on_progress, on_warning

if TYPE_CHECKING:
    from ._ranks import Team

_LONGEST_FACT = 200


class Context:
    """A back end on the ranks of a communicator. All methods are collective."""

    def __init__(self, backend: int, team: "Team") -> None:
        pointer = ctypes.c_void_p()
        _errors.check(c.juml_context_create_foreign(backend, team.comm, ctypes.byref(pointer)))
        self.handle = Handle(pointer, c.juml_context_destroy, None)
        self.backend, self.team = backend, team
        self.rank: int = c.juml_context_rank(pointer)
        self.ranks: int = c.juml_context_ranks(pointer)
        c.juml_context_on_progress(pointer, on_progress, None)
        c.juml_context_on_warning(pointer, on_warning, None)

    def mark(self, error: BaseException) -> BaseException:
        """Local. Notes that all ranks are raising already."""
        error.__dict__["_agreed_on"] = self.handle.address
        return error

    def call(self, function: Callable[..., int], *arguments: object) -> None:
        status = function(*arguments)
        if status != _errors.OK:
            raise self.mark(_errors.last_failure(status))

    def make(
        self, function: Callable[..., int], *arguments: object, destroy: Any, needs: object = None
    ) -> Handle:
        """Calls a function whose last argument gets a new object."""
        pointer = ctypes.c_void_p()
        self.call(function, *arguments, ctypes.byref(pointer))
        return Handle(pointer, destroy, (self.handle, needs))

    def number(self, function: Callable[..., int], *arguments: object) -> float:
        """Calls a function whose last argument gets a double."""
        result = ctypes.c_double()
        self.call(function, *arguments, ctypes.byref(result))
        return result.value

    @contextmanager
    def agreeing(self) -> Iterator[None]:
        """An exception on any rank ends the block on all, as an exception of one class.

        Every collective call begins with the same agreement. So a rank that has raised makes one more, which
        meets the others in whichever call they have reached, or at the end of the block.
        """
        try:
            yield
        except BaseException as error:
            if self.ranks == 1 or error.__dict__.get("_agreed_on") == self.handle.address:
                raise
            status = c.juml_context_agree(self.handle, _errors.record(error, self.rank))
            if isinstance(error, SystemExit):  # which must keep its code
                raise self.mark(error) from None
            raise self.mark(_errors.last_failure(status)) from error
        self.call(c.juml_context_agree, self.handle, _errors.OK)

    def gather(self, value: object) -> list[Any]:
        """Each rank's small value, as JSON would return it."""
        mine = json.dumps(value).encode() + b","
        if self.ranks == 1:
            return [json.loads(mine[:-1])]
        letters = self.make(
            c.juml_dataset_wrap_named,
            *(self.handle, mine, TYPES.index("uint8"), len(mine), 1, b"the ranks' facts", None),
            destroy=c.juml_dataset_destroy,
            needs=mine,
        )
        everyone = ctypes.create_string_buffer(c.juml_dataset_rows(letters))
        self.call(c.juml_dataset_read, letters, 0, len(everyone), everyone)
        return list(json.loads(b"[%b]" % everyone.raw[:-1]))

    def require_same(self, facts: Mapping[str, object]) -> None:
        """Ranks that differed in these would go on to different collective calls, or ask different things."""
        if self.ranks == 1:
            return
        first, *others = self.gather({name: _abridged(str(value)) for name, value in facts.items()})
        for rank, other in enumerate(others, 1):
            for name in first | other:
                if first.get(name) != other.get(name):
                    raise self.mark(
                        _errors.ArgumentError(
                            f"the ranks disagree about {name}: {first.get(name)} on rank 0, but "
                            f"{other.get(name)} on rank {rank}"
                        )
                    )


def _abridged(text: str) -> str:
    if len(text) <= _LONGEST_FACT:
        return text
    return f"{text[:40]}... (hash {hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]})"
