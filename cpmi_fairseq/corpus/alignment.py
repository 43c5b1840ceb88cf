"""Where each token lies in a text that may be cased, spaced or punctuated differently."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from cpmi_fairseq.corpus.byte_symbols import bytes_of, fallback_byte

_MARKERS = frozenset({"<s>", "</s>", "<pad>", "<unk>"})


@dataclass(frozen=True)
class Alignment:
    """`spans[i]` is the characters of token i. Tokens that share a character both span it.

    `match` is the share of the tokens' letters and digits that the text holds in the same order.
    """

    spans: list[tuple[int, int]]
    match: float


def align(tokens: Sequence[str], text: str) -> Alignment:
    """Place byte-level, Moses or SentencePiece tokens in `text`, by the reading that fits best."""
    # Compared as bytes, because a GPT-2 token can be part of a character.
    target, characters = _without_spaces([_utf8(character) for character in text])
    if not target:
        return Alignment([(0, 0)] * len(tokens), 0.0 if tokens else 1.0)
    readings = [
        _without_spaces([b"" if token in _MARKERS else read(token) for token in tokens])
        for read in (bytes_of, _read_moses, _read_sentencepiece)
    ]
    source, owners = min(readings, key=lambda reading: _distance(reading[0], target))
    places, match = _place_bytes(source, target)
    spans: dict[int, tuple[int, int]] = {}
    for owner, place in zip(owners, places, strict=True):
        start = spans[owner][0] if owner in spans else characters[place]
        spans[owner] = (start, characters[place] + 1)
    # A token with no visible byte, such as a lone space, goes with the character after it.
    start, complete = characters[-1], []
    for index in reversed(range(len(tokens))):
        complete.append(spans.get(index, (start, start + 1)))
        start = complete[-1][0]
    return Alignment(complete[::-1], match)


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _read_sentencepiece(token: str) -> bytes:
    return fallback_byte(token) or _utf8(token.replace("▁", " "))


def _read_moses(token: str) -> bytes:
    return _utf8("-" if token == "@-@" else html.unescape(token.removesuffix("@@")))


def _without_spaces(pieces: Sequence[bytes]) -> tuple[bytes, list[int]]:
    """The pieces joined and lowercased, and the piece that each byte came from."""
    visible = [b"".join(piece.lower().split()) for piece in pieces]
    return b"".join(visible), [index for index, piece in enumerate(visible) for _ in piece]


def _distance(source: bytes, target: bytes) -> float:
    return 0.0 if source == target else 1 - SequenceMatcher(None, source, target).quick_ratio()


def _place_bytes(source: bytes, target: bytes) -> tuple[list[int], float]:
    """The target position of each source byte, never decreasing, and the share that matched."""
    if target.startswith(source):
        return list(range(len(source))), 1.0
    places: list[int] = []
    missed = 0
    edits = SequenceMatcher(None, source, target, autojunk=False).get_opcodes()
    for kind, start, end, target_start, target_end in edits:
        size, target_size = end - start, target_end - target_start
        if kind == "delete":
            places += [max(target_start - 1, 0)] * size
        else:
            places += [target_start + step * target_size // size for step in range(size)]
        if kind != "equal":
            missed += _count_letters(source[start:end])
    return places, 1 - missed / max(_count_letters(source), 1)


def _count_letters(text: bytes) -> int:
    return sum(character.isalnum() for character in text.decode("utf-8", "ignore"))
