"""A speech task calls `logging.basicConfig` on import, which turns on every library's chatter."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def untouched_root_logger() -> Iterator[None]:
    # basicConfig does nothing while the root logger has a handler.
    placeholder = logging.NullHandler()
    logging.root.addHandler(placeholder)
    try:
        yield
    finally:
        logging.root.removeHandler(placeholder)
