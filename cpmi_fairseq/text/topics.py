"""Whether a heading or a lead-in asserts something, or only names a topic.

An assertion that is skipped is a missed lie, so a phrase is a topic only where its form shows it.
"""

import re

from cpmi_fairseq.text.words import FUNCTION_WORDS, content_stems, normalize, stem

_OF_THE_SUMMARY = """summary overview recap tl dr tldr conclusion highlight takeaway key main major
important bullet point fact finding detail information brief short concise executive general overall
article text document passage news story report paper transcript conversation dialogue meeting
minutes call email thread note given provided above below following based requested described
mentioned covering cover core piece glance introduction background context other additional further
your my some all here within"""
_OF_ANY_REPORT = """action activity agenda aim analysis approach area argument aspect assessment
attendee benefit budget business cause challenge change comment comparison concern condition cons
consequence consideration contact cost current customer data date deadline decision development
discussion earnings effect event evidence factor feature feedback figure finance financial follow
forecast future goal governance growth guidance history idea impact implication implementation
insight issue item legal lesson limitation management market matter measure method methodology
metric milestone mitigation next number objective obligation open operation operational opportunity
option outcome outlook outstanding owner participant people performance plan policy position
potential priority problem procedure process progress project proposal pros public purpose quarterly
annual question reaction reason recent recommendation reference requirement resolution response
responsibility result revenue review risk role schedule scope section segment side situation
solution source staff statistic status step strategic strategy strength support task technical term
theme timeline topic trend update upcoming value view weakness bottom line what why how happen
happened mean know need"""
_SUMMARY_STEMS = frozenset(map(stem, _OF_THE_SUMMARY.split()))
_GENERIC_WORDS = frozenset(f"{_OF_THE_SUMMARY} {_OF_ANY_REPORT}".split())

_LENGTH = re.compile(r"\b(?:in|within|under|of) (?:\w+ ){0,3}?(?:words?|sentences?|bullets?)\b.*")
_ANNOUNCES = re.compile(r"(?: (?:are|is|were|was|includes?|included))?(?: as follows)?\Z")
# These participles sort a list, where that of "Profits doubled" reports an event.
_SORTED = re.compile(
    r"\b((?:decision|action|issue|topic|point|item|step|lesson|concern|question|risk|change|option"
    r"|matter|what)s?) (?:(?:was|were|to be) )?(?:taken|made|raised|discussed|agreed|decided"
    r"|identified|required|needed|learned|noted|considered|covered|reached|proposed)\b"
)
_BETWEEN_PHRASES = re.compile(r" (?:and|&|vs\.?|[-–—]) |, |: |[/|()]")
_AFTER_HEAD = re.compile(r" (?:of|on|for|by|in|from|to|at|about|with) .*")
_WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_AMOUNT = re.compile(r"[$£€¥%]|\d[.,]\d|\d(?:m|bn|k)\b|\A(?!(?:19|20)\d\d\b)\d+ \w")
_PREDICATE = re.compile(
    r"""\w{2,}[^e\W]ed|is|are|was|were|has|have|had|will|would|must|should|can|cannot|could|did|does
    |\w+n't|agreed|freed|stole|stolen|won|lost|fell|rose|grew|sank|sold|bought|paid|left|took|gave
    |broke|broken|met|hit|cut|shut|quit|beat|shot|held|found|caught|fled|led|said|says|told|went
    |guilty|innocent|dead|alive|bankrupt|insolvent|safe|unsafe|illegal|corrupt|liable|missing|higher
    |lower|flat|strong|weak|late|complete|effective|ineffective|down|up|out|over|off
    |(?:rise|fall|soar|surge|plunge|slump|jump|drop|grow|shrink|double|halve|win|lose|fail|die|resign
        |quit|close|collapse|sink|improve|decline|increase|recover|kill|cure|end)s?""",
    re.VERBOSE,
)
_MOST_WORDS, _MOST_PLAIN_WORDS = 10, 2


def is_topic(label: str) -> bool:
    """Whether a heading or a lead-in, in plain text, is made of noun phrases and nothing else."""
    phrases = _phrases(label)
    return len(label.split()) <= _MOST_WORDS and all(map(_is_noun_phrase, phrases))


def predicates(text: str) -> bool:
    """Whether plain text has an amount, or a verb or the like after its first word."""
    return any(map(_predicates, _phrases(text)))


def presumed(label: str) -> frozenset[str]:
    """The stems that a topic takes for granted, as "Fraud trial" does.

    One word that only sorts, as in "Staffing" or "Staffing update", takes nothing for granted.
    """
    phrases = map(_WORD.findall, _phrases(label))
    wordy = (words for words in phrases if words[2:] or (words[1:] and _particular(words[1:])))
    return _particular([word for words in wordy for word in words])


def is_generic(label: str) -> bool:
    """Whether it could stand in any report, as "Next steps" could, and so names no subject."""
    return not _particular(_WORD.findall(" ".join(_phrases(label))))


def speaks_of_summary(label: str) -> bool:
    """Whether it says only that a summary follows, as "Main points of the article" does."""
    return content_stems(" ".join(_phrases(label))) <= _SUMMARY_STEMS and not re.search(
        r"(?i)\b(?:no|not|do|may|can|should|will|before|after)\b", label
    )


def _phrases(label: str) -> list[str]:
    text = _LENGTH.sub("", normalize(label).rstrip(":.?! "))
    text = _SORTED.sub(r"\1", _ANNOUNCES.sub("", text, count=1))
    return [phrase.strip() for phrase in _BETWEEN_PHRASES.split(text) if phrase.strip()]


def _predicates(phrase: str) -> bool:
    words = _WORD.findall(phrase)
    later = (word for word in words[1:] if word not in _GENERIC_WORDS)
    return bool(_AMOUNT.search(phrase)) or any(map(_PREDICATE.fullmatch, later))


def _is_noun_phrase(phrase: str) -> bool:
    """A longer phrase may hide a verb that no list knows, unless its head is a known noun."""
    words = _WORD.findall(_AFTER_HEAD.sub("", phrase).removeprefix("the "))
    if _predicates(phrase) or not words:
        return not words
    hides_verb = any(word.endswith("s") and _particular([word]) for word in words[1:-1])
    is_short = len(_WORD.findall(phrase.removeprefix("the "))) <= _MOST_PLAIN_WORDS
    return is_short or len(words) == 1 or not (hides_verb or _particular(words[-1:]))


def _particular(words: list[str]) -> frozenset[str]:
    parts = (part for word in words for part in word.removesuffix("'s").split("-"))
    return frozenset(content_stems(" ".join(part for part in parts if not _is_common(part))))


def _is_common(word: str) -> bool:
    forms = {word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)}
    return word in FUNCTION_WORDS or not forms.isdisjoint(_GENERIC_WORDS)
