"""From this rank's rows, as an array or a data frame, to a C dataset."""

import enum
from typing import Any

import numpy as np
import numpy.ma  # which NumPy would load in the first fit

from ._context import Context
from ._data import Array, Data
from ._errors import DataError
from ._library import TYPES, c, encode, texts


class Role(enum.Enum):
    SAMPLES = "rows of numbers"
    NUMBERS = "a number, or a row of them, for each sample"
    LABELS = "the same, or text"
    CLASSES = "whole numbers, text or one-hot rows"


def _split_mask(value: Any, name: str) -> tuple[Array, Array | None]:
    """The values, and which rows have none masked."""
    if hasattr(value, "tocsr"):
        raise TypeError(f"{name} is sparse, but juml needs dense data; use {name}.toarray()")
    has_masked_rows = isinstance(value, list | tuple) and any(map(np.ma.isMaskedArray, value))
    marked = np.ma.stack(value) if has_masked_rows else np.asanyarray(value)  # a netCDF variable gives a mask
    array = np.asarray(marked)
    if array.ndim == 0:
        advice = (
            "; to read a file, use juml.Dataset(path)"
            if isinstance(value, str) or hasattr(value, "open")
            else ""
        )
        raise TypeError(
            f"{name} must be an array, a data frame or a juml.Dataset, not {type(value).__name__}{advice}"
        )
    if not np.ma.is_masked(marked):
        return array, None
    return array, np.asarray(~np.ma.getmaskarray(marked).reshape(len(array), -1).any(axis=1))


def _is_text(array: Array) -> bool:
    return array.dtype.kind in "UST" or (
        array.dtype == object and any(isinstance(x, str | bytes) for x in array.flat)
    )


def _as_numbers(array: Array, name: str, role: Role) -> Array:
    if array.dtype.kind == "c":
        raise DataError(f"Complex data not supported: {name} has the type {array.dtype}")
    if array.dtype == object:
        exact = np.array(array.tolist()) if role in (Role.LABELS, Role.CLASSES) else array
        return exact if exact.dtype.kind in "biuf" else array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise DataError(f"{name} must hold numbers, but has the type {array.dtype}")
    return array


def _check_shape(array: Array, name: str, role: Role) -> None:
    if role is Role.SAMPLES and array.ndim == 1 and len(array) > 0:
        raise DataError(
            f"{name} has one axis, where samples and features are needed. Reshape your data with "
            f"{name}.reshape(-1, 1) if it is one feature, or {name}.reshape(1, -1) if it is one sample."
        )
    if array.ndim > 2:
        raise DataError(
            f"{name} has the shape {array.shape}, but may have two axes at most; if the last holds the "
            f"features, use {name}.reshape(-1, {array.shape[-1]})"
        )
    if array.ndim == 2 and array.shape[1] == 0:
        raise DataError(f"{name} has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")


def _check_classes(array: Array, kept: Array | None, name: str) -> None:
    used = array if kept is None else array[kept]
    if array.dtype.kind == "f" and (np.isfinite(used) & (used != np.floor(used))).any():
        raise DataError(f"Unknown label type: {name} is continuous, but classes are {Role.CLASSES.value}")


def _column_names(value: object) -> list[str] | None:
    names = list(getattr(value, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def _storable(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(
        dtype.name if dtype.name in TYPES else {"bool": "uint8", "float16": "float32"}.get(dtype.name)
    )


def _wrap_numbers(context: Context, array: Array, name: str, columns: int, names: list[str] | None) -> Data:
    described = TYPES.index(array.dtype.name), len(array), columns, encode(name), names and texts(names)
    return Data.make(
        context, c.juml_dataset_wrap_named, context.handle, array.ctypes.data, *described, needs=array
    )


def _wrap_text(context: Context, array: Array, kept: Array | None, name: str) -> Data:
    if array.size != len(array):
        raise DataError(f"{name} holds text, and so must be one column")
    labels = (array if kept is None else array[kept]).ravel().tolist()
    spellings = {}
    for label in set(labels):
        if not isinstance(label, str | bytes) or not label:
            raise DataError(
                f"{name} holds {label!r} among its text; leave out the rows without a label, or mask them"
            )
        spellings[label] = encode(label)  # type: ignore[arg-type]
    words = texts(spellings.values())
    address_of = dict(zip(spellings, np.frombuffer(words, np.uintp).tolist(), strict=True))
    addresses = np.zeros(len(array), np.uintp)
    addresses[slice(None) if kept is None else kept] = [address_of[label] for label in labels]
    return Data.make(context, c.juml_dataset_wrap_text, context.handle, addresses.ctypes.data, len(array))


def wrap(context: Context, value: object, name: str, role: Role) -> Data:
    """Collective. Takes C-ordered arrays of juml's types without a copy, and leaves out masked rows."""
    array, kept = _split_mask(value, name)
    dtype_given = array.dtype
    _check_shape(array, name, role)
    is_text = role in (Role.LABELS, Role.CLASSES) and _is_text(array)
    if not is_text:
        array = _as_numbers(array, name, role)
    if role is Role.CLASSES:
        _check_classes(array, kept, name)

    # Ranks without rows follow the others, since nobody gives an empty array a type with care.
    mine = {
        "rows": len(array),
        "type": "text" if is_text else _storable(array.dtype).name,
        "columns": array.shape[1] if array.ndim == 2 else 1,
        "names": _column_names(value),
        "masks": kept is not None,
    }
    everyone = context.gather(mine)
    holders = [facts for facts in everyone if facts["rows"]] or everyone[:1]
    first, types = holders[0], {facts["type"] for facts in holders}
    for facts in holders:
        if (facts["columns"], facts["names"]) != (first["columns"], first["names"]) or (
            "text" in types and len(types) > 1
        ):
            raise context.mark(
                DataError(f"{name} is {_describe(first)} on one rank, but {_describe(facts)} on another")
            )

    if "text" in types:
        data = _wrap_text(context, array, kept, name)
    else:
        array = np.require(array, np.result_type(*types), ["C", "A"])
        data = _wrap_numbers(context, array, name, first["columns"], first["names"])
    if any(facts["masks"] for facts in everyone):
        marks = np.ones(len(array), np.uint8) if kept is None else kept.astype(np.uint8)
        data = data.where(_wrap_numbers(context, marks, f"the mask of {name}", 1, None), "==1")
    return Data(context, data.handle, len(array), dtype_given if len(array) else None)


def _describe(facts: dict[str, Any]) -> str:
    names = f" ({', '.join(facts['names'])})" if facts["names"] else ""
    return f"{facts['columns']} column(s) of {facts['type']}{names}"
