"""Noticing a document that a model cannot read."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from cpmi_fairseq.checkpoints.vocabulary import Vocabulary

_NOTICEABLE_SHARE = 0.2
# A model that was trained on a script has thousands of tokens in it. BART has 30 in Cyrillic.
_FEWEST_TOKENS_IN_A_SCRIPT = 300
_NAMES = {"CJK": "Chinese or Japanese", "HIRAGANA": "Japanese", "KATAKANA": "Japanese"}


def legibility_warnings(text: str, tokens: Sequence[int], vocabulary: Vocabulary) -> list[str]:
    """A sentence for the reader if much of `text` is foreign to the vocabulary; else none."""
    if not text.isascii() and (script := _foreign_script(text, vocabulary)):
        return [f"The model cannot read this text: its vocabulary has next to no {script}."]
    unknown = tokens.count(vocabulary.unknown) if vocabulary.unknown is not None else 0
    if unknown > _NOTICEABLE_SHARE * len(tokens):
        share = f"{unknown / len(tokens):.0%}"
        return [f"The model cannot read this text: {share} of its tokens are unknown to it."]
    return []


def _foreign_script(text: str, vocabulary: Vocabulary) -> str | None:
    letters: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if character.isalpha():
            letters[_script(character)] += count
    noticeable = _NOTICEABLE_SHARE * letters.total()
    del letters["Latin"]
    if letters.total() <= noticeable:
        return None
    known, enough = _tokens_by_script(vocabulary), _FEWEST_TOKENS_IN_A_SCRIPT
    enough = min(enough, vocabulary.size // 10)
    foreign = Counter({script: n for script, n in letters.items() if known[script] < enough})
    return foreign.most_common(1)[0][0] if foreign.total() > noticeable else None


@lru_cache(maxsize=4)
def _tokens_by_script(vocabulary: Vocabulary) -> Counter[str]:
    return Counter(
        script
        for surface in vocabulary.surfaces
        if not surface.isascii()
        for script in {_script(character) for character in surface if character.isalpha()}
    )


@lru_cache(maxsize=1 << 16)
def _script(letter: str) -> str:
    # Unicode names a letter after its script, as in CYRILLIC SMALL LETTER A.
    name = unicodedata.name(unicodedata.normalize("NFKD", letter)[0], "UNKNOWN").split()[0]
    return _NAMES.get(name, name.title())
