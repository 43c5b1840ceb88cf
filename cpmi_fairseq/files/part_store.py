"""The summaries of a long document's parts, kept beside the output until the run is over."""

import json
import shutil
from pathlib import Path

from cpmi_fairseq.core.files import read_text, write_text
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.core.records import Record


class PartFolder:
    """A result record a file, so that several workers can share the folder."""

    def __init__(self, output: Path) -> None:
        self._folder = output.with_name(f"{output.name}.pieces")

    def get(self, key: str) -> Record | None:
        path = self._folder / f"{key}.json"
        return Record.from_json(parse_json(read_text(path), path), path) if path.exists() else None

    def put(self, key: str, record: Record) -> None:
        write_text(self._folder / f"{key}.json", json.dumps(record.to_json()))

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
