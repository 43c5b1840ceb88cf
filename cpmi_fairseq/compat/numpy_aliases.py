"""Four fairseq modules use `np.int`, `np.float` or `np.compat`, which numpy has removed."""

import importlib
from types import SimpleNamespace
from typing import Any

import numpy

_MODULES = (
    "fairseq.data.data_utils",
    "fairseq.data.language_pair_dataset",
    "fairseq.data.token_block_dataset",
    "fairseq.modules.dynamic_crf_layer",
)


class _NumpyWithAliases:
    compat = SimpleNamespace(long=int)
    int = int
    float = float

    def __getattr__(self, name: str) -> Any:
        return getattr(numpy, name)


def repair() -> None:
    for name in _MODULES:
        vars(importlib.import_module(name))["np"] = _NumpyWithAliases()
