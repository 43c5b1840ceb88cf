"""Caches that hold users' texts, and one call that empties them all."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar
from weakref import WeakSet

_Result = TypeVar("_Result")

# Weak, so that a cache made for one object goes when that object does.
_caches: WeakSet[Any] = WeakSet()


def recent(size: int) -> Callable[[Callable[..., _Result]], Callable[..., _Result]]:
    """`lru_cache(size)`, for a function whose arguments or results hold any of a user's text."""

    def decorate(function: Callable[..., _Result]) -> Callable[..., _Result]:
        cached = lru_cache(size)(function)
        _caches.add(cached)
        return cached

    return decorate


def forget() -> None:
    """Empties every cache that `recent` has made."""
    for cached in list(_caches):
        cached.cache_clear()
    re.purge()  # Some patterns are built from a summary's names.
