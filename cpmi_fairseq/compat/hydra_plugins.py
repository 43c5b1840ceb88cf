"""hydra 1.0 loads its plugins with `find_module`, which Python 3.12 removed."""

import importlib
import pkgutil
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from hydra.core import plugins

_IMPORTER = SimpleNamespace(
    find_module=lambda name: SimpleNamespace(load_module=importlib.import_module)
)


def _walk_packages(**options: Any) -> Iterator[tuple[Any, str, bool]]:
    for module in pkgutil.walk_packages(**options):
        yield _IMPORTER, module.name, module.ispkg


def repair() -> None:
    plugins.pkgutil = SimpleNamespace(walk_packages=_walk_packages)
