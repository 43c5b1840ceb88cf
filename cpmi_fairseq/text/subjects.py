"""A document's title, whom it is about, and which of several documents a claim is about."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from cpmi_fairseq.text.blocks import Block
from cpmi_fairseq.text.cohesion import early_pronoun, is_finished
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.words import FUNCTION_WORDS, terms

_LEGAL_FORM = r"(?:Ltd|Limited|[Pp]lc|PLC|Inc|LL[CP]|Corp|Corporation|GmbH|AG|SA|AB|ASA|NV|Oy)\b"
# Titles and openings capitalise these words, though they name nobody.
_NO_NAMES = """
    account accounts agenda all analysis annual appendix article background board brief briefing
    business cash chair chairman chapter chief chunk co colleagues committee company conclusion
    confidential contents contract copy costs data date dear debt demand details director directors
    doc document draft during each earnings executive figure figures file final finance financial
    findings first form fourth full fy group half here highlights holdings however immediate income
    interim item introduction investors key last letter management many meeting memo minutes most my
    net new news note notes notice operating operations outlook overview page part passage
    performance policy position press profit profits project q quarter quarterly record release
    report results revenue review risk risks sales scan second section shareholders some source
    statement statements step strategic strategy summary table team text third today total trading
    transcript turnover untitled update version welcome year yesterday your
    january february march april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
    ltd limited plc inc llc llp corp corporation gmbh ag sa ab asa nv oy mr mrs ms dr
"""
_COMMON = FUNCTION_WORDS | set(_NO_NAMES.split())
_CAPITALISED = re.compile(r"(?<![\w'’])(?:[A-ZÀ-Þ][\w-]*(?: (?:& )?(?=[A-ZÀ-Þ]))?)+")
_LOWER_CASE = re.compile(r"(?<![\w@./-])[a-zß-ÿ]+(?![\w@]|\.\w)")
_INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )[A-ZÀ-Þ]\w+")
# An opening names its own subject first, or after words like these.
_BEFORE_SUBJECT = re.compile(
    r"(?i)(?:\A\W*(?:(?:in|during) \S+ )?|[\d)] ?[-\N{EN DASH}\N{EM DASH}]+ ?"
    r"|\b(?:at|welcome to|about|this is"
    r"|(?:shareholders|members|directors|board|behalf|report|results|accounts|statements|review"
    r"|meeting|update)(?: \d+)? (?:of|for|from|on)) )(?:the )?\Z"
)
_AFTER_FIRM = re.compile(r"['’]s | (?!was )(?:[a-z]+s|said|reported|announced)\b")
_ABSTRACT = re.compile(r"(?:ion|ment|ity|ness|ship|[ae]nce)\Z")
_NEW_CLAUSE = re.compile(r"(?i)and|but|while|whereas|although|though|yet")
SPEAKS_OF_ITSELF = re.compile(r"(?i)\b(?:we|our|the (?:company|group|firm|business))\b")
_MOST_TITLE_WORDS, _MOST_TITLE_CHARACTERS, _MOST_NAME_WORDS = 16, 120, 3
_LEAST_CLAUSE_WORDS, _MOST_CLAUSE_WORDS = 3, 70
_OPENING_BLOCKS, _OPENING_CHARACTERS = 4, 300


class Subject(NamedTuple):
    """`name` holds the terms of the name of whom a document is about, and may be empty."""

    title: str
    name: tuple[str, ...]


def subject_of(blocks: Sequence[Block], text: str, file_name: str | int) -> Subject:
    """From the document's heading or title line, else its opening, else its file's name."""
    opening = [block for block in blocks if block.kind != "rule"][:_OPENING_BLOCKS]
    names, title = _Names(text), _title(opening)
    prose = [block for block in opening if block.kind in ("heading", "paragraph", "item", "turn")]
    lines = [(plain_line(block.text[:_OPENING_CHARACTERS]), _is_title(block)) for block in prose]
    stem = re.sub(r"[\W_]+", " ", PurePath(file_name).stem) if isinstance(file_name, str) else ""
    in_title = list(names.within(title, is_title=True))
    # A title such as "Form 10-K" looks like a name, so "Acme Inc." in the opening outranks it.
    candidates = itertools.chain(
        _firms(title, is_title=True),
        filter(names.recurs, in_title),
        *itertools.starmap(_firms, lines),
        in_title,
        *itertools.starmap(names.within, lines),
        names.within(stem.title(), is_title=True),
    )
    name = next(candidates, "")
    parts = [title] if name in title else [name, title]
    return Subject(", ".join(filter(None, parts)) or stem, _name_terms(name))


def named_by(claim: str, subjects: Sequence[Subject]) -> frozenset[int]:
    """The places of the subjects that `claim` names. "Acme Foods" does not name "Birch Foods"."""
    held = [mentioned(subject.name, claim) for subject in subjects]
    distinct = set(held)
    return frozenset(
        place
        for place, (subject, words) in enumerate(zip(subjects, held, strict=True))
        if words and (words == set(subject.name) or not any(words < other for other in distinct))
    )


def keeps_subject(claim: str, names_someone: bool) -> bool:
    """Whether a claim goes on about the last subject named, by "it" or "the company"."""
    pronoun = early_pronoun(claim)
    if pronoun and pronoun.word not in ("they", "their", "this", "these"):
        return pronoun.is_first or not names_someone
    return bool(
        SPEAKS_OF_ITSELF.match(claim) or (not names_someone and SPEAKS_OF_ITSELF.search(claim))
    )


def clause_starts(words: Sequence[str], subjects: Sequence[Subject]) -> list[int]:
    """Where a claim turns to another subject, as in "Acme owes £4m and Birch owes £9m"."""
    starts = [0]
    for place in range(_LEAST_CLAUSE_WORDS, len(words)):
        if not (_NEW_CLAUSE.fullmatch(words[place - 1]) or words[place - 1].endswith(";")):
            continue
        before = words[max(starts[-1], place - _MOST_CLAUSE_WORDS) : place]
        # In "of Acme and Birch", the first name has no clause of its own.
        has_clause = not named_by(" ".join(before[-2:]), subjects)
        named = named_by(" ".join(before), subjects)
        if has_clause and named and named_by(words[place], subjects) - named:
            starts.append(place)
    return starts


def mentioned(name: Sequence[str], text: str) -> frozenset[str]:
    """The terms of a name that `text` holds. Without the first, they count only with a capital."""
    held = frozenset(terms(text)).intersection(name)
    if not held or name[0] in held:
        return held
    return held.intersection(terms(" ".join(_CAPITALISED.findall(text))))


class _Names:
    """Tells a name from a word that only has a capital, by how the whole document writes it."""

    def __init__(self, text: str) -> None:
        self._lower_case = set(terms(" ".join(set(_LOWER_CASE.findall(text)))))
        sentences = "\n".join(line for line in text.splitlines() if "." in line)
        self._capitalised = set(terms(" ".join(set(_INSIDE_SENTENCE.findall(sentences)))))
        self._speaks_of_itself = bool(SPEAKS_OF_ITSELF.search(text))

    def within(self, line: str, is_title: bool) -> Iterator[str]:
        for run in _runs(line, is_title):
            name = _without_common_words(run[0])
            words = _name_terms(name)
            is_common = self._lower_case.issuperset(words)
            is_confirmed = self.recurs(name) and (len(words) > 1 or not is_common)
            # A headline capitalises every word, and any sentence its first.
            is_likely = len(words) > 1 or is_title or self._acts(line, run)
            if is_confirmed or (is_likely and not is_common and len(words) <= _MOST_NAME_WORDS):
                yield name

    def recurs(self, name: str) -> bool:
        """Whether the name's first word has its capital in the middle of a sentence too."""
        return _name_terms(name)[0] in self._capitalised

    def _acts(self, line: str, word: re.Match[str]) -> bool:
        """Whether a word that opens the line does what a firm does, as in "Acme makes drills"."""
        is_subject = word.start() == 0 and _AFTER_FIRM.match(line, word.end())
        return bool(is_subject and self._speaks_of_itself and not _ABSTRACT.search(word[0]))


def _runs(line: str, is_title: bool) -> Iterator[re.Match[str]]:
    """The runs of capitalised words that stand where a document names its own subject."""
    for run in _CAPITALISED.finditer(line):
        is_placed = is_title or _BEFORE_SUBJECT.search(line, 0, run.start())
        if is_placed and _without_common_words(run[0]):
            yield run


def _firms(line: str, is_title: bool) -> Iterator[str]:
    """The names that have a legal form, such as "Ltd"."""
    for run in _runs(line, is_title):
        if re.search(rf" {_LEGAL_FORM}", line[run.start() : run.end() + len(", GmbH")]):
            yield _without_common_words(run[0])


def _title(opening: Sequence[Block]) -> str:
    if opening and opening[0].kind == "value":
        return next((record.label for record in opening[0].parents), "")
    titles = [*filter(_is_title, opening[:1]), *(b for b in opening if b.kind == "heading")]
    return plain_line(titles[0].text)[:_MOST_TITLE_CHARACTERS] if titles else ""


def _is_title(block: Block) -> bool:
    is_line = block.kind in ("paragraph", "turn") and len(block.text.split()) <= _MOST_TITLE_WORDS
    return block.kind == "heading" or (is_line and not is_finished(block.text))


def _without_common_words(run: str) -> str:
    """The first stretch of words that may be a name: "Acme" of "The Acme Annual Report"."""
    words: list[str] = []
    for word in run.split():
        if _name_terms(word) or (words and word == "&"):
            words.append(word)
        elif words:
            break
    return " ".join(words)


def _name_terms(name: str) -> tuple[str, ...]:
    return tuple(t for t in terms(name) if t.isalpha() and len(t) > 1 and t not in _COMMON)
