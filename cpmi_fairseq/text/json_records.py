"""JSON read as records: a block for each value, with its keys and the record that it belongs to."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cpmi_fairseq.text.blocks import Block, Cell
from cpmi_fairseq.text.sentences import sentence_spans

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}\[\]]|[^\s"{}\[\],:]+')
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_WORD_BREAK = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])")
_NAMING_KEY = re.compile(
    r"(?i)(?:\w+ )?(?:name|title)|id|key|label|subject|company|customer|product|sku|item"
)
_IN_WORDS = {"true": "yes", "false": "no", "null": "unknown"}
_MOST_KEYS, _MOST_NAMING_FIELDS, _MOST_NAME_CHARACTERS = 4, 3, 80
# Records that are nested deeper than this take their names from those around them.
_DEEPEST_RECORD = 16


@dataclass
class _Value:
    """A string, a number or the like at `[start:end]`, or a container with its `members`."""

    start: int
    end: int
    key: str = ""
    key_start: int | None = None
    members: list["_Value"] = field(default_factory=list)


def is_json(text: str) -> bool:
    """Whether `text` is a JSON object or array, or several in a row, as JSON Lines is."""
    decoder, end = json.JSONDecoder(parse_int=str, strict=False), 0
    while start := _NOT_SPACE.search(text, end):
        if start[0] not in "{[":
            return False
        try:
            _, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            return False
    return end > 0


def json_blocks(text: str, offset: int = 0) -> list[Block]:
    """A block for each value of a text that `is_json`, or for each sentence of a long string.

    Its one cell is the raw value. Its parents are records, whose label holds the fields that
    identify them.
    """
    found: list[Block] = []
    waiting: list[tuple[_Value, tuple[str, ...], Block | None]] = [(_parsed(text), (), None)]
    while waiting:
        value, keys, record = waiting.pop()
        keys = (*keys, value.key)[-_MOST_KEYS:] if value.key else keys
        if not value.members:
            found += _value_blocks(text, offset, value, " ".join(keys), record)
            continue
        name = _name(text, value)
        if name and not (record and len(record.parents) >= _DEEPEST_RECORD):
            start = offset + value.start
            record = Block("record", "", start, start, record, name)
        waiting += [(member, keys, record) for member in reversed(value.members)]
    return found


def decoded(raw: str) -> str:
    """A part of a JSON string, without its escapes."""
    text = _ESCAPES.sub(lambda escapes: json.loads(f'"{escapes[0]}"'), raw)
    return text.encode(errors="replace").decode()  # An escape may be half a character.


def value_in_words(raw: str) -> str:
    if "".join(raw.split()) in ("{}", "[]"):
        return "empty"
    return _IN_WORDS.get(raw) or decoded(raw)


def _parsed(text: str) -> _Value:
    """The standard library's parser gives no offsets. It has checked the text, so this need not."""
    open_values = [_Value(0, 0)]
    key: re.Match[str] | None = None
    for token in _TOKEN.finditer(text):
        inner = open_values[-1]
        if token[0] in ("}", "]"):
            open_values.pop()
        elif key is None and len(open_values) > 1 and text[inner.start] == "{":
            key = token
        else:
            value = _Value(*token.span())
            if key:
                words = _WORD_BREAK.sub(" ", decoded(key[0][1:-1])).strip()
                value.key, value.key_start, key = words[:_MOST_NAME_CHARACTERS], key.start(), None
            inner.members.append(value)
            if token[0] in ("{", "["):
                open_values.append(value)
    return open_values[0]


def _name(text: str, record: _Value) -> str:
    """The fields that name a record, or else its first short text, which usually does."""
    short = [
        (member.key, text[member.start : member.end])
        for member in record.members
        if member.key and not member.members and member.end - member.start <= _MOST_NAME_CHARACTERS
    ]
    naming = [(key, raw) for key, raw in short if _NAMING_KEY.fullmatch(key)]
    if not naming and record.key_start is None:
        naming = [(key, raw) for key, raw in short if raw[0] == '"'][:1]
    fields = ((key, decoded(raw.removeprefix('"').removesuffix('"'))) for key, raw in naming)
    names = [name if key.lower() == "name" else f"{key} {name}" for key, name in fields if name]
    return ", ".join(names[:_MOST_NAMING_FIELDS])


def _value_blocks(
    text: str, offset: int, value: _Value, keys: str, record: Block | None
) -> list[Block]:
    raw = text[value.start : value.end]
    spans = list(_sentences(raw)) if raw[0] == '"' else []
    found = []
    for first, last in spans or [(0, len(raw))]:
        start = offset + value.start + first
        cell = Cell(raw[first:last], start)
        end = start + len(cell.text)
        found.append(Block("value", cell.text, start, end, record, keys, cells=(cell,)))
    if len(found) > 1:
        return found
    # A short value means little to a reader without its key.
    start = value.start if value.key_start is None else value.key_start
    whole = text[start : value.end]
    return [replace(found[0], text=whole, start=offset + start, end=offset + value.end)]


def _sentences(string: str) -> Iterator[tuple[int, int]]:
    """The sentences between a JSON string's quotation marks. An escaped line break ends one."""
    spaced = {"\\n": "\n\n", "\\r": "  ", "\\t": "  ", '\\"': '""'}
    shown = re.sub(r"\\.", lambda escape: spaced.get(escape[0], escape[0]), string[:-1])
    for line in re.compile(r"[^\n]+").finditer(shown, 1):
        yield from sentence_spans(shown, *line.span())
