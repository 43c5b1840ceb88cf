"""Progress within a long document, and keeping its parts' summaries where there is an output."""

from pathlib import Path

from tqdm import tqdm

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.files.part_store import PartFolder


class PartProgress:
    def __init__(self, output: Path | None) -> None:
        self._folder = PartFolder(output) if output else None
        self._bar: tqdm | None = None

    def get(self, key: str) -> Record | None:
        return self._folder.get(key) if self._folder else None

    def put(self, key: str, record: Record, done: int, total: int) -> None:
        if self._folder:
            self._folder.put(key, record)
        if self._bar is None:
            self._bar = tqdm(total=total, initial=done - 1, unit="part", leave=False, disable=None)
        self._bar.update()
        if done == total:
            self._bar.close()
            self._bar = None

    def clear(self) -> None:
        if self._folder:
            self._folder.clear()
