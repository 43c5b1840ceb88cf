"""A detection as plain text, for people."""

import itertools
from collections.abc import Iterator, Sequence

from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.verdict import SentenceVerdict
from cpmi_fairseq.text.segments import WORD

_INDENT = " " * 12


def marked(words: Sequence[str], flagged: Sequence[bool]) -> str:
    """The words, with each run of flagged ones in [[brackets]]."""
    runs = itertools.groupby(zip(words, flagged, strict=True), lambda pair: pair[1])
    texts = ((" ".join(word for word, _ in run), is_flagged) for is_flagged, run in runs)
    return " ".join(f"[[{text}]]" if is_flagged else text for text, is_flagged in texts)


def report(found: Detection) -> str:
    """A heading, then each sentence with its risk and its evidence, then an empty line."""
    if not found.sentences:
        return f"{found.id}: makes no claim\n\n"
    lines = [
        f"{found.id}: {'supported' if found.supported else 'UNSUPPORTED'}, risk {found.risk:.2f}"
    ]
    for sentence in found.sentences:
        lines += _sentence_lines(sentence)
    return "\n".join(lines) + "\n\n"


def _sentence_lines(sentence: SentenceVerdict) -> Iterator[str]:
    faulty = {word.start - sentence.start for word in sentence.unsupported}
    words = list(WORD.finditer(sentence.text))
    text = marked([word[0] for word in words], [word.start() in faulty for word in words])
    yield f"  {'ok' if sentence.supported else 'NO'}  {sentence.risk:.2f}  {text}"
    for span in sentence.evidence[: 1 if sentence.supported else None]:
        yield f"{_INDENT}> {span.shown}"
