"""Calling the libraries that read files, and reporting what they could not read."""

import importlib
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cpmi_fairseq.core.errors import CpmiError, first_line


class MissingExtraError(CpmiError):
    """The installation is at fault and not the file, so the file is never skipped."""


def library(module: str, name: object) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise MissingExtraError(
            f"{name}: reading it needs {module.partition('.')[0]}, from the extra `files`; run "
            "`scripts/setup.sh files` or `pip install 'cpmi-fairseq[files]'`"
        ) from None


@contextmanager
def reading_as(kind: str, name: object) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one line."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They concern styles and the like, not the text.
            yield
    except (CpmiError, PermissionError):
        raise
    except Exception as error:  # Zip, XML and each library's own errors share no base class.
        raise CpmiError(f"{name}: is damaged, or not {kind} ({first_line(error)})") from None


def unread_warnings(counts: Mapping[str, int]) -> tuple[str, ...]:
    """A warning for each kind of content, named in the plural, of which some was not read."""
    return tuple(f"{kind} were not read ({count:,})" for kind, count in counts.items() if count > 0)
