"""Noticing that a cached folder is no longer as it was written."""

from pathlib import Path

import xxhash

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format

CHECKSUMS_FILE = "checksums.json"
CHECKSUMS_FORMAT = Format("cpmi-checksums", 1)
_CHUNK_BYTES = 1 << 20


def write_checksums(folder: Path) -> None:
    files = (path for path in sorted(folder.iterdir()) if path.name != CHECKSUMS_FILE)
    CHECKSUMS_FORMAT.write(folder / CHECKSUMS_FILE, {"files": {p.name: _hash(p) for p in files}})


def is_intact(folder: Path) -> bool:
    """Whether the folder has checksums, and every file still matches its own."""
    try:
        files = CHECKSUMS_FORMAT.read(folder / CHECKSUMS_FILE)["files"]
        return all(_hash(folder / name) == checksum for name, checksum in files.items())
    except (CpmiError, KeyError, OSError):
        return False


def _hash(path: Path) -> str:
    digest, chunk = xxhash.xxh3_64(), memoryview(bytearray(_CHUNK_BYTES))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(chunk):
            digest.update(chunk[:size])
    return digest.hexdigest()
