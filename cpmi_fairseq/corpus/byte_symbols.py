"""The characters that byte-level tokenizers, such as GPT-2's, write for bytes."""

# A printable byte is written as itself, and the others as U+0100 onwards.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_OTHERS = [byte for byte in range(0x100) if byte not in _PRINTABLE]
_BYTE_OF = {chr(byte): bytes([byte]) for byte in _PRINTABLE} | {
    chr(0x100 + place): bytes([byte]) for place, byte in enumerate(_OTHERS)
}


def bytes_of(token: str) -> bytes:
    """The bytes that a token such as `Ġcaf` or `Ã©` stands for."""
    return b"".join(_BYTE_OF.get(each) or each.encode("utf-8", "replace") for each in token)
