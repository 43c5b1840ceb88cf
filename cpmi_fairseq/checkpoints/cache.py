"""Converted models, kept under the user's cache folder."""

import hashlib
import json
import os
import re
import shutil
import warnings
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from cpmi_fairseq.checkpoints.card import CARD_FILE, MODEL_FILE, ModelCard
from cpmi_fairseq.checkpoints.checksums import CHECKSUMS_FILE, is_intact, write_checksums
from cpmi_fairseq.core.errors import CpmiError, CpmiWarning
from cpmi_fairseq.core.files import staged

# Part of each folder's name. Changing it would orphan every cached model.
_LAYOUT = 1
# A byte-level BPE has a token for each byte and each merge, and perhaps an end of text.
_BYTES, _MOST_UNMERGED_TOKENS = 256, 1


def cache_root() -> Path:
    return Path(os.environ.get("CPMI_CACHE") or user_cache_path("cpmi-fairseq"))


def cached_folder(source: str, variant: str, write: Callable[[Path], None]) -> Path:
    """The folder made from a Hugging Face name or folder; `write` makes it the first time.

    A name is never looked up again, so a cached model needs no network. A damaged folder is
    made again, and so is one that lacks a setting which is now honoured.
    """
    identity = repr((_LAYOUT, _identity(source), variant))
    label = re.sub(r"[^\w.]+", "-", Path(source).name)[:60]
    folder = (
        cache_root() / "models" / f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:16]}"
    )
    if is_intact(folder) and not _is_outdated(folder):
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        for abandoned in folder.parent.glob(f".*{folder.name}.*.partial"):
            shutil.rmtree(abandoned)
        if not is_intact(folder):
            _rebuild(folder, source, write)
        elif _is_outdated(folder):
            # Without its source it stays usable, and goes on warning of what it lacks.
            with suppress(CpmiError):
                _replace(folder, write)
    return folder


def _is_outdated(folder: Path) -> bool:
    return "repetition_penalty" in ModelCard.read(folder).ignored


def _replace(folder: Path, write: Callable[[Path], None]) -> None:
    with staged(folder) as scratch:
        write(scratch)
        write_checksums(scratch)
        shutil.rmtree(folder, ignore_errors=True)


def _rebuild(folder: Path, source: str, write: Callable[[Path], None]) -> None:
    is_damaged = (folder / CHECKSUMS_FILE).exists()
    try:
        _replace(folder, write)
    except CpmiError as error:
        if not folder.exists():
            raise
        # Version 0.1 wrote no checksums. Its folders stay usable without the network.
        if is_damaged or not _looks_whole(folder):
            raise CpmiError(
                f"{folder}: this cached model is damaged, and cannot be made again ({error}); "
                "run the command once more when its source can be read"
            ) from None
        write_checksums(folder)
    if is_damaged:
        message = f"the cached copy of {source} was damaged, and has been made again"
        warnings.warn(message, CpmiWarning, stacklevel=1)


def _looks_whole(folder: Path) -> bool:
    """What can be checked without checksums: the weights' own CRCs, and the count of merges."""
    try:
        tokens = json.loads((folder / "encoder.json").read_bytes())
        merges = (folder / "vocab.bpe").read_bytes().count(b"\n") - 1
        if not 0 <= len(tokens) - _BYTES - merges <= _MOST_UNMERGED_TOKENS:
            return False
        if not (folder / MODEL_FILE).exists():
            return not (folder / CARD_FILE).exists()
        with zipfile.ZipFile(folder / MODEL_FILE) as weights:
            return (folder / CARD_FILE).exists() and weights.testzip() is None
    except (OSError, ValueError, zipfile.BadZipFile):
        return False


def _identity(source: str) -> object:
    if not Path(source).is_dir():
        return source
    files = sorted(path for path in Path(source).resolve().iterdir() if path.is_file())
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
