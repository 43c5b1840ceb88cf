"""A summary's sentence as it is checked: without markup, and with "he" or "she" named."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.cohesion import early_pronoun
from cpmi_fairseq.text.markup import without_markup

_MOST_WORDS = 70
_PRONOUN = re.compile(r"(?i)(?:(he|she)|his|her)\Z")
_NAME = re.compile(r"(?<![\w'’-])[A-ZÀ-Þ][^\W\d]+(?:[ -][A-ZÀ-Þ][^\W\d]+)*(?![\w'’-])")
# A sentence's subject starts within this many characters.
_SUBJECT_REACH = 40
_MOST_SENTENCES_BACK = 3


@dataclass(frozen=True)
class Claim:
    """`words` runs parallel to the sentence split on whitespace.

    `context` is the sentence before, if this one points back to it. The sentence starts at word
    `first_word` of `summary`, which only a checker that reads whole summaries needs.
    """

    source: Source
    words: tuple[str, ...]
    context: str = ""
    summary: str = field(default="", compare=False)
    first_word: int = field(default=0, compare=False)

    @property
    def place(self) -> slice:
        """Its words among those of `summary`."""
        return slice(self.first_word, self.first_word + len(self.words))

    def within(self, summary: str, first_word: int) -> "Claim":
        return replace(self, summary=summary, first_word=first_word)

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def pieces(self) -> list["Claim"]:
        """Even pieces, each short enough for a model to read beside its evidence.

        A clause about another file's subject is a piece of its own, held to that file.
        """
        found = []
        for words, source in self.source.clauses(self.words):
            size = math.ceil(len(words) / math.ceil(len(words) / _MOST_WORDS))
            cuts = (tuple(words[start : start + size]) for start in range(0, len(words), size))
            found += [replace(self, source=source, words=each) for each in cuts]
        return found


def make_claim(source: Source, sentence: str, earlier: Sequence[str] = ()) -> Claim:
    source = source.about(sentence, earlier)
    words = without_markup(" ".join(sentence.split())).split(" ")
    if source.copies.find(sentence):
        return Claim(source, tuple(words))
    if _opens_with_he_or_she(" ".join(words)) and (person := _subject(source, earlier)):
        for place, word in enumerate(words[:2]):
            if pronoun := _PRONOUN.match(word):
                words[place] = person if pronoun[1] else f"{person}'s"
                break
    leans_back = earlier and early_pronoun(" ".join(words))
    return Claim(source, tuple(words), earlier[-1] if leans_back else "")


def _opens_with_he_or_she(sentence: str) -> bool:
    pronoun = early_pronoun(sentence)
    return bool(pronoun and pronoun.is_first and _PRONOUN.match(pronoun.word))


def _subject(source: Source, earlier: Sequence[str]) -> str:
    """Whom the summary is speaking of. Empty unless that is plain, since a wrong guess would
    condemn a true sentence."""
    for sentence in map(without_markup, reversed(earlier[-_MOST_SENTENCES_BACK:])):
        people = [name for name in _NAME.finditer(sentence) if _is_person(source, name[0])]
        if not _opens_with_he_or_she(sentence):
            return people[0][0] if len(people) == 1 and people[0].start() < _SUBJECT_REACH else ""
        if people:
            break
    return ""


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
