"""Compiling a kernel once, and running it on torch's own threads."""

import ctypes
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import torch
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.runtime import rtsys

from cpmi_fairseq.engine.compiled.processor import FEATURES

# One pass over so few rows is done before another thread could join in.
FEW_ROWS = 8
_OPTIONS = {"fastmath": True, "error_model": "numpy"}
_SIGNATURE = (numba.types.CPointer(numba.int64),), numba.void

# For the functions that kernels call. One that is not inlined would round in one way when just
# compiled, and in another when read from the cache.
helper = numba.njit(forceinline=True, **_OPTIONS)


@cache
def parallel_region() -> Any:
    """OpenMP's way to run a function on its threads, if torch has loaded OpenMP."""
    region = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    if region is not None:
        region.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint
        region.restype = None
    return region


@cache
def _sources() -> bytes:
    """All that decides a kernel's machine code."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return b"".join(path.read_bytes() for path in files) + FEATURES.encode()


class _QuickCache(FunctionCache):
    """Numba's own readies the whole compiler first, which takes longer than all the loading."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def _compiled(function: Callable[[Any], None], stored: FunctionCache | None = None) -> Any:
    compiled: Any = CFunc(function, _SIGNATURE, {}, _OPTIONS)
    compiled._cache = stored or compiled._cache
    compiled.compile()
    return compiled


def _through_checked_cache(function: Callable[[Any], None], mark: str) -> Any:
    """Numba runs cached machine code unchecked, so files that fail our checksum are deleted."""
    stored = _QuickCache(function)
    folder = Path(stored.cache_path)
    checksum_file, pattern = folder / f"{mark}.sha256", f"*_{mark}-*.nb[ic]"

    def checksum() -> bytes:
        files = sorted(folder.glob(pattern))
        return hashlib.sha256(b"".join(path.read_bytes() for path in files)).digest()

    if not checksum_file.exists() or checksum_file.read_bytes() != checksum():
        for path in folder.glob(pattern):
            path.unlink(missing_ok=True)
    compiled = _compiled(function, stored)
    if not compiled.cache_hits:
        checksum_file.write_bytes(checksum())
    return compiled


class Kernel:
    """A function that every thread runs. It reads its call with `arguments` and `take_work`."""

    def __init__(self, function: Callable[[Any], None], variant: object = "") -> None:
        """`variant` tells apart the kernels that one function's code makes."""
        # Numba's cache goes by this name, and would not notice a change in another file.
        named = f"{function.__qualname__} {variant}".encode()
        mark = hashlib.sha256(_sources() + named).hexdigest()[:16]
        function.__qualname__ += f"_{mark}"
        try:
            self._compiled = _through_checked_cache(function, mark)
        except (OSError, RuntimeError):  # No folder can be written.
            self._compiled = _compiled(function)
        self._address = self._compiled.address

    def __call__(self, *arguments: int, alone: bool = False) -> None:
        """With `alone`, the work is too small to share."""
        # The first entry counts the work that threads have taken.
        block = (ctypes.c_int64 * (1 + len(arguments)))(0, *arguments)
        parallel_region()(self._address, block, 1 if alone else torch.get_num_threads(), 0)
