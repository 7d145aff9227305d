"""A C dataset, and its way back to NumPy."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._context import Context
from ._handles import Handle
from ._library import TYPES, c, encode, listed

Array: TypeAlias = NDArray[Any]


class _Memory:
    def __init__(self, owner: object, interface: dict[str, object]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def array_at(address: int, shape: tuple[int, ...], dtype: np.dtype[Any], owner: object) -> Array:
    """Memory of the library as an array, which keeps its owner alive."""
    if 0 in shape:
        return np.empty(shape, dtype)
    return np.asarray(
        _Memory(owner, {"version": 3, "data": (address, False), "shape": shape, "typestr": dtype.str})
    )


@dataclass(frozen=True)
class Data:
    """ctypes passes it as its pointer. Methods are collective, and properties are local."""

    context: Context
    handle: Handle
    own_rows: int | None = None
    """This rank's rows, if they came as an array."""
    dtype_given: np.dtype[Any] | None = None

    @classmethod
    def make(
        cls, context: Context, function: Callable[..., int], *arguments: object, needs: object = None
    ) -> "Data":
        return cls(context, context.make(function, *arguments, destroy=c.juml_dataset_destroy, needs=needs))

    def view(self, function: Callable[..., int], *arguments: object) -> "Data":
        """The same rows, filtered or weighted."""
        made = Data.make(self.context, function, self, *arguments, needs=(self, arguments))
        return Data(self.context, made.handle, self.own_rows, self.dtype_given)

    def where(self, values: "Data", condition: str) -> "Data":
        return self.view(c.juml_dataset_where, values, encode(condition))

    @property
    def _as_parameter_(self) -> Handle:
        return self.handle

    @property
    def shape(self) -> tuple[int, int]:
        return c.juml_dataset_rows(self), c.juml_dataset_columns(self)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(TYPES[c.juml_dataset_type(self)])

    @property
    def column_names(self) -> tuple[str, ...]:
        return tuple(listed(c.juml_dataset_column_name, self))

    @property
    def words(self) -> list[str]:
        return listed(c.juml_dataset_word, self)

    def to_numpy(self, *, whole: bool = False, in_place: bool = False, flatten: bool = True) -> Array:
        """This rank's rows, or all. `in_place` spares the copy where it can."""
        plain = Data.make(self.context, c.juml_dataset_settle, self)
        first, rows = ctypes.c_int64(0), ctypes.c_int64(plain.shape[0])
        if not whole:
            self.context.call(c.juml_dataset_share, plain, ctypes.byref(first), ctypes.byref(rows))
        columns = plain.shape[1]
        shape = (rows.value,) if flatten and columns == 1 else (rows.value, columns)
        address = c.juml_dataset_values(plain) if in_place and not whole else None
        if in_place and all(self.context.gather(bool(address) or rows.value == 0)):
            values = array_at(address or 0, shape, plain.dtype, plain)
        else:
            values = np.empty(shape, plain.dtype)
            self.context.call(c.juml_dataset_read, plain, first, rows, values.ctypes.data)
        return plain._spelled_and_masked(values)

    def some_rows(self, count: int) -> Array:
        """The same few on every rank, from the start, the middle and the end."""
        rows, columns = self.shape
        parts = np.empty((3, min(count // 3, rows), columns), self.dtype)
        for third, part in enumerate(parts):
            self.context.call(
                c.juml_dataset_read, self, (rows - len(part)) * third // 2, len(part), part.ctypes.data
            )
        return parts.reshape(-1, columns)

    def _spelled_and_masked(self, values: Array) -> Array:
        missing = None
        if address := c.juml_dataset_fill(self):
            fill = array_at(address, (1,), self.dtype, self)[0]
            missing = np.isnan(values) if np.isnan(fill) else values == fill
        if words := self.words:
            values = np.array([*words, ""])[values]  # their fill is -1
        if missing is None or not missing.any():
            return values
        return np.ma.masked_array(values, missing, fill_value=None if words else fill)
