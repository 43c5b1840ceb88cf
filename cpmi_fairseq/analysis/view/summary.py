"""One summary as the page shows it: sentences with verdicts, and words cut into tokens."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean
from typing import Any

from cpmi_fairseq.analysis.view.attention import assess
from cpmi_fairseq.analysis.view.changes import read_changes
from cpmi_fairseq.analysis.view.layout import lay_out
from cpmi_fairseq.analysis.view.sentences import (
    UNJUDGED,
    checked_sentences,
    describe_sentences,
    removed_sentences,
)
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.corpus.alignment import align
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.source import Source

_NUMBER_FIELDS = ("entropy", "logprob", "lm_logprob", "score", "normalized_score", "rank")
_SHOWN_DIGITS = 2
# Each family of models spells its end token in its own way: </s>, <|im_end|>, <eos>.
_END_TOKEN = re.compile(r"<(?!0x)\S+>")


def describe_summary(
    record: Record, detection: Detection | None, differing: Collection[int], source: Source
) -> dict[str, Any]:
    words: list[dict[str, Any]] = [{"pieces": pieces} for pieces in _pieces_of_words(record)]
    for index in differing:
        words[index]["differs"] = True
    if detection:
        for word, risk, flag in zip(words, detection.probability, detection.flagged, strict=True):
            word |= {"probability": _shown(risk)} | ({"flagged": True} if flag else {})
    checked = checked_sentences(record, detection)
    for sentence in checked or ():
        for place, passage in sentence.passages().items():
            words[place] |= {"flagged": True} | ({} if passage is None else {"passage": passage})
        if sentence.state == UNJUDGED:
            # Its risks only say that it has failed. No word of it is known to be at fault.
            for place, name in itertools.product(sentence.words, ("flagged", "probability")):
                words[place].pop(name, None)
    entropy, gated = record.written("entropy"), record.written("gated")
    # Version 0.2 gave the end token of a summary that was put together figures of 0.
    if entropy[-1:] == (record.logprob or [])[-1:] == [0]:
        entropy, gated = entropy[:-1], gated[:-1]
    changes = read_changes(record, record.id)
    standing = describe_sentences(record, checked, source)
    rows, layout = lay_out(record, standing, removed_sentences(changes, source), changes)
    return {
        "markKey": _key(record),
        "key": _key(record, *(change.text for change in changes)),
        "text": record.summary,
        **assess(record, checked),
        "sentences": rows,
        "layout": layout,
        "words": words,
        "trace": _trace(record),
        "meanEntropy": _mean(entropy),
        "gatedShare": _mean(gated),
        "truncated": bool(record.truncated),
    }


def _key(record: Record, *repaired: str) -> str:
    """A mark holds for just this text of this document, and decisions for just these repairs."""
    texts = json.dumps([record.id, record.document, record.summary, *repaired])
    return hashlib.sha256(texts.encode()).hexdigest()[:20]


def _text_tokens(record: Record) -> list[str]:
    last = record.tokens[-1] if record.tokens else ""
    is_end = _END_TOKEN.fullmatch(last) and not record.summary.endswith(last)
    return record.tokens[:-1] if is_end else record.tokens


def _pieces_of_words(record: Record) -> Iterator[list[tuple[str, list[int]]]]:
    """Each word as (text, token indices). The text is the summary's own, never a token's."""
    text = record.summary
    tokens_at: list[list[int]] = [[] for _ in text]
    for token, (start, end) in enumerate(align(_text_tokens(record), text).spans):
        for position in range(start, end):
            tokens_at[position].append(token)
    for word in re.finditer(r"\S+", text):
        groups = itertools.groupby(range(*word.span()), key=tokens_at.__getitem__)
        yield [("".join(text[at] for at in group), tokens) for tokens, group in groups]


def _trace(record: Record) -> dict[str, list[Any]]:
    trace = {name: list(map(_shown, getattr(record, name) or ())) for name in _NUMBER_FIELDS}
    fields: dict[str, list[Any]] = {"tokens": record.tokens, "gated": record.gated, **trace}
    return {name: values for name, values in fields.items() if values}


def _shown(value: float) -> float | str:
    """JSON has no infinity."""
    return round(value, _SHOWN_DIGITS) if math.isfinite(value) else str(value)


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 6) if values else None
