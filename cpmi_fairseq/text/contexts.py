"""What each sentence of a text hangs from: its lead-in, its label and its antecedent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cpmi_fairseq.text.blocks import SPEAKER, Block
from cpmi_fairseq.text.cohesion import is_finished, links_back, points_back
from cpmi_fairseq.text.segments import Segment, plain_sentence, without_frame
from cpmi_fairseq.text.statements import statement
from cpmi_fairseq.text.topics import is_generic, speaks_of_summary

_MOST_WORDS, _MOST_LEAD_WORDS, _LEAST_USEFUL_WORDS = 40, 24, 6
_MOST_LEADS = 4
# Some scripts have no spaces to count words by.
_MOST_CHARACTERS = 400
BOLD_LABEL = re.compile(r"(\*\*|__)(?P<name>[^*_]{1,80}?)(?::\1|\1:|\1 [-–—])\s")
_LISTED = ("item", "header", "row", "value", "record")


@dataclass(frozen=True)
class Context:
    """Both parts are plain sentences, in the order of the text.

    `leads` are the heading over a list, its lead-in, outer items, and a label or a speaker.
    `antecedents` are the sentence that names the subject and, if that is another, the one just
    before. They are empty unless the sentence or its lead-in leans back.
    """

    leads: tuple[str, ...] = ()
    antecedents: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """What a model reads in front of the sentence. The nearest leads are kept first."""
        room, leads, earlier = _MOST_WORDS, list[str](), list[str]()
        for lead in reversed(self.leads):
            if words := _shortened(lead, min(room, _MOST_LEAD_WORDS)):
                leads.insert(0, " ".join(words))
                room -= len(words)
        own = [each for each in self.antecedents if _as_lead(each) not in self.leads]
        for place, sentence in enumerate(own, 1):
            kept_back = sum(min(len(_words(each)), room // 2) for each in own[place:])
            if words := _shortened(sentence, room - kept_back):
                earlier.append(" ".join(words))
                room -= len(words)
        return " ".join([*earlier, *leads])


def contexts(sentences: Sequence[Segment]) -> Iterator[Context]:
    """The context of each of a text's segments, in one pass."""
    # What a block hands down to those that hang from it, which always come after it.
    handed: dict[Block | None, Context] = {}
    subject = before = label = ""
    over, last = Context(), None
    for sentence in sentences:
        block, plain = sentence.block, _plain(sentence)
        if not (last and block and block is last.block):
            over, label = _over(block, last, handed), ""
        own_label = _label(sentence)
        leads = (*over.leads, label) if label and not own_label else over.leads
        said = plain.removeprefix(own_label).lstrip(" -–—") if own_label else plain
        is_leaning = points_back(said) or links_back(said)
        earlier = tuple(filter(None, dict.fromkeys([subject, before]))) if is_leaning else ()
        context = Context(leads[-_MOST_LEADS:], earlier or over.antecedents)
        yield context

        label, last = own_label or label, sentence
        if not plain:
            handed[block] = _over_empty(block, context, handed)
            continue
        lead = _as_lead(plain)
        handed[block] = Context((*context.leads, lead), context.antecedents)
        before = plain if sentence.is_claim and is_finished(plain) else _ended(sentence, plain)
        if not (points_back(said) or (not sentence.is_claim and is_generic(plain))):
            subject = before


def _plain(sentence: Segment) -> str:
    """Empty for a rule, and for what speaks only of the summary."""
    block = sentence.block
    if block and block.cells:
        return "" if block.kind == "header" else statement(block)
    if block and block.kind == "record":
        return block.label
    plain = " ".join(without_frame(plain_sentence(sentence.text)).split())
    is_label = not sentence.is_claim or plain.endswith(":")
    is_empty = not any(map(str.isalnum, plain)) or (is_label and speaks_of_summary(plain))
    return "" if is_empty else plain


def _over(
    block: Block | None, last: Segment | None, handed: dict[Block | None, Context]
) -> Context:
    """What all the sentences of a block hang from."""
    parent = block and block.parent
    if block and parent and (block.kind in _LISTED or parent.kind == "item"):
        return handed.get(parent, Context((_as_lead(parent.label),) if parent.label else ()))
    is_announced = last and last.text.rstrip("*_").endswith(":")
    if last and is_announced and not (block and block.kind == "heading"):
        return handed[last.block]
    return Context()


def _over_empty(block: Block | None, own: Context, handed: dict[Block | None, Context]) -> Context:
    """A list under "Key points:" hangs from the heading above that."""
    if own.leads or not block or not block.parent or block.kind == "heading":
        return Context(own.leads, own.antecedents if own.leads else ())
    return handed.get(block.parent, Context())


def _label(sentence: Segment) -> str:
    """The label or the speaker that the later sentences of this one's block stand under."""
    if bold := BOLD_LABEL.match(sentence.text):
        name = bold["name"]
    elif not sentence.is_claim and sentence.text.startswith(("**", "__")):
        name = without_frame(plain_sentence(sentence.text)).rstrip(".: ")
    else:
        turn = sentence.speaker and SPEAKER.match(f"{sentence.text} ")
        name = sentence.speaker if turn and turn["name"] == sentence.speaker else ""
    name = plain_sentence(name).strip()
    return "" if not name or (speaks_of_summary(name) and not sentence.speaker) else f"{name}:"


def _as_lead(plain: str) -> str:
    return plain if plain.endswith((":", ",", ";")) or is_finished(plain) else f"{plain}:"


def _ended(sentence: Segment, plain: str) -> str:
    if not sentence.is_claim or plain.endswith((":", ",", ";")):
        return _as_lead(plain)
    return f"{plain}."


def _words(text: str) -> list[str]:
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]} {text[-_MOST_CHARACTERS // 2 :]}"
    return text.split()


def _shortened(text: str, room: int) -> list[str]:
    """The middle goes, since the subject opens a sentence and a lead-in's "not" closes it."""
    words = _words(text)
    if len(words) <= room:
        return words
    if room < _LEAST_USEFUL_WORDS:
        return []
    tail = room // 3
    return [*words[: room - tail - 1], "…", *words[-tail:]]
