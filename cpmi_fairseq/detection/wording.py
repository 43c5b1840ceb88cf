"""A sentence or a passage as bare words, from which phrases are cut and compared."""

import re
from dataclasses import dataclass, replace

from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.text.words import FUNCTION_WORDS, stem, terms

# A dash between words parts them, and a link's address is no word.
_CHUNK = re.compile(r"\]\(\S*|(?P<word>(?:(?!\]\()[^\s—|])+)")
_BARE = re.compile(r"(?:[-−+](?=[$£€¥]?\d))?[$£€¥]?[^\W_](?:.*[^\W_])?[%°]?")
_PAUSE = re.compile(r"[,;:!?()|—–]|\.(?!\w)| - ")
_OWNER = re.compile(r"(?:['’]s|s['’])\s")
_TITLES = frozenset(("mr", "mrs", "ms", "dr", "prof", "st", "cllr"))
_SMALL_WORDS = (
    "all also am among any around because between both down during each either even every few "
    "her hers how just least less many me might most much must my neither never nor now only "
    "other own per shall since some still such then though through under unless until us very "
    "via whether whom whose within without yet your against already although cannot"
)
_SLIGHT = FUNCTION_WORDS | frozenset(_SMALL_WORDS.split())
_CONTRACTION = re.compile(r"(?i)(?:[a-z]+n['’]t|(?:i|we|you|they|s?he|it)['’][a-z]+)")


@dataclass(frozen=True)
class Token(Span):
    """A word without the marks around it. Forms of one word share a `key`.

    `is_content` is false for a word that means little alone, such as "on" or "never". `pauses` is
    true if a mark of punctuation, or the end of the text, follows it.
    """

    key: tuple[str, ...]
    is_content: bool
    pauses: bool = True

    @property
    def is_figure(self) -> bool:
        return any(term[0].isdigit() for term in self.key)

    @property
    def is_capitalised(self) -> bool:
        return self.is_content and self.text[0].isupper()


class Wording:
    """The words of `span`, with offsets that count as the span's own do."""

    def __init__(self, span: Span) -> None:
        self.span = span
        self.tokens: list[Token] = []
        for chunk in _CHUNK.finditer(span.text):
            if chunk["word"] and (bare := _BARE.search(span.text, *chunk.span())):
                self._add(bare[0], span.start + bare.start())

    def _add(self, text: str, start: int) -> None:
        if self.tokens:
            last = self.tokens[-1]
            between = self._between(last.end, start)
            if last.text.lower() in _TITLES:
                between = between.removeprefix(".")
            self.tokens[-1] = replace(last, pauses=bool(_PAUSE.search(between)))
        spelt = terms(text)
        is_slight = _SLIGHT.issuperset(spelt) or bool(_CONTRACTION.fullmatch(text))
        # "US" and "May" are names, but any word has a capital where it opens the sentence.
        is_name = len(text) > 1 and text.isalpha() and text[0].isupper()
        is_name &= text.isupper() or (bool(self.tokens) and text == "May")
        key = tuple(map(stem, spelt)) or (text,)
        self.tokens.append(Token(text, start, start + len(text), key, is_name or not is_slight))

    def cut(self, words: range) -> Span:
        """The text of some of its tokens, with a bracket closed if it was opened among them."""
        start, end = self.tokens[words[0]].start, self.tokens[words[-1]].end
        text = self._between(start, end)
        end += text.count("(") > text.count(")") and self._between(end, end + 1) == ")"
        return Span(self._between(start, end), start, end)

    def at(self, words: range) -> list[Token]:
        return self.tokens[words.start : words.stop]

    def goes_on(self, place: int) -> bool:
        """Whether there is a token at `place`, and another follows it without a pause."""
        return 0 <= place < len(self.tokens) and not self.tokens[place].pauses

    def has_content(self, words: range) -> bool:
        return any(self.tokens[place].is_content for place in words)

    def splits(self, place: int) -> bool:
        """Whether a cut before `place` would part a name, an amount, or an owner and a thing."""
        if not self.goes_on(place - 1):
            return False
        left, right = self.tokens[place - 1 : place + 1]
        is_name = left.is_capitalised and (
            right.is_capitalised or (right.is_figure and left.text.isupper())
        )
        is_owner = bool(_OWNER.search(self._between(left.start, right.start)))
        is_count = left.is_figure and left.text[-1].isalnum()
        return is_name or ((is_owner or is_count) and right.is_content)

    def meaningful(self, words: range) -> range:
        """`words`, widened until they hold a content word and cut no name or amount in two."""
        start, stop = words.start, words.stop
        while not self.has_content(range(start, stop)) and self.goes_on(stop - 1):
            stop += 1
        while not self.has_content(range(start, stop)) and start:
            start -= 1
        while not self.has_content(range(start, stop)) and stop < len(self.tokens):
            stop += 1
        while self.splits(start):
            start -= 1
        while self.splits(stop):
            stop += 1
        return range(start, stop)

    def in_context(self, phrase: Span) -> Span:
        """A lone word or name, or a phrase that breaks off, with the next content word.

        At the end of a clause it takes the content word before it instead.
        """
        held = [n for n, each in enumerate(self.tokens) if phrase.start <= each.start < phrase.end]
        start, stop = held[0], held[-1] + 1
        content = [token for token in self.tokens[start:stop] if token.is_content]
        is_lone = len(content) == 1 or all(token.is_capitalised for token in content)
        last = self.tokens[stop - 1]
        if self.goes_on(stop - 1) and (is_lone or not last.is_content) and last.text != "that":
            stop = self.meaningful(range(stop, stop + 1)).stop
        elif is_lone and self.goes_on(start - 1) and self.tokens[start].is_content:
            start -= 1
            while self.goes_on(start - 1) and not self.tokens[start].is_content:
                start -= 1
        return self.cut(self.meaningful(range(start, stop)))

    def _between(self, start: int, end: int) -> str:
        return self.span.text[start - self.span.start : end - self.span.start]
