"""Opening compressed files, with a limit on what they may unpack to."""

import functools
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from cpmi_fairseq.core.errors import CpmiError

# Text packs about four to one, and the XML in an Office file about twenty to one.
MAX_RATIO = 100
ALWAYS_ALLOWED_BYTES = 64_000_000

# Office wraps a file that has a password in the container of its old binary formats.
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_CHUNK_BYTES = 1 << 20


@contextmanager
def open_bytes(path: Path, name: object) -> Iterator[IO[bytes]]:
    """Open `path` for reading. A name that ends in .gz is unpacked on the way."""
    if path.suffix.lower() != ".gz":
        with path.open("rb") as file:
            yield file
        return
    status = path.stat()
    _check_gzip(path, name, (status.st_size, status.st_mtime_ns))
    with gzip.open(path) as unpacked:
        yield cast(IO[bytes], unpacked)


def read_bytes(path: Path, name: object, limit: int, advice: str = "") -> bytes:
    with open_bytes(path, name) as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise CpmiError(f"{name}: over the limit of {limit // 1_000_000} MB{advice}")
    return content


def check_unpacked_size(size: int, path: Path, name: object) -> None:
    if size > max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * path.stat().st_size):
        raise CpmiError(
            f"{name}: unpacks past the limit of {ALWAYS_ALLOWED_BYTES // 1_000_000} MB "
            f"and {MAX_RATIO} times its own size"
        )


def check_office_file(file: IO[bytes], path: Path, name: object) -> None:
    """Refuse a .docx or .xlsx that is locked, or that unpacks past the limit."""
    if file.read(len(_OLD_OFFICE_MAGIC)) == _OLD_OFFICE_MAGIC:
        raise CpmiError(
            f"{name}: is locked with a password, or is in Office's old binary format; "
            "save a copy without the password, as .docx or .xlsx"
        )
    # zipfile never reads more than these declared sizes.
    check_unpacked_size(
        sum(each.file_size for each in zipfile.ZipFile(file).infolist()), path, name
    )


@functools.lru_cache(maxsize=8)
def _check_gzip(path: Path, name: object, size_and_time: tuple[int, int]) -> None:
    """Unpack the file once and keep nothing, which is quick, to find its size and any damage."""
    size = 0
    try:
        with gzip.open(path) as unpacked:
            while chunk := unpacked.read(_CHUNK_BYTES):
                size += len(chunk)
                check_unpacked_size(size, path, name)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CpmiError(f"{name}: is damaged, or not a gzip file ({error})") from None
