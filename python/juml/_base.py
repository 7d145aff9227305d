"""scikit-learn's protocol for parameters, without scikit-learn: importing that costs each rank a second."""

import copy
import difflib
import inspect
from typing import Any, Self

from ._errors import ArgumentError, not_fitted
from ._ranks import BackendLike, CommLike, is_world


def refuse_parameter(owner: str, name: str, known: list[str]) -> str:
    if name in ("n_jobs", "verbose"):
        return f"{owner} has no parameter {name!r}; see juml.configure() for threads and progress"
    close = difflib.get_close_matches(name, known, 1)
    advice = f"did you mean {close[0]!r}?" if close else f"it has {', '.join(known)}"
    return f"{owner} has no parameter {name!r}; {advice}"


class Base:
    """The arguments of __init__ are attributes, which nothing checks or changes until a fit."""

    backend: BackendLike
    comm: CommLike

    @classmethod
    def _defaults(cls) -> dict[str, object]:
        _, *parameters = inspect.signature(cls.__init__).parameters.values()
        return {parameter.name: parameter.default for parameter in parameters}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name; with `deep`, also those of estimators among them."""
        found = {name: getattr(self, name) for name in self._defaults()}
        for name, value in list(found.items()):
            if deep and isinstance(value, Base):
                found |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return found

    def set_params(self, **parameters: object) -> Self:
        """Changes parameters for the next fit. The present model stays as it is."""
        known = list(self._defaults())
        for key, value in sorted(parameters.items(), key=lambda item: "__" in item[0]):
            name, _, inner = key.partition("__")
            if name not in known:
                raise ArgumentError(refuse_parameter(type(self).__name__, name, known))
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        def cloned(name: str, value: object) -> object:
            if isinstance(value, Base):
                return value.__sklearn_clone__()
            return value if name == "comm" else copy.deepcopy(value)

        return type(self)(
            **{name: cloned(name, value) for name, value in self.get_params(deep=False).items()}
        )

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise not_fitted(f"this {type(self).__name__} is not fitted yet; call fit() first")

    def _is_shared(self, name: str) -> bool:
        """Whether a deep copy has the very same attribute, which never changes."""
        return name == "comm"

    # Without these, copies would go the way of pickles.
    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(
            {k: copy.deepcopy(v, memo) for k, v in vars(self).items() if not self._is_shared(k)}
        )
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A communicator means nothing to another program, and its ranks may not be those that unpickle."""
        state = dict(vars(self))
        if hasattr(self.comm, "py2f"):
            state["comm"] = None if is_world(self.comm) else "self"
        return state

    def __repr__(self) -> str:
        defaults = self._defaults()
        texts = {name: " ".join(repr(value).split()) for name, value in self.get_params(deep=False).items()}
        changed = (f"{name}={text}" for name, text in texts.items() if text != repr(defaults[name]))
        return f"{type(self).__name__}({', '.join(changed)})"
