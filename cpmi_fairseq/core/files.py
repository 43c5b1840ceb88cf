"""Reading text, and writing files and folders so that a kill never leaves half of one."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def decode(raw: bytes, where: object) -> str:
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CpmiError(
            f"{where}: not UTF-8 (byte {error.start + 1} is 0x{error.object[error.start]:02x}); "
            "save the file as UTF-8"
        ) from None


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), path)


@contextmanager
def naming(name: object, scratch: Path | None = None) -> Iterator[None]:
    """Put `name` in the error of a full disk, which names no file, and in those about `scratch`."""
    try:
        yield
    except OSError as error:
        is_nameless = error.filename is None and error.errno in _NO_ROOM
        if is_nameless or (scratch and str(error.filename) == str(scratch)):
            raise OSError(error.errno, error.strerror, str(name)) from None
        raise


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds.

    Build a file or a folder there. A folder can only replace an empty one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with naming(path, scratch):
            yield scratch
            scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with staged(path) as scratch:
        # The escapes are for file names that are not UTF-8.
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
