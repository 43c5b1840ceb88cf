"""A detection as plain text, for people."""

import itertools
from collections.abc import Iterator, Sequence

from cpmi_fairseq.detection.reasons import PLAIN_REASONS
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.verdict import (
    CONTRADICTED,
    NOT_FOUND,
    SUPPORTED,
    UNCHECKED,
    SentenceVerdict,
    Verdict,
)
from cpmi_fairseq.text.segments import WORD

_INDENT = " " * 12
# None is a failure of no known kind, in an older record.
_BY_GRAVITY = (CONTRADICTED, NOT_FOUND, None, UNCHECKED, SUPPORTED)


def marked(words: Sequence[str], flagged: Sequence[bool]) -> str:
    """The words, with each run of flagged ones in [[brackets]]."""
    runs = itertools.groupby(zip(words, flagged, strict=True), lambda pair: pair[1])
    texts = ((" ".join(word for word, _ in run), is_flagged) for is_flagged, run in runs)
    return " ".join(f"[[{text}]]" if is_flagged else text for text, is_flagged in texts)


def overall(found: Verdict) -> str:
    """The gravest of the sentences' verdicts. It is empty if the summary has none that is known."""
    given = {sentence.verdict for sentence in found.sentences}
    gravest = next((each for each in _BY_GRAVITY if each in given), None)
    return gravest or ""


def report(found: Detection) -> str:
    """A heading, then each sentence with its verdict and its evidence, then an empty line."""
    if not found.sentences:
        return f"{found.id}: makes no claim\n\n"
    failure = "UNCHECKED" if overall(found) == UNCHECKED else "UNSUPPORTED"
    heading = f"{found.id}: {'supported' if found.supported else failure}, risk {found.risk:.2f}"
    lines = [heading + (", every flag dismissed" if found.dismissed and found.passes else "")]
    for place, sentence in enumerate(found.sentences):
        lines += _sentence_lines(sentence, place in found.dismissed)
    return "\n".join(lines) + "\n\n"


def marked_summary(found: Verdict) -> str:
    """The summary with the words at fault in [[brackets]]. An unchecked sentence has none."""
    failed = (sentence for sentence in found.sentences for _ in sentence.unsupported)
    owners = iter([sentence.verdict for sentence in failed])
    return marked(found.words, [flag and next(owners, None) != UNCHECKED for flag in found.flagged])


def _sentence_lines(sentence: SentenceVerdict, is_dismissed: bool) -> Iterator[str]:
    is_unchecked = sentence.verdict == UNCHECKED
    faulty = {word.start - sentence.start for word in sentence.unsupported if not is_unchecked}
    words = list(WORD.finditer(sentence.text))
    text = marked([word[0] for word in words], [word.start() in faulty for word in words])
    sign = "ok" if sentence.supported else "??" if is_unchecked else "NO"
    yield f"  {sign}  {sentence.risk:.2f}  {text}"
    if is_dismissed:
        yield f"{_INDENT}dismissed by a reviewer"
    if sentence.verdict and sentence.reason and sentence.reason not in PLAIN_REASONS:
        yield f"{_INDENT}{sentence.verdict.replace('_', ' ')}: {' '.join(sentence.reason.split())}"
    for span in sentence.evidence[: 1 if sentence.supported else None]:
        yield f"{_INDENT}> {span.shown}"
