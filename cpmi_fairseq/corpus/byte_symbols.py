"""The characters that byte-level tokenizers, such as GPT-2's, write for bytes."""

import re

# A printable byte is written as itself, and the others as U+0100 onwards.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_OTHERS = [byte for byte in range(0x100) if byte not in _PRINTABLE]
_BYTE_OF = {chr(byte): bytes([byte]) for byte in _PRINTABLE} | {
    chr(0x100 + place): bytes([byte]) for place, byte in enumerate(_OTHERS)
}
_FALLBACK_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


def bytes_of(token: str) -> bytes:
    """The bytes that a token such as `Ġcaf` or `Ã©` stands for."""
    return b"".join(_BYTE_OF.get(each) or each.encode("utf-8", "replace") for each in token)


def fallback_byte(token: str) -> bytes | None:
    """The byte that a SentencePiece token such as `<0xC3>` stands for; None for any other token."""
    match = _FALLBACK_TOKEN.fullmatch(token)
    return bytes.fromhex(match[1]) if match else None
