"""The C library: where it is, and the declarations of what the package calls."""

import ctypes
import os
from ctypes import POINTER, Structure
from ctypes import c_bool as Bool
from ctypes import c_char_p as Text
from ctypes import c_double as Real
from ctypes import c_int as Int
from ctypes import c_int64 as Count
from ctypes import c_uint64 as Bits
from ctypes import c_void_p as Pointer
from pathlib import Path
from typing import Any

PREFIX = Path(__file__).resolve().parent / "prefix"
"""Where the package keeps the C library, its headers and its CMake files."""

# The values of juml_type.
TYPES = ("float64", "float32", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")

COMM_WORLD, COMM_SELF = 1 << 32, 2 << 32


class ParameterEntry(Structure):
    _fields_ = (
        ("name", Text),
        ("type", Int),
        ("words", Text),
        ("preset", Text),
        ("minimum", Real),
        ("maximum", Real),
        ("help", Text),
    )


class StateEntry(Structure):
    _fields_ = (("name", Text), ("type", Int), ("axes", Text * 2))


class State(Structure):
    _fields_ = (("name", Text), ("type", Int), ("axes", Int), ("shape", Count * 2), ("values", Pointer))


class OpenOptions(Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("feature_axis", Text),
        ("exclude", Text),
        ("prefer", Text),
        ("header", Int),
        ("separator", ctypes.c_char),
        ("decimal", ctypes.c_char),
        ("expects_all", Bool),
        ("as_labels", Bool),
    )


class FoldPlan(Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("split", Int),
        ("folds", Count),
        ("seed", Bits),
        ("groups", Pointer),
        ("block_size", Real),
    )


class Candidate(Structure):
    _fields_ = (
        ("values", Pointer),
        ("scores", POINTER(Real)),
        ("folds", Count),
        ("mean", Real),
        ("deviation", Real),
        ("failure", Text),
    )


class ClassScores(Structure):
    _fields_ = (("precision", Real), ("recall", Real), ("f1", Real), ("support", Real))


ProgressHandler = ctypes.CFUNCTYPE(Bool, Pointer, Text, Count, Count)
WarningHandler = ctypes.CFUNCTYPE(None, Pointer, Text)
Optimiser = ctypes.CFUNCTYPE(Int, Pointer, Pointer)

# Each function's result, and then its arguments. A test compares them with the headers.
DECLARATIONS: dict[str, tuple[Any, ...]] = {
    "version": (Text,),
    "last_error": (Text,),
    "fail": (Int, Int, Text),
    "load_plugin": (Int, Text),
    "context_create_foreign": (Int, Int, Count, Pointer),
    "context_destroy": (None, Pointer),
    "context_rank": (Int, Pointer),
    "context_ranks": (Int, Pointer),
    "context_idle_cores": (Int, Pointer),
    "context_comm": (Pointer, Pointer),
    "comm_tuning_warning": (Text, Pointer),
    "context_agree": (Int, Pointer, Int),
    "context_set_threads": (Int, Pointer, Int),
    "context_set_memory": (Int, Pointer, Count),
    "context_on_progress": (None, Pointer, Pointer, Pointer),
    "context_on_warning": (None, Pointer, Pointer, Pointer),
    "dataset_wrap_named": (Int, Pointer, Pointer, Int, Count, Count, Text, Pointer, Pointer),
    "dataset_wrap_text": (Int, Pointer, Pointer, Count, Pointer),
    "dataset_open_with": (Int, Pointer, Text, Text, Pointer, Pointer),
    "dataset_join": (Int, Pointer, Count, Int, Pointer),
    "dataset_where": (Int, Pointer, Pointer, Text, Pointer),
    "dataset_skip_missing": (Int, Pointer, Pointer),
    "dataset_weigh": (Int, Pointer, Pointer, Pointer),
    "dataset_settle": (Int, Pointer, Pointer),
    "dataset_destroy": (None, Pointer),
    "dataset_rows": (Count, Pointer),
    "dataset_columns": (Count, Pointer),
    "dataset_type": (Int, Pointer),
    "dataset_column_name": (Text, Pointer, Count),
    "dataset_axis": (Count, Pointer, Int),
    "dataset_fill": (Pointer, Pointer),
    "dataset_word": (Text, Pointer, Count),
    "dataset_share": (Int, Pointer, Pointer, Pointer),
    "dataset_values": (Pointer, Pointer),
    "dataset_read": (Int, Pointer, Count, Count, Pointer),
    "dataset_save": (Int, Pointer, Text, Text),
    "cloud_open": (Int, Pointer, Pointer, Count, Pointer),
    "cloud_save": (Int, Pointer, Pointer, Text, Text),
    "cloud_destroy": (None, Pointer),
    "sort": (Int, Pointer, Count, Pointer, Pointer, Pointer),
    "classes_find": (Int, Pointer, Pointer),
    "classes_encode": (Int, Pointer, Pointer, Pointer),
    "classes_name": (Text, Pointer, Count),
    "classes_destroy": (None, Pointer),
    "algorithm_at": (Pointer, Int),
    "algorithm_name": (Text, Pointer),
    "algorithm_summary": (Text, Pointer),
    "algorithm_class_names": (Text, Pointer),
    "algorithm_kind": (Int, Pointer),
    "algorithm_can": (Bool, Pointer, Text),
    "algorithm_parameter": (POINTER(ParameterEntry), Pointer, Int),
    "algorithm_state": (POINTER(StateEntry), Pointer, Int),
    "algorithm_dataset_name": (Text, Pointer, Int),
    "estimator_create": (Int, Pointer, Text, Pointer),
    "estimator_destroy": (None, Pointer),
    "estimator_algorithm": (Pointer, Pointer),
    "estimator_set": (Int, Pointer, Text, Text),
    "estimator_get": (Text, Pointer, Text),
    "estimator_set_checkpoint": (Int, Pointer, Text, Real, Pointer, Pointer),
    "estimator_dataset": (Int, Pointer, Text, Pointer),
    "estimator_state_at": (POINTER(State), Pointer, Int),
    "estimator_stage_state_at": (POINTER(State), Pointer, Text, Int),
    "estimator_rows": (Count, Pointer),
    "estimator_features": (Count, Pointer),
    "estimator_feature_name": (Text, Pointer, Count),
    "estimator_class_name": (Text, Pointer, Count),
    "estimator_class_type": (Bool, Pointer, Pointer),
    "estimator_digest": (Bits, Pointer),
    "estimator_save": (Int, Pointer, Text),
    "estimator_load": (Int, Pointer, Text, Pointer),
    "estimator_encode": (Int, Pointer, Pointer, Pointer),
    "estimator_decode": (Int, Pointer, Pointer, Count, Pointer),
    "fit": (Int, Pointer, Pointer, Pointer),
    "fit_further": (Int, Pointer, Pointer, Pointer),
    "predict": (Int, Pointer, Pointer, Pointer),
    "predict_proba": (Int, Pointer, Pointer, Pointer),
    "transform": (Int, Pointer, Pointer, Pointer),
    "inverse_transform": (Int, Pointer, Pointer, Pointer),
    "score": (Int, Pointer, Pointer, Pointer, Pointer),
    "measure": (Int, Pointer, Pointer, Pointer, Text, Pointer),
    "confusion_create": (Int, Pointer, Pointer, Pointer),
    "confusion_destroy": (None, Pointer),
    "confusion_classes": (Count, Pointer),
    "confusion_at": (Real, Pointer, Count, Count),
    "confusion_accuracy": (Real, Pointer),
    "confusion_kappa": (Real, Pointer),
    "confusion_class": (POINTER(ClassScores), Pointer, Count),
    "regression_scores": (Int, Pointer, Pointer, Pointer, Pointer, Pointer),
    "adjusted_rand": (Int, Pointer, Pointer, Pointer),
    "silhouette": (Int, Pointer, Pointer, Count, Bits, Pointer),
    "make_folds": (Int, Pointer, Pointer, Pointer, Pointer),
    "search_create": (Int, Pointer, Text, Pointer),
    "search_destroy": (None, Pointer),
    "search_vary": (Int, Pointer, Text, Text),
    "search_propose": (Int, Pointer, Pointer),
    "search_run": (Int, Pointer, Pointer, Pointer, Pointer, Pointer, Pointer),
    "search_candidate": (POINTER(Candidate), Pointer, Count),
    "search_best": (Count, Pointer),
}


def _load() -> ctypes.CDLL:
    path = os.environ.get("JUML_LIBRARY") or str(PREFIX / "lib/libjuml.so.0")
    try:
        # Local, since its HDF5 would otherwise take the place of those inside h5py, netCDF4 and rasterio.
        library = ctypes.CDLL(path, mode=os.RTLD_LOCAL)
    except OSError as error:
        raise ImportError(
            f"juml cannot load its C library ({error}). It needs the MPI and HDF5 that it was built with: "
            "load their modules or install them, or build juml again on this machine with pip."
        ) from None
    for name, (result, *arguments) in DECLARATIONS.items():
        function = getattr(library, f"juml_{name}")
        function.restype, function.argtypes = result, arguments
    library.free.restype, library.free.argtypes = None, [Pointer]
    return library


c = _load()
"""ctypes releases the GIL for each call."""


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded


def decode(text: bytes) -> str:
    return os.fsdecode(text)


def texts(items: Any) -> Any:
    """A C array of strings."""
    return (Text * len(items))(*map(encode, items))


def listed(function: Any, owner: Any) -> list[Any]:
    """What function(owner, index) gives for each index, until it gives NULL or 0."""
    items: list[Any] = []
    while (item := function(owner, len(items))) or item == b"":
        items.append(decode(item) if isinstance(item, bytes) else item)
    return items
