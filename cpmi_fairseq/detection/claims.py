"""A summary's sentences as they are checked: in plain words, each with what it hangs from."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cpmi_fairseq.detection.copying import copied
from cpmi_fairseq.detection.people import People
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.contexts import contexts
from cpmi_fairseq.text.rows import row_words
from cpmi_fairseq.text.segments import WORD, Segment, plain_sentence, segments, without_frame
from cpmi_fairseq.text.standing import standings
from cpmi_fairseq.text.words import content_stems

_MOST_WORDS = 70
_MOST_SENTENCES_BACK = 3
_JOINTS = frozenset(("and", "but", "while", "whereas", "although", "though"))
_FEWEST_CLAUSE_WORDS = 5


@dataclass(frozen=True)
class Claim:
    """`words` runs parallel to the sentence split on whitespace. One may hold spaces, or be empty.

    `context` is plain text to be read directly in front of `words`, and is not itself judged.
    `copied` holds the indices of the source's sentences that say the same, and is empty unless the
    claim may pass unread. The sentence starts at word `first_word` of `summary`, which only a
    checker that reads whole summaries needs.
    """

    source: Source
    words: tuple[str, ...]
    context: str = ""
    copied: range = range(0)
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
        return " ".join(filter(None, self.words))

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

    def facts(self) -> list["Claim"]:
        """The clauses that it joins by "and", "but" or the like, each read after those before."""
        starts = [0]
        for place in range(_FEWEST_CLAUSE_WORDS, len(self.words) - _FEWEST_CLAUSE_WORDS + 1):
            is_joint = self.words[place] in _JOINTS or self.words[place - 1].endswith(";")
            if is_joint and place - starts[-1] >= _FEWEST_CLAUSE_WORDS:
                starts.append(place)
        return [
            replace(
                self,
                words=self.words[start:end],
                context=" ".join(filter(None, (self.context, *self.words[:start]))),
            )
            for start, end in itertools.pairwise([*starts, len(self.words)])
        ]


def claims_of(source: Source, summary: str, at: range | None = None) -> list[tuple[Segment, Claim]]:
    """Every claim of a summary, in order. A topic is one if it presumes what the source lacks.

    With `at`, only the claims that overlap those characters are made.
    """
    sentences, at = segments(summary), range(len(summary)) if at is None else at
    maker = _ClaimMaker(source, sentences)
    place_of = {word.start(): place for place, word in enumerate(WORD.finditer(summary))}
    return [
        (replace(each, is_claim=True), maker.claim(index).within(summary, place_of[each.start]))
        for index, each in enumerate(sentences)
        if max(at.start, each.start) < min(at.stop, each.end) and maker.asserts(each)
    ]


def make_claim(source: Source, sentence: str, earlier: Sequence[str] = ()) -> Claim:
    """`sentence` as one claim, which follows the sentences in `earlier` as prose does."""
    sentences = [Segment(text, 0, len(text)) for text in (*earlier, sentence)]
    return _ClaimMaker(source, sentences).claim(len(earlier))


class _ClaimMaker:
    """Goes through a summary's segments once, and can then make a claim of any of them."""

    def __init__(self, source: Source, sentences: Sequence[Segment]) -> None:
        self._source, self._sentences, self._people = source, sentences, People(source)
        self._contexts = list(contexts(sentences))
        self._standings = standings(sentences, self._contexts)
        # For each sentence, the last one before it that names the subject of one of the files.
        self._named_last = [""]
        for each in sentences:
            is_naming = source.about(each.text) is not source
            self._named_last.append(each.text if is_naming else self._named_last[-1])

    def asserts(self, sentence: Segment) -> bool:
        return sentence.is_claim or bool(sentence.presumes and sentence.presumes - self._stems)

    def claim(self, index: int) -> Claim:
        sentence, context = self._sentences[index], self._contexts[index]
        words = _words(sentence)
        source = self._source.about(" ".join(filter(None, words)), [self._named_last[index]])
        if source is self._source:
            source = source.about(" ".join(context.leads))
        originals = copied(source, sentence.text, self._standings[index])
        if not originals:
            earlier = self._sentences[max(index - _MOST_SENTENCES_BACK, 0) : index]
            words = self._people.named(words, [each.text for each in earlier if each.is_claim])
        return Claim(source, tuple(words), context.text, originals)

    @cached_property
    def _stems(self) -> set[str]:
        return content_stems(self._source.text)


def _words(sentence: Segment) -> list[str]:
    if sentence.block and sentence.block.cells:
        return row_words(sentence.block)
    plain = plain_sentence(sentence.text)
    bare = without_frame(plain)
    return (bare if any(map(str.isalnum, bare)) else plain).split(" ")
