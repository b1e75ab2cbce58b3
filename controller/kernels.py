"""How numerics are compiled: ahead of the first tick, for one signature each, and cached on disk."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_origin, get_type_hints

import numba
import numba.extending
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

# A kernel's annotations are its signature: each array type carries its dtype and dimensions.
Vector = Annotated[NDArray[np.float64], np.float64, 1]
Matrix = Annotated[NDArray[np.float64], np.float64, 2]
Vector32 = Annotated[NDArray[np.float32], np.float32, 1]
Matrix32 = Annotated[NDArray[np.float32], np.float32, 2]
Cube32 = Annotated[NDArray[np.float32], np.float32, 3]
Indices = Annotated[NDArray[np.int64], np.int64, 1]
Counter = Annotated[NDArray[np.uint64], np.uint64, 1]

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they do without reference counting, which is slow in inner loops.
# They get all of fast-math but the promise that nothing is NaN or infinite.
_OPTIONS = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
}
_uncompiled: list[Any] = []


@cache
def cache_folder() -> Path:
    """Keyed on every kernel's source, since numba misses an edit to a kernel called from another file."""
    digest = hashlib.sha256()
    root = Path(__file__).resolve().parents[1]
    for path in sorted([*(root / "controller").rglob("*.py"), *(root / "sim").rglob("*.py")]):
        source = path.read_bytes()
        if b"controller.kernels import" in source:
            digest.update(source)
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("upwind")) / digest.hexdigest()[:16]


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A file that a power cut damaged, or a full disk, costs only the time to compile."""

    def load_overload(self, *key: Any) -> Any:
        try:
            # The public method first imports all that compiling needs, which takes 0.2 s.
            return self._load_overload(*key)
        except Exception:  # damaged files fail in many ways
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            super().save_overload(*entry)


def kernel(function: Function) -> Function:
    """A compiled function that Python calls."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
    with suppress(RuntimeError):  # no folder can be written
        stored = _ForgivingCache(function)
        # numba's own second choices are not keyed on every kernel's source, and would go stale.
        if Path(stored.cache_path).is_relative_to(cache_folder()):
            compiled._cache = stored
    numba.config.CACHE_DIR = users_folder
    _uncompiled.append(compiled)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A compiled function that kernels call. It is inlined, so that their loops still vectorise."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def shared(function: Function) -> Function:
    """Plain Python when Python calls it, and compiled when a kernel does."""
    return cast(Function, numba.extending.register_jitable(forceinline=True, **_OPTIONS)(function))


def compile_kernels() -> None:
    """Compile or load every kernel imported so far. None of them can compile again afterwards."""
    while _uncompiled:
        compiled = _uncompiled.pop()
        hints = get_type_hints(compiled.py_func, include_extras=True)
        compiled.compile(tuple(_numba_type(hint) for name, hint in hints.items() if name != "return"))
        compiled.disable_compile()


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        dtype, dimensions = hint.__metadata__
        element = numba.from_dtype(np.dtype(dtype))
        return numba.types.Array(element, dimensions, "C") if dimensions else element
    return numba.typeof(hint())


def new_record(dtype: np.dtype[Any], **fields: Any) -> Any:
    """Named, mutable state that is cheap to pass to a kernel. Annotate it `Annotated[Any, dtype, 0]`."""
    record = np.zeros(1, dtype)[0]
    for name, value in fields.items():
        record[name] = value
    return record
