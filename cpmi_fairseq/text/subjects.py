"""A document's title, whom it is about, and which of several documents a claim is about."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from cpmi_fairseq.text.blocks import Block
from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.words import FUNCTION_WORDS, terms

_LEGAL_FORM = r"(?:Ltd|Limited|[Pp]lc|PLC|Inc|LL[CP]|Corp|Corporation|GmbH|AG|SA|AB|ASA|NV|Oy)\b"
# Titles and openings capitalise these words, though they name nobody.
_NO_NAMES = """
    account accounts agenda all analysis annual appendix article background board brief briefing
    business cash chair chairman chapter chief chunk co colleagues committee company conclusion
    confidential contents contract copy costs data date dear debt demand details director directors
    doc document draft during each earnings executive figure figures file final finance financial
    findings first fourth full fy group half here highlights holdings however income interim
    introduction investors key last letter management many meeting memo minutes most my net new news
    note notes notice operating operations outlook overview page part passage performance policy
    position press profit profits project q quarter quarterly record release report results revenue
    review risk risks sales scan second section shareholders some source statement statements step
    strategic strategy summary table team text third today total trading transcript turnover
    untitled update version welcome year yesterday your
    january february march april june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
    ltd limited plc inc llc llp corp corporation gmbh ag sa ab asa nv oy mr mrs ms dr
"""
_COMMON = FUNCTION_WORDS | set(_NO_NAMES.split())
_CAPITALISED = re.compile(r"(?<![\w'’])(?:[A-ZÀ-Þ][\w-]*(?: (?:& )?(?=[A-ZÀ-Þ]))?)+")
_LOWER_CASE = re.compile(r"(?<![\w@./-])[a-zß-ÿ]+(?![\w@]|\.\w)")
_INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )[A-ZÀ-Þ]\w+")
_BEFORE_PLACE = re.compile(r"(?i)\b(?:in|on|near|across|by|with|unlike|than)(?: the)? \Z")
SPEAKS_OF_ITSELF = re.compile(r"(?i)\b(?:we|our|the (?:company|group|firm|business))\b")
_MOST_TITLE_WORDS, _MOST_TITLE_CHARACTERS, _MOST_NAME_WORDS = 16, 120, 3
_OPENING_BLOCKS, _OPENING_CHARACTERS = 4, 300


class Subject(NamedTuple):
    """`name` holds the terms of the name of whom a document is about, and may be empty."""

    title: str
    name: tuple[str, ...]


def subject_of(blocks: Sequence[Block], text: str, file_name: str | int) -> Subject:
    """From the document's heading or title line, else its opening, else its file's name."""
    opening = [block for block in blocks if block.kind != "rule"][:_OPENING_BLOCKS]
    names, title = _Names(text), _title(opening)
    if name := next(names.within(title, is_title=True), ""):
        return Subject(title, _name_terms(name))
    prose = (block for block in opening if block.kind in ("heading", "paragraph", "item"))
    found = (
        name
        for block in prose
        for name in names.within(plain_line(block.text[:_OPENING_CHARACTERS]), _is_title(block))
    )
    stem = re.sub(r"[\W_]+", " ", PurePath(file_name).stem) if isinstance(file_name, str) else ""
    name = next(found, "") or next(names.within(stem.title(), is_title=True), "")
    return Subject(", ".join(filter(None, (name, title))) or stem, _name_terms(name))


def named_by(claim: str, subjects: Sequence[Subject]) -> frozenset[int]:
    """The places of the subjects that `claim` names. "Acme Foods" does not name "Birch Foods"."""
    held = [mentioned(subject.name, claim) for subject in subjects]
    distinct = set(held)
    return frozenset(
        place
        for place, (subject, words) in enumerate(zip(subjects, held, strict=True))
        if words and (words == set(subject.name) or not any(words < other for other in distinct))
    )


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
        """The names in a line, those with a legal form such as "Ltd" first."""
        runs = [run for run in _CAPITALISED.finditer(line) if _name_terms(run[0])]
        for run in runs:
            if form := re.search(rf"(.+?),? {_LEGAL_FORM}", line[run.start() : run.end() + 5]):
                yield _without_common_words(form[1])
        for run in runs:
            name = _without_common_words(run[0])
            words = _name_terms(name)
            if not words or _BEFORE_PLACE.search(line, 0, run.start()):
                continue
            is_common = self._lower_case.issuperset(words)
            is_confirmed = words[0] in self._capitalised and (len(words) > 1 or not is_common)
            # A headline capitalises every word, and any sentence its first.
            is_likely = len(words) > 1 or is_title or self._speaks_of_itself
            if is_confirmed or (is_likely and not is_common and len(words) <= _MOST_NAME_WORDS):
                yield name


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
