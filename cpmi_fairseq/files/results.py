"""Reading and writing result files: one JSON record a line."""

import json
from collections.abc import Iterator
from pathlib import Path

from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.files.lines import read_lines

# JSON allows these raw, but many line readers split on them.
_ESCAPED_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def json_line(fields: object) -> str:
    return json.dumps(fields, ensure_ascii=False).translate(_ESCAPED_BREAKS) + "\n"


def read_results(path: Path) -> Iterator[Record]:
    for number, line in enumerate(read_lines(path, path), start=1):
        if line.strip():
            place = f"{path}, line {number}"
            yield Record.from_json(parse_json(line, place), place)
