"""Reading a pickle of plain containers and numpy arrays. It can name no other code."""

import math
import pickle
from collections import OrderedDict, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from msa_lib.errors import DataError

PICKLES = (".pkl", ".pickle")
MAX_BYTES = 30 * 10**9  # of any packed file or array; unaligned MOSEI is the largest in use


class _Type:
    """In place of `np.dtype`, whose pickled state can pass raw bytes off as object pointers."""

    def __init__(self, code: str, *flags: Any) -> None:
        self.dtype = np.dtype(str(code))
        if self.dtype.kind not in "biufSUO":
            raise pickle.UnpicklingError(f"it has an array of type {code}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray):
    def __setstate__(self, state: Any) -> None:
        *_, shape, kind, is_fortran, data = state
        if kind.dtype.hasobject and len(data) != math.prod(shape):
            raise pickle.UnpicklingError("an array is not of its stated size")
        super().__setstate__((1, shape, kind.dtype, is_fortran, data))


def _from_buffer(data: Any, kind: _Type, shape: Any = (), order: Any = "C") -> np.ndarray:
    raw = data.encode("latin-1") if isinstance(data, str) else data  # as Python 2 wrote it
    return np.frombuffer(raw, kind.dtype).reshape(shape, order=order)


_ALLOWED: dict[str, Any] = {
    "numpy.dtype": _Type,
    "numpy.ndarray": None,  # only ever an argument of the next
    "numpy.core.multiarray._reconstruct": lambda *arguments: _Array(0),
    "numpy.core.multiarray.scalar": lambda kind, data: _from_buffer(data, kind).item(),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, encoding: text.encode("latin-1"),
    "builtins.bytes": lambda: b"",
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "builtins.list": list,
    "builtins.dict": dict,
    "collections.OrderedDict": OrderedDict,
    "collections.defaultdict": defaultdict,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = f"{module}.{name}".replace("._core.", ".core.").replace("__builtin__", "builtins")
        if key not in _ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which could run code")
        allowed = _ALLOWED[key]
        # A new function each time, since a pickle may set attributes on whatever it is handed.
        return allowed and (lambda *arguments: allowed(*arguments))


def read_pickle(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise OSError(f"it is over the limit of {MAX_BYTES // 10**9} GB")
        with path.open("rb") as file:
            return _Unpickler(file, encoding="latin-1").load()
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise DataError(f"Cannot read the pickle {path}: {error}.") from error
