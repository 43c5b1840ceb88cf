"""The passage of a source to quote in place of a sentence that cannot be mended."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cpmi_fairseq.detection.copying import standing_of
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import CONTRADICTED, SentenceVerdict
from cpmi_fairseq.text.citations import citations, without_citations
from cpmi_fairseq.text.cohesion import is_finished, is_negated, leans_back, overlaps
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.segments import Segment, claims
from cpmi_fairseq.text.topics import is_topic, speaks_of_summary
from cpmi_fairseq.text.words import FUNCTION_WORDS, content_stems

_MOST_WORDS, _FEWEST_WORDS = 55, 6
_MOST_CHARACTERS = 800
_CANDIDATES = 12
# News puts its gist first, so of two sentences that fit a claim alike, the earlier says more.
_LEAD_BONUS = 0.3
_PER_WORD = 0.002
# The passage that the verdict cites first is most likely the one that the draft meant.
_CITED_BONUS = 0.2
# Beside other sentences, a quote must hold this share of the words that it replaces.
_LEAST_MATCH = 0.5
# The first sentence carries the main point, so a looser quote is better than none.
_LEAST_MATCH_IF_NEEDED = 0.3
# "The firm" or "the other tie" needs a sentence that the reader has not seen.
_UNINTRODUCED = re.compile(
    r"\AThe (?:\d+[ -]year-old|[a-z]+\b(?! of ))|\bthe (?:other|same|incident)\b"
    r"|\A[^.]{0,25}?\b(?:him|them|also)\b"
)
_PER_UNINTRODUCED = 0.3
_SPEAKS_AS_ONESELF = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur)\b")
_NO_PROSE = re.compile(r"(?i)media playback|last updated|https?:|www\.|©")
_HAS_ITS_OWN_VERB = re.compile(r"\A[A-Z].*\b(?:shall|must|will|may|is|are|was|were|has)\b")
_MARKUP = re.compile(r"""\AWEBVTT|-->|\A\d+\Z|</?[a-z][^<>]*>|"\s?:\s?["\[{\d]|\|.*\||[{}]""")
_LIMITS = re.compile(
    r"(?i)\b(?:if\b|unless|except|exempt|exclud|only|provided|apart from|other than"
    r"|(?:as|so) long as)"
)
# Such a sentence limits the one before it.
_QUALIFIES = re.compile(
    r"(?:However|But|Unless|Except|Otherwise)\b|.*\b(?:exempt|exception|excluded)"
    r"|(?:This|That|These|It)\b[^.]{0,40}"
    r"\b(?:not (?:apply|include|cover)|only|excludes?|subject to)\b"
)


@dataclass(frozen=True)
class Slot:
    """The place of `claim` in its summary: under `lead`, and after the sentences `earlier`.

    A quote there repeats no `others`, and should have at most `room` words. `objection` is the
    verdict that the claim failed. It `is_needed` if it opens the summary, or the next leans on it.
    """

    claim: str
    lead: str
    earlier: Sequence[str]
    others: Sequence[str]
    room: int
    objection: SentenceVerdict | None
    is_needed: bool


@dataclass(frozen=True)
class Quote:
    """It `is_apt` if it makes sense alone, fits, and says what the sentence meant to."""

    text: str
    is_apt: bool


def best_quote(whole: Source, slot: Slot) -> Quote | None:
    """The passage that best says what the slot's claim meant. An apt one is always preferred."""
    claim = slot.claim
    source = whole.about(claim, slot.earlier)
    index_at = {sentence.start: index for index, sentence in enumerate(source.sentences)}
    ranked = [(index_at[span.start], match) for span, match in source.ranked(claim)]
    evidence = slot.objection.evidence if slot.objection else []
    cited = [index_at[span.start] for span in evidence[:1] if span.start in index_at]
    bonus = _CITED_BONUS * (2 if slot.objection and slot.objection.verdict == CONTRADICTED else 1)
    if slot.others and (cited or ranked):
        meant = cited[0] if cited else ranked[0][0]
        is_said = overlaps(plain_line(source.sentences[meant].text), slot.others)
        # Any other passage would be beside the point.
        if is_said or not _is_quotable(source, meant):
            return None
    ranked = [pair for pair in ranked if _is_quotable(source, pair[0])]
    beyond = [pair for pair in ranked[_CANDIDATES:] if pair[0] < _CANDIDATES or pair[0] in cited]
    scored = []
    for index, match in [*ranked[:_CANDIDATES], *beyond]:
        text, stands_alone = _quote(source, index, slot.lead)
        # In its new place, "the company" may mean another file's subject.
        is_in_place = text and whole.about(text, slot.earlier).is_open(index)
        if not is_in_place or len(text) > _MOST_CHARACTERS or overlaps(text, slot.others):
            continue
        words, match = len(text.split()), match + bonus * (index in cited)
        worth = match + _LEAD_BONUS / (1 + index) - _PER_WORD * words
        # If nothing matches the claim, a source's opening is the best guess at its gist.
        is_excused = slot.others or (index == 0 and not ranked[0][1])
        worth -= 0 if is_excused else _PER_UNINTRODUCED * len(_UNINTRODUCED.findall(text))
        fits = words <= min(slot.room, _MOST_WORDS)
        is_near = match >= (_LEAST_MATCH_IF_NEEDED if slot.is_needed else _LEAST_MATCH)
        # The source's exception may stand elsewhere, and the bare rule would then mislead.
        is_near &= not _LIMITS.search(claim) or bool(_LIMITS.search(text) or is_negated(text))
        # One turn of a dialogue reads badly among sentences that report it.
        is_apt = fits and stands_alone and is_near and not source.is_conversation
        scored.append(((fits, stands_alone, worth), Quote(_cited(text, whole, claim), is_apt)))
    if scored:
        return max(scored, key=lambda pair: pair[0])[1]
    return _piece(source, claim) if source is whole else None


def _piece(source: Source, claim: str) -> Quote | None:
    """The best stretch of a source that has no sentence to quote, such as a raw transcript."""
    owners = {n: source.passages[n].sentence for n in source.open_passages}
    prose = [n for n, index in owners.items() if _is_quotable(source, index)]
    if not prose:
        return None
    shares = source.coverage(claim)
    return Quote(_said(source.passages[max(prose, key=lambda n: shares[n])].span.text), False)


def _is_prose(sentence: Segment) -> bool:
    is_running_text = not sentence.block or sentence.block.kind in ("paragraph", "item", "turn")
    return is_running_text and not _MARKUP.search(sentence.text)


def _is_quotable(source: Source, index: int) -> bool:
    """A myth that the source goes on to deny is in its words, and is not what it says."""
    standing = standing_of(source, index)
    return _is_prose(source.sentences[index]) and not (standing.denial or standing.frame)


def _quote(source: Source, index: int, lead: str) -> tuple[str, bool]:
    """The sentence with all that it hangs from, and whether that makes sense alone.

    The text is empty if it cannot stand under the summary's `lead`.
    """
    sentences, first, last = source.sentences, index, index
    if source.is_conversation:
        while _follows_prose(source, first) and not sentences[first].text.lstrip("*_").startswith(
            sentences[first].speaker
        ):
            first -= 1
    elif _follows_prose(source, first) and leans_back(sentences[first].text):
        first -= sentences[first - 1].is_claim
    following = sentences[index + 1 : index + 2]
    if following and following[0].block is sentences[index].block:
        last += bool(_QUALIFIES.match(following[0].text))
    text = " ".join(_said(each.text) for each in sentences[first : last + 1])
    own_lead = _lead_of(source, first)
    if _binds(plain_line(lead)):
        is_same = content_stems(lead) == content_stems(own_lead)
        is_same &= is_negated(lead) == is_negated(own_lead)
        return text if own_lead and is_same else "", True
    stands_alone = _stands_alone(source, text) and not sentences[last].text.endswith(":")
    stands_alone |= bool(own_lead) and not leans_back(own_lead)
    # Without its lead-in, an item under "Do not:" would say the opposite.
    return f"{own_lead} {text}".lstrip(), stands_alone


def _binds(lead: str) -> bool:
    """Whether what stands under it completes it, as under "Tenants must not:"."""
    return is_negated(lead) or not (is_topic(lead) or speaks_of_summary(lead) or not claims(lead))


def _stands_alone(source: Source, text: str) -> bool:
    if len(text.split()) < _FEWEST_WORDS or text.endswith("?"):
        return False
    # Someone's own words need their speaker, who is then named outside the quotation marks.
    outside = re.sub(r'["“][^"”]*["”]', "", text).strip()
    return source.is_conversation or (
        is_finished(text)
        and not (leans_back(text) or _NO_PROSE.search(text))
        and text.count('"') % 2 == 0
        and text.count("“") == text.count("”")
        and (not text[0].islower() or source.text.islower())
        and bool(outside)
        and not (_SPEAKS_AS_ONESELF.search(outside) or leans_back(outside))
    )


def _lead_of(source: Source, index: int) -> str:
    """What a list's item completes: its lead-in and outer items, or else its heading."""
    block = source.sentences[index].block
    if not (block and block.kind == "item" and block.parent):
        return ""
    context = source.located(source.span_of(index)).context
    lead = plain_line(context or block.parent.text)
    if not (context or is_negated(lead) or lead.endswith(":")) and _HAS_ITS_OWN_VERB.search(
        block.text
    ):
        return ""
    # "The tenant must not:" and "keep animals" make one sentence.
    runs_on = lead.rstrip(":").rpartition(" ")[2] in FUNCTION_WORDS and block.text[0].islower()
    return lead.rstrip(":") if runs_on else lead + ":" * lead[-1:].isalnum()


def _said(text: str) -> str:
    """On one line, without the source's marks and notes, and with a full stop if it lacks one."""
    words = plain_line(without_citations(" ".join(text.split())))
    return words.rstrip(";,") + "." if words[-1:].isalnum() or words.endswith((";", ",")) else words


def _cited(quote: str, source: Source, claim: str) -> str:
    """The claim's citations stay, unless they might now name the wrong one of several files."""
    own = " ".join(citations(claim)) if len(source.files) < 2 else ""
    return f"{quote[:-1]} {own}." if own and quote.endswith(".") else quote


def _follows_prose(source: Source, index: int) -> bool:
    """Whether a quote may reach back to the sentence before: in the same file, and in no table."""
    if not index:
        return False
    is_same_file = len({source.located(source.span_of(n)).source for n in (index - 1, index)}) == 1
    return is_same_file and _is_prose(source.sentences[index - 1])
