"""The sentence that tells a person why a claim got its verdict."""

import re
from collections.abc import Sequence

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.detection.citing import sentence_at, speaker_of
from cpmi_fairseq.detection.faults import Fault, faults
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import CONTRADICTED, Evidence, SentenceVerdict, Span
from cpmi_fairseq.detection.wording import Wording
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.words import stem, terms

COPIED = "The source says this word for word."
_SUPPORTED = "The source supports this."
# These add nothing to the verdict, so the text output and the page leave them out.
PLAIN_REASONS = (COPIED, _SUPPORTED)
_MOST_CONTRASTS, _MOST_MISSING = 2, 3
# A longer phrase is the sentence itself, more or less.
_MOST_PHRASE_WORDS = 14
_MOST_QUOTED_WORDS = 32
_MOST_QUOTED_CHARACTERS = 300
_REMEMBERED_SOURCES = 4
_ROW = re.compile(r"\s*\|")


def reason(source: Source, sentence: SentenceVerdict) -> str:
    """Whatever it puts in quotation marks is the source's or the summary's own wording."""
    if sentence.supported:
        return COPIED if not sentence.risk and source.copies.find(sentence.text) else _SUPPORTED
    if not source.text.strip():
        return "The source is empty."
    found = faults(sentence)
    if sentence.verdict == CONTRADICTED:
        return _contradiction(source, sentence, _worst(found, _MOST_CONTRASTS))
    return _absence(source, sentence, _worst(found, _MOST_MISSING))


def _worst(found: Sequence[Fault], most: int) -> list[Fault]:
    worst = sorted(found, key=lambda fault: -fault.risk)[:most]
    return [fault for fault in found if fault in worst]


def _contradiction(source: Source, sentence: SentenceVerdict, found: Sequence[Fault]) -> str:
    contrasts: dict[str, list[Span]] = {}
    for fault in found:
        phrase = fault.phrase
        if fault.counterpart:
            theirs = f"The source says {_quoted(fault.counterpart.text)}"
        elif fault.passage:
            theirs = _passage(source, fault.passage, sentence, phrase)
            if _is_part(wider := Wording(sentence).in_context(phrase), sentence):
                phrase = wider
        else:
            continue
        contrasts.setdefault(theirs, []).append(phrase)
    said = [
        f"{theirs}; the summary says {_listed(ours, 'and')}."
        if all(_is_part(phrase, sentence) for phrase in ours)
        else f"{theirs}, and the summary differs."
        for theirs, ours in contrasts.items()
    ]
    return " ".join(said) or "The source says otherwise."


def _absence(source: Source, sentence: SentenceVerdict, found: Sequence[Fault]) -> str:
    phrases = [fault.phrase for fault in found]
    if not phrases or not all(_is_part(phrase, sentence) for phrase in phrases):
        return "No passage was found that supports this sentence."
    absent = [phrase for phrase in phrases if not _is_mentioned(source, phrase)]
    others = [phrase for phrase in phrases if phrase not in absent]
    said = [f"The source does not mention {_listed(absent, 'or')}."] if absent else []
    if others:
        # The source may well have these words, but of something else.
        said.append(f"No passage was found that supports {_listed(others, 'or')} here.")
    return " ".join(said)


def _is_part(phrase: Span, sentence: Span) -> bool:
    count = len(phrase.text.split())
    return count <= _MOST_PHRASE_WORDS and count < len(Wording(sentence).tokens)


def _is_mentioned(source: Source, phrase: Span) -> bool:
    """Whether the source has any of the phrase's content words, in any form."""
    known = _stems(source.text)
    content = [token for token in Wording(phrase).tokens if token.is_content]
    return not content or any(known.issuperset(token.key) for token in content)


@recent(_REMEMBERED_SOURCES)
def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, {*terms(text), *terms(plain_line(text))}))


def _passage(source: Source, passage: Evidence, sentence: Span, phrase: Span) -> str:
    """What the passage says, with the header, lead-in or speaker that it cannot do without."""
    clause = _quoted(_clause(passage, sentence, phrase))
    block = sentence_at(source, passage).block
    heading = passage.heading or "" if block and block.kind == "item" else ""
    if above := passage.context or (heading if heading.endswith(":") else ""):
        return (
            f"Under {_quoted(above)}, the source {'has' if _ROW.match(above) else 'says'} {clause}"
        )
    speaker = speaker_of(source, passage)
    if speaker and speaker not in clause:
        return f"In the source, {plain_line(speaker)} says {clause}"
    return f"The source says {clause}"


def _clause(passage: Span, sentence: Span, phrase: Span) -> str:
    """A short passage whole, and of a long one the clauses that share most with the sentence.

    As much is kept as there is room for, since a hedge or a denial may stand far from its verb.
    """
    wording = Wording(passage)
    tokens = wording.tokens
    if len(tokens) <= _MOST_QUOTED_WORDS:
        return passage.text
    worth = {
        token.key: 2 if phrase.start <= token.start < phrase.end else 1
        for token in Wording(sentence).tokens
        if token.is_content
    }

    def rating(words: range) -> tuple[float, int]:
        shared = sum(worth.get(key, 0) for key in {tokens[place].key for place in words})
        return shared - 1.5 * sum(map(wording.goes_on, (words.start - 1, words[-1]))), len(words)

    windows = (
        range(start, stop)
        for start in range(len(tokens))
        for stop in range(start + 1, min(start + _MOST_QUOTED_WORDS, len(tokens)) + 1)
        if not wording.goes_on(stop - 1) or stop - start == _MOST_QUOTED_WORDS
    )
    best = max(windows, key=rating)
    return "…" * bool(best.start) + wording.cut(best).text + "…" * (best.stop < len(tokens))


def _listed(phrases: Sequence[Span], conjunction: str) -> str:
    *others, last = dict.fromkeys(_quoted(phrase.text) for phrase in phrases)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _quoted(text: str) -> str:
    line = plain_line(text).strip("| ").rstrip(".,;: ")
    if len(line) > _MOST_QUOTED_CHARACTERS:
        line = line[:_MOST_QUOTED_CHARACTERS].rsplit(" ", 1)[0] + "…"
    return f'"{line}"'
