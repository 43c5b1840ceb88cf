"""What a sentence carries besides its words: a label, citations, and marks that reach beyond it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from cpmi_fairseq.text.blocks import SPEAKER
from cpmi_fairseq.text.citations import citations
from cpmi_fairseq.text.contexts import BOLD_LABEL
from cpmi_fairseq.text.segments import Segment

_MARK = re.compile(
    r"""\\.|(?P<closer>\]\((?:[^()\s]|\([^()\s]*\))*\)|[\])”]|(?<=\S)(?:\*\*?|__?|["`])(?!\w))
    |(?P<opener>[\[(“]|(?<!\w)(?:\*\*?|__?|["`])(?=\S))""",
    re.VERBOSE,
)
_OPENER_OF = {"]": "[", ")": "(", "”": "“"}


@dataclass
class Marks:
    """A later sentence closes what this one `opens`. It `closes` what an earlier one opened."""

    label: str = ""
    opens: list[str] = field(default_factory=list)
    closes: list[str] = field(default_factory=list)

    def around(self, text: str) -> str:
        return "".join([self.label, *self.opens, text, *self.closes])

    def then(self, following: "Marks") -> "Marks":
        """The marks of two sentences together, without those that the two open and close."""
        opens, closes = list(self.opens), list(following.closes)
        while opens and closes and opens[-1] == _opener_of(closes[0]):
            del opens[-1], closes[0]
        return Marks(following.label or self.label, opens + following.opens, self.closes + closes)


def marks_of(sentences: Sequence[Segment]) -> dict[int, Marks]:
    """The marks of each sentence of a text, by its start."""
    found = {each.start: Marks(_label(each)) for each in sentences}
    unclosed: list[tuple[str, Segment]] = []
    for sentence in sentences:
        unclosed = [each for each in unclosed if each[1].block is sentence.block]
        for mark in _MARK.finditer(sentence.text):
            if mark["closer"] and unclosed and unclosed[-1][0] == _opener_of(mark[0]):
                opener, owner = unclosed.pop()
                if owner is not sentence:
                    found[owner.start].opens.insert(0, opener)
                    found[sentence.start].closes.append(mark[0])
            elif mark["opener"]:
                unclosed.append((mark[0], sentence))
    return found


def has_same_marks(one: str, other: str) -> bool:
    """Whether an edit left a sentence's citations, links, emphasis and quotation marks whole."""

    def skeleton(text: str) -> tuple[list[str], list[str], int]:
        marks = [mark[0] for mark in _MARK.finditer(text)]
        depth = marks.count("(") - marks.count(")")
        return citations(text), [mark for mark in marks if mark not in "()"], depth

    return skeleton(one) == skeleton(other)


def _opener_of(closer: str) -> str:
    return _OPENER_OF.get(closer[0], closer)


def _label(sentence: Segment) -> str:
    found = BOLD_LABEL.match(sentence.text) or (sentence.speaker and SPEAKER.match(sentence.text))
    return found[0] if found else ""
