"""Putting a name in the place of a claim's opening "he" or "she"."""

import re
from collections.abc import Sequence

from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.cohesion import early_pronoun
from cpmi_fairseq.text.segments import plain_sentence

_PRONOUN = re.compile(r"(?i)(?:(he|she)|his|her)\Z")
_NAME = re.compile(r"(?<![\w'’-])[A-ZÀ-Þ][^\W\d]+(?:[ -][A-ZÀ-Þ][^\W\d]+)*(?![\w'’-])")
# A sentence's subject starts within this many characters.
_SUBJECT_REACH = 40


class People:
    """Remembers which names are those of people in one source."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._known: dict[str, bool] = {}

    def named(self, words: Sequence[str], earlier: Sequence[str]) -> list[str]:
        """`words` with the name that the `earlier` sentences give, if they leave no doubt."""
        named = list(words)
        if _opens_with_he_or_she(" ".join(words)) and (person := self._subject(earlier)):
            for place, word in enumerate(words[:2]):
                if pronoun := _PRONOUN.match(word):
                    named[place] = person if pronoun[1] else f"{person}'s"
                    break
        return named

    def _subject(self, earlier: Sequence[str]) -> str:
        """Empty unless the subject is plain, since a wrong guess would condemn a true sentence."""
        for sentence in map(plain_sentence, reversed(earlier)):
            people = [name for name in _NAME.finditer(sentence) if self._is_person(name[0])]
            if not _opens_with_he_or_she(sentence):
                is_plain = len(people) == 1 and people[0].start() < _SUBJECT_REACH
                return people[0][0] if is_plain else ""
            if people:
                break
        return ""

    def _is_person(self, name: str) -> bool:
        if name not in self._known:
            self._known[name] = _is_person(self._source, name)
        return self._known[name]


def _opens_with_he_or_she(sentence: str) -> bool:
    pronoun = early_pronoun(sentence)
    return bool(pronoun and pronoun.is_first and _PRONOUN.match(pronoun.word))


def _is_person(source: Source, name: str) -> bool:
    """Whether the source lets that name speak, or gives it a title, an age, a role or a pronoun."""
    if any(sentence.speaker == name for sentence in source.sentences):
        return True
    whole, last = re.escape(name), re.escape(name.split()[-1])
    signs = (
        rf"\b(?:Mrs?|Ms|Miss|Dr|Prof|Sir)\.? (?:\w+ )?{last}\b",
        rf"\b{last}, (?:who |\d\d,)",
        rf"\b{last} (?:said|says|told \w+|added)(?: that)? s?he\b",
        rf"\b(?:manager|director|leader|executive|president|minister|coach|\w+man),? {whole}\b",
    )
    return bool(re.search("|".join(signs), source.text))
