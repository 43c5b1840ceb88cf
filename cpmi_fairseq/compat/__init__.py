"""Repairs that let fairseq 0.12.2 run on current Python, torch and numpy.

fairseq's commands import fairseq before any --user-dir, so a .pth file calls `install` when
Python starts. This module therefore imports nothing, and the repairs load only with fairseq.
The package is installed under a second name too, so its own imports are all relative.
"""

import sys


class _FairseqFinder:
    """Notices `import fairseq` and leaves every other import alone."""

    repairs_fairseq = True

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != "fairseq":
            return None
        from .loader import repairing_spec

        return repairing_spec(name, [finder for finder in sys.meta_path if finder is not self])


def install() -> None:
    """Have fairseq repaired when it is imported. Calling this again does nothing."""
    if not any(hasattr(finder, "repairs_fairseq") for finder in sys.meta_path):
        sys.meta_path.insert(0, _FairseqFinder())  # type: ignore[arg-type]
