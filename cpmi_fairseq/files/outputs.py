"""Output files, which a command may replace only if it wrote them and nobody has changed them.

The proof is a receipt beside the file, `.NAME.cpmi`. It holds checksums and counts, and no text.
"""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import naming, staged
from cpmi_fairseq.core.formats import Format

RECEIPT_FORMAT = Format("cpmi-receipt", 1)
ADVICE = "choose another output file, or delete this one"

_CHUNK_BYTES = 1 << 20


class OutputFile:
    """A file that `command` writes. Call `check` before any slow work; writing checks again."""

    def __init__(self, path: Path, command: str) -> None:
        refuse_special_file(path)
        self.path, self._command = path, command
        self._target = path.resolve()  # A link stays a link.
        self._receipt = receipt_of(path)
        self._adopted: dict[str, Any] = {}
        self._appended = hashlib.sha256()

    def check(self) -> dict[str, Any]:
        """Refuse a file that must stay, or return the notes that it was written with."""
        return next(iter(self._present_state().values()), {})

    def adopt(self, texts: Iterable[str]) -> None:
        """Allow a file without a receipt to be replaced if it holds exactly `texts`."""
        self._adopted = {_checksum(map(_encoded, texts)): {}}

    @contextmanager
    def replacing(self, notes: dict[str, Any] | None = None) -> Iterator[Path]:
        """Yield a scratch path that becomes the file if the block succeeds."""
        with staged(self._target) as scratch:
            yield scratch
            # The receipt covers both states, so it is right whenever the process is killed.
            self._write_receipt(self._present_state() | {_checksum_of(scratch): notes or {}})
            if self._target.exists():
                shutil.copymode(self._target, scratch)

    def write(self, texts: Iterable[str], notes: dict[str, Any] | None = None) -> None:
        with self.replacing(notes) as scratch, scratch.open("wb") as file:
            file.writelines(map(_encoded, texts))

    def append(self, text: str) -> None:
        """Add to a file that began with `write([])`, so that it can be read while it grows."""
        before = self._appended.hexdigest()
        self._appended.update(_encoded(text))
        self._write_receipt({before: {}, self._appended.hexdigest(): {}})
        with naming(self.path), self._target.open("ab") as file:
            file.write(_encoded(text))

    def _present_state(self) -> dict[str, dict[str, Any]]:
        """The file's checksum with its notes, or nothing if there is no content to lose."""
        if not self._target.exists() or self._target.stat().st_size == 0:
            return {}
        written = self._read_receipt()
        known, checksum = self._adopted | written, _checksum_of(self._target)
        if checksum in known:
            return {checksum: known[checksum]}
        if written or self._adopted:
            raise CpmiError(f"{self.path}: was changed after it was written; {ADVICE}")
        raise CpmiError(f"{self.path}: already exists, and is not this command's file; {ADVICE}")

    def _read_receipt(self) -> dict[str, dict[str, Any]]:
        try:
            receipt = RECEIPT_FORMAT.read(self._receipt)
            return dict(receipt["states"]) if receipt["command"] == self._command else {}
        except (FileNotFoundError, KeyError, TypeError, ValueError):
            return {}  # A damaged receipt proves nothing.

    def _write_receipt(self, states: dict[str, dict[str, Any]]) -> None:
        try:
            RECEIPT_FORMAT.write(self._receipt, {"command": self._command, "states": states})
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None


def receipt_of(path: Path) -> Path:
    target = path.resolve()
    return target.with_name(f".{target.name}.cpmi")


def claim(path: Path, command: str) -> OutputFile:
    """The output file at `path`, checked, and with its folder made."""
    output = OutputFile(path, command)
    output.check()
    path.parent.mkdir(parents=True, exist_ok=True)
    return output


def refuse_special_file(path: Path) -> None:
    if path.is_dir():
        raise CpmiError(f"{path}: is a folder; name a file")
    if path.exists() and not path.is_file():
        raise CpmiError(f"{path}: is a device or a pipe; name a regular file")


def _encoded(text: str) -> bytes:
    # The escapes are for file names that are not UTF-8.
    return text.encode(errors="backslashreplace")


def _checksum(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


def _checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return _checksum(iter(lambda: file.read(_CHUNK_BYTES), b""))
