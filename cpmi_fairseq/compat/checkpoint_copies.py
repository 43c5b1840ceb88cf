"""fairseq copies each checkpoint over checkpoint_last.pt in place; a kill then ruins the run."""

from pathlib import Path

from fairseq import checkpoint_utils
from fairseq.file_io import PathManager


class _PathManagerWithWholeCopies(PathManager):
    @staticmethod
    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        if not PathManager.supports_rename(dst_path):
            return PathManager.copy(src_path, dst_path, overwrite)
        partial = f"{dst_path}.tmp"
        copied = PathManager.copy(src_path, partial, overwrite=True)
        Path(partial).replace(dst_path)
        return copied


def repair() -> None:
    checkpoint_utils.PathManager = _PathManagerWithWholeCopies
