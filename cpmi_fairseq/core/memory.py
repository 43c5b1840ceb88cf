"""Giving memory back to Linux. Elsewhere these do nothing."""

import ctypes
import mmap
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def release_pages(path: Path) -> None:
    """Frees the memory pages of a mapped file. Call it only on tensors that were never changed."""
    name = os.fsencode(path.resolve())
    for pages, file in _mapped_files():
        if file == name:
            _release(pages.start, pages.stop)


def release_mapped(spans: Iterable[tuple[int, int]]) -> None:
    """Frees the whole pages of each address and size that lie in a mapped file, changed or not."""
    mapped = [pages for pages, _ in _mapped_files()]
    for start, size in spans:
        if any(start in pages and start + size <= pages.stop for pages in mapped):
            _release(start + -start % mmap.PAGESIZE, start + size - (start + size) % mmap.PAGESIZE)


def release_freed_heap() -> None:
    """Each batch's caches have other sizes, so glibc would keep the gaps that earlier ones left."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _mapped_files() -> Iterator[tuple[range, bytes]]:
    lines = Path("/proc/self/maps").read_bytes().splitlines() if sys.platform == "linux" else []
    for addresses, *fields in (line.split(maxsplit=5) for line in lines):
        if fields[-1].startswith(b"/"):
            yield range(*(int(each, 16) for each in addresses.split(b"-"))), fields[-1]


def _release(start: int, end: int) -> None:
    size = ctypes.c_size_t(max(end - start, 0))
    ctypes.CDLL(None).madvise(ctypes.c_void_p(start), size, mmap.MADV_DONTNEED)
