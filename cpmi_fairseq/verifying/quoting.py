"""The passage of a source to quote in place of a sentence that cannot be mended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.text.cohesion import is_finished, leans_back, overlaps
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.segments import Segment
from cpmi_fairseq.text.statements import statement

_MOST_WORDS, _FEWEST_WORDS = 55, 6
_MOST_CHARACTERS = 800
_CANDIDATES = 12
# News puts its gist first, so of two sentences that fit a claim alike, the earlier says more.
_LEAD_BONUS = 0.3
_PER_WORD = 0.002
# "The firm" or "the other tie" needs a sentence that the reader has not seen.
_UNINTRODUCED = re.compile(
    r"\AThe (?:\d+[ -]year-old|[a-z]+\b(?! of ))|\bthe (?:other|same|incident)\b"
    r"|\A[^.]{0,25}?\b(?:him|them|also)\b"
)
_PER_UNINTRODUCED = 0.3
_SPEAKS_AS_ONESELF = re.compile(r"\b(?:I|[Ww]e|[Yy]ou|[Mm]y|[Oo]ur)\b")
_NO_PROSE = re.compile(r"(?i)media playback|last updated|https?:|www\.|©")


@dataclass(frozen=True)
class Quote:
    """`match` is the share of the claim's words that it holds, weighted by their rarity.

    `words` is the span as a summary says it: without marks, and a table's row written out.
    """

    span: Span
    match: float
    stands_alone: bool
    words: str

    @property
    def text(self) -> str:
        """On one line, and with a full stop where the source leaves it out."""
        return self.words + "." if self.words[-1:].isalnum() else self.words


def best_quote(
    source: Source, claim: str, earlier: Sequence[str], others: Sequence[str], most_words: int
) -> Quote | None:
    """The passage that best says `claim` after the sentences `earlier`, and repeats no `others`.

    One that makes sense alone and has at most `most_words` words is always preferred.
    """
    whole, source = source, source.about(claim, earlier)
    index_at = {sentence.start: index for index, sentence in enumerate(source.sentences)}
    ranked = [(index_at[span.start], match) for span, match in source.ranked(claim)]
    ranked = [pair for pair in ranked if _is_quotable(source.sentences[pair[0]])]
    openings = [pair for pair in ranked[_CANDIDATES:] if pair[0] < _CANDIDATES]
    scored = []
    for index, match in [*ranked[:_CANDIDATES], *openings]:
        quote = _quote(source, index, match)
        # In its new place, "the company" may mean another file's subject.
        is_in_place = whole.about(quote.text, earlier).is_open(index)
        if is_in_place and len(quote.text) <= _MOST_CHARACTERS and not overlaps(quote.text, others):
            words = len(quote.text.split())
            worth = match + _LEAD_BONUS / (1 + index) - _PER_WORD * words
            # If nothing matches the claim, a source's opening is the best guess at its gist.
            is_excused = others or (index == 0 and not ranked[0][1])
            worth -= 0 if is_excused else _PER_UNINTRODUCED * len(_UNINTRODUCED.findall(quote.text))
            scored.append(
                ((words <= min(most_words, _MOST_WORDS), quote.stands_alone, worth), quote)
            )
    if scored:
        return max(scored, key=lambda pair: pair[0])[1]
    return _piece(source, claim) if source is whole else None


def _piece(source: Source, claim: str) -> Quote | None:
    """The best stretch of a source that has no sentence to quote, such as a raw transcript."""
    blocks = {n: source.sentences[source.passages[n].sentence].block for n in source.open_passages}
    prose = [n for n, block in blocks.items() if not (block and block.cells)]
    if not prose:
        return None
    shares = source.coverage(claim)
    best = max(prose, key=lambda n: shares[n])
    span = source.passages[best].span
    return Quote(span, float(shares[best]), False, plain_line(span.text))


def _is_quotable(sentence: Segment) -> bool:
    """A table's header says nothing by itself, and JSON is not prose."""
    return not sentence.block or sentence.block.kind not in ("header", "value")


def _quote(source: Source, index: int, match: float) -> Quote:
    """The sentence, from the start of its speaker's turn or of the sentence that it leans on."""
    sentences, first = source.sentences, index
    block = sentences[index].block
    if block and block.kind == "row":
        return Quote(source.span_of(index), match, False, statement(block))
    if source.is_conversation:
        while _follows_prose(source, first) and not sentences[first].text.lstrip("*_").startswith(
            sentences[first].speaker
        ):
            first -= 1
    elif _follows_prose(source, first) and leans_back(sentences[first].text):
        first -= sentences[first - 1].is_claim
    start, end = sentences[first].start, sentences[index].end
    span = Span(source.text[start:end], start, end)
    text = plain_line(span.text)
    is_whole = len(text.split()) >= _FEWEST_WORDS and not text.endswith("?")
    if not source.is_conversation:
        is_whole &= is_finished(text) and not leans_back(text) and not _NO_PROSE.search(text)
        is_whole &= text.count('"') % 2 == 0 and text.count("“") == text.count("”")
        is_whole &= not text[0].islower() or source.text.islower()
        # Someone's own words need their speaker, who is then named outside the quotation marks.
        outside = re.sub(r'["“][^"”]*["”]', "", text)
        is_whole &= bool(outside.strip()) and not _SPEAKS_AS_ONESELF.search(outside)
        is_whole &= not leans_back(outside.strip())
    if block and block.kind == "item" and (lead_in := source.located(span).context):
        # Without its lead-in, an item under "Do not:" would say the opposite.
        text = f"{plain_line(lead_in)}{':' * (lead_in.isupper() and lead_in[-1].isalnum())} {text}"
    return Quote(span, match, is_whole, text)


def _follows_prose(source: Source, index: int) -> bool:
    """Whether a quote may reach back to the sentence before: in the same file, and in no table."""
    if not index:
        return False
    before = source.sentences[index - 1]
    is_same_file = len({source.located(source.span_of(n)).source for n in (index - 1, index)}) == 1
    return is_same_file and not (before.block and before.block.cells)
