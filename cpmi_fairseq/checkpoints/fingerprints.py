"""Short hashes that tell models apart."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

_SAMPLES, _SAMPLE_BYTES = 256, 1 << 14


def fingerprint(about: str, files: Iterable[Path] = ()) -> str:
    """A hash of `about` and of samples of the files, since hashing them whole takes seconds."""
    digest = hashlib.sha256(about.encode())
    for path in files:
        size = path.stat().st_size
        with path.open("rb") as file:
            for sample in range(_SAMPLES):
                file.seek(size * sample // _SAMPLES)
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]
