"""Compiling a kernel once, and running it on torch's own threads."""

import ctypes
import hashlib
import pickle
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import torch

from cpmi_fairseq.engine.compiled.processor import FEATURES

# One pass over so few rows is done before another thread could join in.
FEW_ROWS = 8
_OPTIONS = {"fastmath": True, "error_model": "numpy"}

# For the functions that kernels call.
helper = numba.njit(**_OPTIONS)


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


class Kernel:
    """A function that every thread runs. It reads its call with `arguments` and `take_work`."""

    def __init__(self, function: Callable[[Any], None], variant: object = "") -> None:
        """`variant` tells apart the kernels that one function's code makes."""
        # Numba's cache goes by this name, and would not notice a change in another file.
        function.__qualname__ += (
            "_" + hashlib.sha256(_sources() + f"{variant}".encode()).hexdigest()[:16]
        )
        signature = numba.void(numba.types.CPointer(numba.int64))
        try:
            self._compiled = numba.cfunc(signature, cache=True, **_OPTIONS)(function)
        except (EOFError, OSError, RuntimeError, pickle.UnpicklingError):
            # No folder can be written, or the cache is damaged.
            self._compiled = numba.cfunc(signature, **_OPTIONS)(function)
        self._address = self._compiled.address

    def __call__(self, *arguments: int, alone: bool = False) -> None:
        """With `alone`, the work is too small to share."""
        # The first entry counts the work that threads have taken.
        block = (ctypes.c_int64 * (1 + len(arguments)))(0, *arguments)
        parallel_region()(self._address, block, 1 if alone else torch.get_num_threads(), 0)
