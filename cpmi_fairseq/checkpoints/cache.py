"""Converted models, kept under the user's cache folder."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from cpmi_fairseq.checkpoints.card import CARD_FORMAT


def cache_root() -> Path:
    return Path(os.environ.get("CPMI_CACHE") or user_cache_path("cpmi-fairseq"))


def cached_folder(source: str, variant: str, write: Callable[[Path], None]) -> Path:
    """The folder made from a Hugging Face name or folder; `write` makes it the first time.

    A name is never looked up again, so a cached model needs no network.
    """
    identity = repr((CARD_FORMAT.version, _identity(source), variant))
    label = re.sub(r"[^\w.]+", "-", Path(source).name)[:60]
    folder = (
        cache_root() / "models" / f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    )
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            for abandoned in folder.parent.glob(f".{folder.name}.*.partial"):
                shutil.rmtree(abandoned)
            if not folder.exists():
                write(folder)
    return folder


def _identity(source: str) -> object:
    if not Path(source).is_dir():
        return source
    files = sorted(path for path in Path(source).resolve().iterdir() if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
