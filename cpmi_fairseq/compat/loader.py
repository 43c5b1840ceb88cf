"""Runs fairseq's import with the repairs around it."""

from collections.abc import Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any


class _RepairingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        from .dataclass_defaults import hashable_configs
        from .root_logger import untouched_root_logger

        with hashable_configs(), untouched_root_logger():
            super().exec_module(module)

        from . import (
            checkpoint_copies,
            distributed,
            encoder_fast_path,
            hydra_plugins,
            ngram_blocking,
            numpy_aliases,
            safe_loading,
            user_dir,
        )

        checkpoint_copies.repair()
        distributed.repair()
        encoder_fast_path.repair()
        hydra_plugins.repair()
        ngram_blocking.repair()
        numpy_aliases.repair()
        safe_loading.repair()
        user_dir.repair()


def repairing_spec(name: str, finders: Sequence[Any]) -> ModuleSpec | None:
    """Find fairseq as Python would, and swap in the loader that repairs it."""
    for finder in finders:
        spec: ModuleSpec | None = finder.find_spec(name, None)
        if spec is not None:
            if spec.origin is not None:
                spec.loader = _RepairingLoader(name, spec.origin)
            return spec
    return None
