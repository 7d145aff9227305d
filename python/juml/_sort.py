"""Sorting the rows of all ranks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Role
from ._data import Data
from ._dataset import Dataset, answer, call_on, take
from ._errors import ArgumentError, JumlWarning, warn
from ._library import c
from ._ranks import CommLike


def _warn_of_rounding(frame: Any) -> None:
    """A frame's columns are sorted in one type."""
    kinds = (
        {name: dtype.kind for name, dtype in frame.dtypes.items()}
        if hasattr(frame, "iloc") and frame.ndim == 2
        else {}
    )
    for name, kind in kinds.items():
        if kind in "iu" and len(set(kinds.values())) > 1 and (abs(frame[name]) > 2**53).any():
            warn(JumlWarning(f"the column {name!r} is rounded, since beside the others it becomes float64"))


def sort(data: ArrayLike | Dataset, by: int | str = 0, *, comm: CommLike = None) -> Any:
    """Sorts the rows of all ranks by one column, which is a number or a name. Equal keys keep their order.

    An array gives this rank's part of the result, with rank 0 holding the least. A Dataset gives a Dataset.
    """
    with call_on("sort", [data], comm) as context:
        context.require_same({"by": by})
        rows = take(context, data, "data", Role.LABELS, as_labels=False)
        _warn_of_rounding(data)
        columns = {name: index for index, name in enumerate(rows.column_names)}
        if isinstance(by, str) and by not in columns:
            raise ArgumentError(f"data has no column {by!r}; its names are: {', '.join(columns) or 'none'}")
        column = columns[by] if isinstance(by, str) else by + rows.shape[1] if by < 0 else by
        ordered = Data.make(context, lambda out: c.juml_sort(rows, column, None, out, None))
        return answer(ordered, rows, "the sorted rows", not isinstance(data, Dataset) and np.ndim(data) == 1)
