"""CPMI decoding for fairseq. Importing this package imports neither torch nor fairseq."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from cpmi_fairseq import compat
from cpmi_fairseq.core.version import VERSION

if TYPE_CHECKING:
    from cpmi_fairseq.api.repairer import Repairer
    from cpmi_fairseq.api.summarizer import Summarizer
    from cpmi_fairseq.core.documents import Document
    from cpmi_fairseq.core.errors import CpmiError
    from cpmi_fairseq.core.records import Record
    from cpmi_fairseq.core.settings import Settings
    from cpmi_fairseq.decoding.processor import CpmiLogitsProcessor
    from cpmi_fairseq.detection.detector import Detector

__all__ = [
    "CpmiError",
    "CpmiLogitsProcessor",
    "Detector",
    "Document",
    "Record",
    "Repairer",
    "Settings",
    "Summarizer",
]

_HOME_OF = {
    "CpmiError": "core.errors",
    "CpmiLogitsProcessor": "decoding.processor",
    "Detector": "detection.detector",
    "Document": "core.documents",
    "Record": "core.records",
    "Repairer": "api.repairer",
    "Settings": "core.settings",
    "Summarizer": "api.summarizer",
}

__version__ = VERSION


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOME_OF[name]}"), name)


compat.install()
if sys.modules.get("fairseq"):
    importlib.import_module(f"{__name__}.tasks")
