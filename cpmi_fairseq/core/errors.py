"""The one error, and the one warning, that users are meant to see."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class CpmiError(ValueError):
    """Bad input, settings or model. The message is one line and names the cause."""


class NotConvertibleError(CpmiError):
    """A sound Hugging Face model that cannot be made a fairseq checkpoint."""


class CpmiWarning(UserWarning):
    """A result may differ from what the user expects. The message is one line."""


@contextmanager
def one_line_warnings() -> Iterator[None]:
    """Print each CpmiWarning of the block as a command would, without Python's file and line."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CpmiWarning)
        yield
    for each in {str(each.message): each for each in caught}.values():
        if each.category is CpmiWarning:
            print(f"cpmi: warning: {each.message}", file=sys.stderr)
        else:
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
