"""The symbols of a fairseq dictionary that stand for no text."""

import re

MARKERS = ("<s>", "<pad>", "</s>", "<unk>")
_FILLER = re.compile(r"madeupword\d+|<mask>")


def is_filler(symbol: str) -> bool:
    """Whether the symbol only takes up a row, and never stands in text."""
    return _FILLER.fullmatch(symbol) is not None
