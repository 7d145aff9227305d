"""The C tables that describe an algorithm, and parameters' way between Python and their text."""

import enum
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._library import TYPES, c, decode, listed

ABILITIES = (
    "predict",
    "predict_proba",
    "transform",
    "inverse_transform",
    "score",
    "fit_further",
    "checkpoints",
)


class Kind(enum.Enum):
    CLASSIFIER = 0
    CLUSTERER = 1
    TRANSFORMER = 2
    REGRESSOR = 3


class Form(enum.Enum):
    """juml_parameter_type"""

    WORD = 0
    INT = 1
    REAL = 2
    LIST = 3
    ROWS = 4
    SWITCH = 5


_ANNOTATIONS = {
    Form.INT: "int",
    Form.REAL: "float",
    Form.LIST: "ArrayLike",
    Form.ROWS: "ArrayLike",
    Form.SWITCH: "bool",
}


def _number(text: str) -> int | float:
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _spell_number(value: Any) -> str:
    return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))


@dataclass(frozen=True)
class Parameter:
    name: str
    form: Form
    words: tuple[str, ...]
    preset: str
    help: str

    @property
    def default(self) -> object:
        return self.parse(self.preset)

    @property
    def annotation(self) -> str:
        words = [repr(word) for word in self.words if word != "none"]
        choices = {
            _ANNOTATIONS.get(self.form, ""): self.form is not Form.WORD,
            f"Literal[{', '.join(words)}]": bool(words),
            "Mapping[Any, float]": self.name == "class_weight",
            "None": "none" in self.words or self.name == "random_state",
        }
        return " | ".join(choice for choice, applies in choices.items() if applies)

    def parse(self, text: str) -> object:
        if text in self.words:
            return None if text == "none" else text
        if self.form is Form.SWITCH:
            return text.lower() in ("true", "yes", "1")
        if self.form is Form.LIST:
            return tuple(map(_number, text.split(",")))
        if self.form is Form.ROWS:
            return tuple(tuple(map(float, row.split(","))) for row in text.split(";"))
        return _number(text)

    def spell(self, value: Any) -> str:
        """The text that sets it. Whether that is in range is for the library to say."""
        if self.name == "random_state" and (value is None or isinstance(value, np.random.RandomState)):
            return self.preset if value is None else str(value.randint(1 << 31))
        if value is None or isinstance(value, str | bool | np.bool_):
            return value if isinstance(value, str) else str(value).lower()
        if self.name in ("n_components", "pca") and isinstance(value, float) and value == 1:
            raise ValueError(f"{self.name}=1.0 could be one component or all; write 1, or a share below 1.0")
        if isinstance(value, numbers.Real):
            return _spell_number(value)
        array = np.asarray(value)
        if array.dtype.kind not in "iuf" or array.ndim > {Form.LIST: 1, Form.ROWS: 2}.get(self.form, 0):
            raise TypeError(f"{self.name} is {self.annotation}, not {value!r}")
        return ";".join(",".join(map(_spell_number, row)) for row in np.atleast_2d(array).tolist()) or "none"


@dataclass(frozen=True)
class StateShape:
    name: str
    dtype: str
    axes: tuple[str, ...]


@dataclass(frozen=True)
class Algorithm:
    name: str
    class_names: tuple[str, ...]
    summary: str
    kind: Kind
    parameters: tuple[Parameter, ...]
    states: tuple[StateShape, ...]
    datasets: tuple[str, ...]
    abilities: frozenset[str]

    @property
    def is_supervised(self) -> bool:
        return self.kind in (Kind.CLASSIFIER, Kind.REGRESSOR)


def _read_parameter(entry: Any) -> Parameter:
    words = tuple(decode(entry.words).split("|")) if entry.words else ()
    return Parameter(decode(entry.name), Form(entry.type), words, decode(entry.preset), decode(entry.help))


def _read_state(entry: Any) -> StateShape:
    return StateShape(
        decode(entry.name), TYPES[entry.type], tuple(decode(axis) for axis in entry.axes if axis)
    )


def read_algorithm(pointer: int) -> Algorithm:
    name = decode(c.juml_algorithm_name(pointer))
    class_names = decode(c.juml_algorithm_class_names(pointer) or b"") or name.title().replace("_", "")
    return Algorithm(
        name=name,
        class_names=tuple(class_names.split("|")),
        summary=decode(c.juml_algorithm_summary(pointer)),
        kind=Kind(c.juml_algorithm_kind(pointer)),
        parameters=tuple(_read_parameter(entry[0]) for entry in listed(c.juml_algorithm_parameter, pointer)),
        states=tuple(_read_state(entry[0]) for entry in listed(c.juml_algorithm_state, pointer)),
        datasets=tuple(listed(c.juml_algorithm_dataset_name, pointer)),
        abilities=frozenset(
            ability for ability in ABILITIES if c.juml_algorithm_can(pointer, ability.encode())
        ),
    )


def algorithms() -> list[Algorithm]:
    return [read_algorithm(pointer) for pointer in listed(lambda _, index: c.juml_algorithm_at(index), None)]
