"""Finding a Hugging Face model's files, with failures cut down to one line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

from cpmi_fairseq.core.errors import CpmiError, first_line

_COMMIT = re.compile(r"[0-9a-f]{40}")


def file_of(source: str, name: str, revision: str | None = None) -> Path:
    """A file of a folder, or of a model on the hub. A cached commit needs no network."""
    if Path(source).is_dir():
        return Path(source, name).resolve(strict=True)
    is_pinned = _COMMIT.fullmatch(revision or "")
    cached = try_to_load_from_cache(source, name, revision=revision) if is_pinned else None
    return Path(
        cached if isinstance(cached, str) else hf_hub_download(source, name, revision=revision)
    )


def commit_of(source: str, revision: str | None = None) -> str | None:
    """The commit that a name and a branch, tag or commit stand for. A folder has none."""
    if Path(source).is_dir():
        return None
    with explained(source):
        return file_of(source, "config.json", revision).parent.name


@contextmanager
def explained(source: str) -> Iterator[None]:
    try:
        yield
    except CpmiError:
        raise
    except Exception as error:  # Hub, safetensors and pickle errors share no base class.
        raise CpmiError(f"{source}: {_cause(source, error)}") from error


def _cause(source: str, error: Exception) -> str:
    # transformers wraps the hub's errors in its own.
    causes = error, error.__cause__

    def is_from(kind: type[Exception]) -> bool:
        return any(isinstance(each, kind) for each in causes)

    if "trust_remote_code" in str(error):
        return "needs code of its own to load, and no code from a model is ever run"
    if is_from(errors.GatedRepoError):
        return "is gated; ask for access on its Hugging Face page, and log in with `hf auth login`"
    if is_from(errors.RevisionNotFoundError):
        return "has no such revision on Hugging Face"
    if isinstance(error, ImportError):
        return f"needs a package that is not installed ({first_line(error)})"
    if Path(source).is_dir():
        return f"cannot be read as a Hugging Face model ({first_line(error)})"
    if is_from(errors.RepositoryNotFoundError):
        return "no such file or folder, and no such public model on Hugging Face"
    if is_from(errors.LocalEntryNotFoundError):
        return "no such file, folder or cached model, and Hugging Face is unreachable or refused it"
    return f"no such file or folder, and Hugging Face did not serve it ({first_line(error)})"
