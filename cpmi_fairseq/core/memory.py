"""Giving memory back to Linux. Elsewhere these do nothing."""

import ctypes
import mmap
import sys
from pathlib import Path


def release_pages(path: Path) -> None:
    """Frees the memory pages of a mapped file. Call it only on tensors that were never changed."""
    if sys.platform != "linux":
        return
    name = b" " + bytes(path.resolve())
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if line.endswith(name):
            start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
            size = ctypes.c_size_t(end - start)
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), size, mmap.MADV_DONTNEED)


def release_freed_heap() -> None:
    """Each batch's caches have other sizes, so glibc would keep the gaps that earlier ones left."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
