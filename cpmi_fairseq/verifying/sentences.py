"""What a sentence of a summary owes to those around it."""

import re
from collections.abc import Iterable

from cpmi_fairseq.text.words import content_stems

_FINISHED = re.compile(r"[.!?…。！？][\"')\]”’*_]*\Z")
_LEANS_BACK = re.compile(
    r"""\W*(?:
        (?:but|and|however|also|so|yet|meanwhile|instead|then|later|another|other|both|that|such)\b
        |(?:[\w-]+,\ )?(?:he|she|it|they|his|her|its|their|this|these|those)\b
        |the\ (?:pair|latter|former|same|move|\d+-year-old(?=,|\ (?:was|has|had|is|will|\w+ed)\b))
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_MOSTLY = 0.8


def is_finished(sentence: str) -> bool:
    return bool(_FINISHED.search(sentence))


def leans_back(sentence: str) -> bool:
    """Whether it opens with a word that needs the sentence before, such as `He` or `But`."""
    return bool(_LEANS_BACK.match(sentence))


def repeats(sentence: str, others: Iterable[str]) -> bool:
    """Whether one of `others` already holds nearly all of its content words."""
    words = content_stems(sentence) or {sentence}
    shared = (words & (content_stems(other) or {other}) for other in others)
    return any(len(each) >= _MOSTLY * len(words) for each in shared)
