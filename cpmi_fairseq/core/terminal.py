"""Showing users' text on a terminal, which would obey any control characters in it."""

# Unicode has a picture for each ASCII control (␛ for escape), but none for those after them.
_SHOWN = {
    **{code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\t\n"},
    0x7F: "␡",
    **{code: f"\\x{code:02x}" for code in range(0x80, 0xA0)},
}


def printable(text: str) -> str:
    """`text` with every control character but tab and line feed made visible."""
    return text.translate(_SHOWN)
