"""Python 3.11 refuses unhashable field defaults; fairseq and hydra use config instances as such."""

import dataclasses
import functools
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def hashable_configs() -> Iterator[None]:
    """Make the dataclasses of fairseq and hydra hashable as they are defined."""
    # First, so that torch's modules bind the real decorator.
    importlib.import_module("torch")
    real_dataclass = dataclasses.dataclass

    def dataclass(cls: Any = None, /, **options: Any) -> Any:
        if cls is None:
            return functools.partial(dataclass, **options)
        cls = real_dataclass(cls, **options)
        if cls.__hash__ is None and cls.__module__.startswith(("fairseq.", "hydra.")):
            cls.__hash__ = object.__hash__
        return cls

    dataclasses.dataclass = dataclass
    try:
        yield
    finally:
        dataclasses.dataclass = real_dataclass
