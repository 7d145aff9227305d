"""Data that stays in its files, or spread over the ranks, until a call needs it."""

import ctypes
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import NoReturn, TypeAlias

import numpy as np

from ._arrays import Role, wrap
from ._context import Context
from ._data import Array, Data
from ._errors import ArgumentError, DataError
from ._library import OpenOptions, c, encode, listed, texts
from ._ranks import CommLike, together, within

PathLike: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Reading:
    """What a call knows that helps to open a file."""

    as_labels: bool = False
    exclude: tuple[str, ...] = ()
    prefer: tuple[str, ...] = ()


class Dataset:
    """A matrix in files, which is opened when it is first used. Each rank reads only its share.

    Estimators answer a Dataset with a Dataset. All properties, to_numpy() and save() are collective.

    Parameters
    ----------
    path : path, or list of paths
        HDF5, netCDF, a raster, .npy, a table, LAS, LAZ or a folder of tiles. Several are joined end to end.
    names : str, or list of str
        The datasets, variables, bands, columns or attributes. Not needed where one choice makes sense.
    exclude : str, or list of str
        What not to choose when there are no `names`, such as labels and ids.
    stack : bool
        Join the files side by side, as for a file per band.
    feature_axis : int or str
        For arrays: the axis of the features, by number or name; or "none".
    header, separator, decimal
        For tables, where they cannot be detected.
    comm
        The ranks of its own properties and methods. An estimator opens it on the estimator's ranks.
    """

    def __init__(
        self,
        path: PathLike | Sequence[PathLike],
        names: str | Sequence[str] | None = None,
        *,
        exclude: str | Sequence[str] = (),
        stack: bool = False,
        feature_axis: int | str | None = None,
        header: bool | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        comm: CommLike = None,
    ) -> None:
        def open_files(context: Context, reading: Reading) -> Data:
            options = OpenOptions(
                size=ctypes.sizeof(OpenOptions),
                feature_axis=None if feature_axis is None else encode(str(feature_axis)),
                exclude=encode(
                    ",".join([*reading.exclude, *([exclude] if isinstance(exclude, str) else exclude)])
                )
                or None,
                prefer=encode(",".join(reading.prefer)) or None,
                header=0 if header is None else 1 if header else 2,
                separator=_letter(separator, "separator"),
                decimal=_letter(decimal, "decimal"),
                expects_all=not reading.as_labels,
                as_labels=reading.as_labels,
            )
            chosen = encode(",".join(self._listed_names())) or None
            parts = [
                Data.make(
                    context,
                    c.juml_dataset_open_with,
                    context.handle,
                    encode(one),
                    chosen,
                    ctypes.byref(options),
                )
                for one in self._paths()
            ]
            pointers = (ctypes.c_void_p * len(parts))(*(part.handle.address for part in parts))
            return (
                parts[0]
                if len(parts) == 1
                else Data.make(context, c.juml_dataset_join, pointers, len(parts), stack)
            )

        options = {
            "exclude": exclude or None,
            "stack": stack or None,
            "feature_axis": feature_axis,
            "header": header,
        }
        options |= {"separator": separator, "decimal": decimal}
        words = [repr(path), *([] if names is None else [repr(names)])]
        words += [f"{key}={value!r}" for key, value in options.items() if value is not None]
        self._path, self._names, self._comm = path, names, comm
        self._description = f"juml.Dataset({', '.join(words)})"
        self._open: Callable[[Context, Reading], Data] = open_files
        self._opened: tuple[Reading, Data] | None = None
        self._stamps: list[tuple[int, ...] | None] = []
        self._home: Context | None = None  # of a result, which no other context can have

    def __repr__(self) -> str:
        return self._description

    # Checks wait until a call, where a mistake on one rank can be made known to all.
    def _paths(self) -> list[str]:
        path = self._path
        paths = [path] if isinstance(path, str | os.PathLike) else path
        if isinstance(paths, np.ndarray) or not all(isinstance(one, str | os.PathLike) for one in paths):
            raise TypeError("a Dataset is made from paths; pass an array to the estimator as it is")
        if not paths:
            raise ArgumentError("the Dataset's list of paths is empty")
        return [os.path.expanduser(one) for one in paths]

    def _listed_names(self) -> list[str]:
        names = () if self._names is None else self._names
        return [str(names)] if isinstance(names, str | int) else list(map(str, names))

    def _derive(self, description: str, opener: Callable[[Context, Reading], Data]) -> "Dataset":
        derived = Dataset(self._path, self._names, comm=self._comm)
        derived._description, derived._open, derived._home = description, opener, self._home
        return derived

    def _data(self, context: Context, reading: Reading) -> Data:
        """Collective. The last opening is kept, with whatever has been read, until the files change."""
        if self._names is not None:
            reading = Reading(reading.as_labels)
        before, data = self._opened or (None, None)
        stamps = [] if self._home else list(map(_stamp, self._paths()))
        serves = data is not None and data.context is context and stamps == self._stamps
        if before and data and before != reading:
            serves = serves and bool(reading.prefer) and data.column_names == reading.prefer
        if not all(context.gather(serves)) or data is None:
            self._opened = data = None
            data = self._open(context, reading)
            self._opened, self._stamps = (reading, data), stamps
        return data

    def _call(self, action: str) -> AbstractContextManager[Context]:
        return within(self._home, action) if self._home else together(action, None, self._comm)

    def _ask(self, context: Context) -> Data:
        return take(context, self, "the Dataset", Role.NUMBERS)

    def where(self, values: object, condition: str) -> "Dataset":
        """A view of the rows whose value, in a Dataset or an array, meets a condition such as "!=2".

        Results keep a row for each row of the whole, and those left out are missing.
        """

        values = values.copy() if hasattr(values, "copy") else values  # which are read only later

        def choose(context: Context, reading: Reading) -> Data:
            column = take(context, values, "values", Role.LABELS, as_labels=False)
            return self._data(context, reading).where(column, condition)

        what = repr(values) if isinstance(values, Dataset) else "..."
        return self._derive(f"{self!r}.where({what}, {condition!r})", choose)

    def skip_missing(self) -> "Dataset":
        """A view without the rows that hold NaN or infinity. Declared missing values never count."""
        return self._derive(
            f"{self!r}.skip_missing()",
            lambda context, reading: self._data(context, reading).view(c.juml_dataset_skip_missing),
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The rows of all ranks, with those left out, and the columns."""
        with self._call("Dataset.shape") as context:
            return self._ask(context).shape

    @property
    def grid(self) -> tuple[int, ...]:
        """The lengths of the axes whose cells are the rows, such as a scene's height and width."""
        with self._call("Dataset.grid") as context:
            data = self._ask(context)
            return tuple(listed(c.juml_dataset_axis, data)) or data.shape[:1]

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns, if they have any."""
        with self._call("Dataset.columns") as context:
            return self._ask(context).column_names

    def to_numpy(self, *, whole: bool = False) -> Array:
        """A copy of this rank's rows or, with `whole`, of all.

        One column gives one axis. If values are missing, the array is a masked one.
        """
        with self._call(f"Dataset.to_numpy(whole={whole})") as context:
            return self._ask(context).to_numpy(whole=whole)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a juml.Dataset is spread over the ranks; use its to_numpy() for this rank's rows")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a juml.Dataset cannot be pickled or copied; save() it, or pass on its path")

    def save(self, path: PathLike, name: str | None = None, *, cloud: "Dataset | None" = None) -> None:
        """Writes the format that the path's ending names, in place of the file or of that HDF5 dataset.

        A result keeps the grid and coordinates of its samples. With `cloud`, the Dataset of some LAS or LAZ
        files, it writes those again with these values as the extra dimension `name`.
        """
        with self._call("Dataset.save") as context:
            context.require_same({"path": path, "name": name, "cloud": cloud})
            data, target = self._ask(context), encode(os.path.expanduser(path))
            if cloud is None:
                context.call(c.juml_dataset_save, data, target, name and encode(name))
                return
            if not name:
                raise ArgumentError(
                    "a cloud's new dimension needs a name, as in save(path, 'cluster', cloud=points)"
                )
            paths = cloud._paths()
            tiles = context.make(
                c.juml_cloud_open, context.handle, texts(paths), len(paths), destroy=c.juml_cloud_destroy
            )
            context.call(c.juml_cloud_save, tiles, data, target, encode(name))


def _stamp(path: str) -> tuple[int, ...] | None:
    with suppress(OSError):
        facts = os.stat(path)
        return facts.st_ino, facts.st_size, facts.st_mtime_ns
    return None


def _letter(text: str | None, name: str) -> bytes:
    if text is not None and len(encode(text)) != 1:
        raise ArgumentError(f"{name} is one character, not {text!r}")
    return b"\0" if text is None else encode(text)


def result(data: Data, description: str) -> Dataset:
    def recall(context: Context, _: Reading) -> Data:
        if context is not data.context:
            raise ArgumentError(
                f"{description} came from another backend or comm; use the same ones for each step"
            )
        return data

    dataset = Dataset(())
    dataset._description = f"<juml.Dataset: {description}, {data.shape[0]} x {data.shape[1]}>"
    dataset._open, dataset._home = recall, data.context
    return dataset


def call_on(action: str, values: Sequence[object], comm: CommLike) -> AbstractContextManager[Context]:
    """The frame for a function of some data. Results know their own ranks."""
    homes = [value._home for value in values if isinstance(value, Dataset) and value._home]
    return within(homes[0], action) if homes and comm is None else together(action, None, comm)


def names_beside(samples: object, *others: object) -> tuple[str, ...]:
    """What `others` take from the files of `samples`: labels, say, which must not become features."""

    def files(dataset: Dataset) -> set[str]:
        return set() if dataset._home else set(map(os.path.realpath, dataset._paths()))

    if not isinstance(samples, Dataset):
        return ()
    datasets = (other for other in others if isinstance(other, Dataset))
    return tuple(
        name for other in datasets if files(other) & files(samples) for name in other._listed_names()
    )


def take(
    context: Context,
    value: object,
    name: str,
    role: Role,
    reading: Reading | None = None,
    as_labels: bool = True,
) -> Data:
    """Collective. An argument, of any kind, as a C dataset."""
    context.require_same({name: value if isinstance(value, Dataset) else "an array"})
    if not isinstance(value, Dataset):
        return wrap(context, value, name, role)
    are_labels = as_labels and role in (Role.LABELS, Role.CLASSES)
    return value._data(context, replace(reading or Reading(), as_labels=are_labels))


def take_beside(samples: Data, value: object, name: str, role: Role) -> Data | None:
    """The same for an optional argument with a row for each sample."""
    samples.context.require_same({name: "None" if value is None else "given"})
    if value is None:
        return None
    data = take(samples.context, value, name, role)
    if None not in (samples.own_rows, data.own_rows) and samples.own_rows != data.own_rows:
        raise DataError(f"{name} has {data.own_rows} rows, but there are {samples.own_rows} samples")
    return data


def weigh(samples: Data, sample_weight: object) -> Data:
    weights = take_beside(samples, sample_weight, "sample_weight", Role.NUMBERS)
    return samples if weights is None else samples.view(c.juml_dataset_weigh, weights)


def answer(made: Data, samples: Data, description: str, flatten: bool = True) -> Array | Dataset:
    """Collective. A new result, in the form that its samples came in."""
    if samples.own_rows is None:
        return result(made, description)
    return made.to_numpy(in_place=True, flatten=flatten)
