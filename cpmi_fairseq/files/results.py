"""Reading and writing result files: one JSON record a line."""

import json
from collections.abc import Iterator
from pathlib import Path

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.terminal import DIRECTION_CONTROLS, DIRECTION_MARKS
from cpmi_fairseq.files.lines import read_json_lines

# JSON allows these raw. But terminals obey the controls, many line readers split on the breaks,
# and UTF-8 cannot hold the surrogates that stand for the bytes of a Latin-1 file name.
_CONTROLS = (*range(0x7F, 0xA0), *DIRECTION_CONTROLS, *DIRECTION_MARKS)
_ESCAPED = {code: f"\\u{code:04x}" for code in (*_CONTROLS, 0x2028, 0x2029, *range(0xD800, 0xE000))}


def escape_controls(json_text: str) -> str:
    """The same JSON value, spelt so that it is safe to print."""
    return json_text.translate(_ESCAPED)


def json_line(fields: object) -> str:
    return escape_controls(json.dumps(fields, ensure_ascii=False)) + "\n"


def read_results(path: Path) -> Iterator[Record]:
    return (Record.from_json(stored, place) for place, stored in read_json_lines(path))
