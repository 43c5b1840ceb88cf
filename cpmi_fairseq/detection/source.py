"""A document prepared for checking: its passages, and which of them bear on a claim."""

import bisect
import copy
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cpmi_fairseq.core.source_files import SourceFile, placed
from cpmi_fairseq.detection.passages import Passage, passages_of, speaking_of, unread_context
from cpmi_fairseq.detection.verdict import Evidence, Span
from cpmi_fairseq.text.blocks import Block, blocks
from cpmi_fairseq.text.cohesion import early_pronoun, is_finished
from cpmi_fairseq.text.copies import Copies
from cpmi_fairseq.text.json_records import is_json, json_blocks
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.quantities import KnownQuantities, find_quantities
from cpmi_fairseq.text.segments import Segment, segments_of
from cpmi_fairseq.text.subjects import (
    Subject,
    clause_starts,
    keeps_subject,
    named_by,
    subject_of,
)
from cpmi_fairseq.text.transcripts import is_dialogue
from cpmi_fairseq.text.words import content_stems, normalize

_MOST_EVIDENCE_CHARACTERS = 1200
_TOKEN = re.compile(r"[a-z]{1,10}|\d{1,4}|\S")
# A premise is short where one passage holds all the claim's words, and long where none does.
_LEAST_PREMISE_TOKENS, _MOST_PREMISE_TOKENS = 110, 330
# A source that is only this much longer than the premise is read whole.
_SLACK_TOKENS = 30
_WIDEST_PREMISE_TOKENS = 420
# Titles and lead-ins may lengthen it by this much more.
_MOST_EXTRA_TOKENS = 80
# What a word is still worth once a chosen passage holds it.
_REPEAT_DISCOUNT = 0.3
# What the words of a claim's lead-in or antecedent are worth.
_CONTEXT_DISCOUNT = 0.5
# News puts its gist first, often in other words than the summary's.
_LEAD_BONUS = 2.0
# Neighbours say who "he" is, and answer a speaker's question.
_NEIGHBOUR_SHARE = 0.15
_PASSAGES_WITH_ANTECEDENT, _MOST_PASSAGES_BACK = 4, 4
_REMEMBERED_VIEWS = 16


class Source:
    """Needs no model, so it is cheap. Offsets count the characters of `text`.

    With `files`, `text` is their joined text, and each file is parsed by itself.
    """

    def __init__(self, text: str, files: Sequence[SourceFile] = ()) -> None:
        self.text, self.files = text, tuple(files)
        self.blocks: list[Block] = []
        self.sentences: list[Segment] = []
        self.passages: list[Passage] = []
        self._file_starts: list[int] = []
        self._subjects: list[Subject] = []
        for start, file in placed(files or [SourceFile(text)]):
            self._add(file, start)
        self._lengths = np.array([_length(each.plain) for each in self.passages])
        self._holders: dict[str, list[int]] = defaultdict(list)
        keys_of_context = lru_cache(maxsize=8)(_keys)
        for index, passage in enumerate(self.passages):
            keys = _keys(f"{passage.speaker} {passage.plain}")
            for key in keys.union(*map(keys_of_context, passage.context)):
                self._holders[key].append(index)
        # The passages that may be read or looked in. `about` gives a source with fewer.
        self._in_view = np.ones(len(self.passages), dtype=bool)
        self._named: frozenset[int] = frozenset()
        self._view: Callable[[frozenset[int]], Source] | None = None

    def _add(self, file: SourceFile, start: int) -> None:
        found = (json_blocks if is_json(file.text) else blocks)(file.text, start)
        sentences = [sentence for block in found for sentence in segments_of(block)]
        subject = subject_of(found, file.text, file.name) if self.files[1:] else Subject("", ())
        place, title = len(self._subjects), normalize(subject.title)
        self.passages += passages_of(sentences, len(self.sentences), place, title)
        self.blocks += found
        self.sentences += sentences
        self._file_starts.append(start)
        self._subjects.append(subject)

    def about(self, claim: str, earlier: Sequence[str] = ()) -> "Source":
        """This source as far as `claim` can be about it, with the same offsets and indices.

        A claim that names whom one file is about gets no support from a file about someone else,
        but for the sentences there that name them too. A claim that says "it" or "the company"
        is about whom the summary's `earlier` sentences named last.
        """
        if self._named or len({subject.name for subject in self._subjects} - {()}) < 2:
            return self
        named = named_by(claim, self._subjects)
        if keeps_subject(claim, names_someone=bool(named)):
            before = (named_by(sentence, self._subjects) for sentence in reversed(earlier))
            named |= next(filter(None, before), frozenset())
        self._view = self._view or lru_cache(_REMEMBERED_VIEWS)(self._held_to)
        return self._view(named) if named else self

    def clauses(self, words: Sequence[str]) -> Iterator[tuple[Sequence[str], "Source"]]:
        """A claim's words, cut where it turns to another file's subject, each with its source."""
        starts = clause_starts(words, self._subjects) if len(self._named) > 1 else [0]
        for start, end in itertools.pairwise([*starts, len(words)]):
            named = named_by(" ".join(words[start:end]), self._subjects) if starts[1:] else None
            yield words[start:end], self._view(named) if named and self._view else self

    def _held_to(self, named: frozenset[int]) -> "Source":
        names = {self._subjects[place].name for place in named}
        view = copy.copy(self)
        view._named = named
        view._in_view = np.zeros_like(self._in_view)
        for file, group in itertools.groupby(enumerate(self.passages), lambda each: each[1].file):
            indices, passages = zip(*group, strict=True)
            own = self._subjects[file].name
            is_open = file in named or not own
            view._in_view[list(indices)] = is_open or speaking_of(names, own, passages)
        for name in ("_hidden", "copies", "plain_text", "quantities"):
            vars(view).pop(name, None)
        return view

    @property
    def open_passages(self) -> list[int]:
        """The indices of the passages that may be read: all, unless `about` gave this source."""
        return np.flatnonzero(self._in_view).tolist()

    def is_open(self, sentence: int) -> bool:
        return sentence not in self._hidden

    @property
    def open_text(self) -> str:
        """What a checker that takes the source as one text may read of it."""
        texts = (each.text for n, each in enumerate(self.sentences) if self.is_open(n))
        return "\n".join(texts) if self._hidden else self.text

    @cached_property
    def _hidden(self) -> set[int]:
        return {self.passages[index].sentence for index in np.flatnonzero(~self._in_view)}

    @cached_property
    def copies(self) -> Copies:
        return Copies(
            [each.text if self.is_open(n) else None for n, each in enumerate(self.sentences)]
        )

    @cached_property
    def plain_text(self) -> str:
        """What words and numbers are looked up in: the passages as they are read, in lower case."""
        lines: list[str] = []
        before: Passage | None = None
        for passage in itertools.compress(self.passages, self._in_view):
            block = self.sentences[passage.sentence].block
            if block and block.kind == "item" and block.start == passage.span.start:
                lines.append(block.label)
            lines += [*unread_context(passage, before), passage.plain]
            before = passage
        return "\n".join(lines)

    @cached_property
    def quantities(self) -> KnownQuantities:
        return KnownQuantities(normalize(self.plain_text))

    def located(self, span: Span) -> Evidence:
        """The span with the file, the page and the heading at its start, and what it hangs from."""
        number = bisect.bisect_right(self._file_starts, span.start) - 1
        start = self._file_starts[number]
        nearest = bisect.bisect_right(self.blocks, span.start, key=lambda block: block.start) - 1
        found: dict[str, Any] = {}
        if self.files:
            found["source"] = self.files[number].name
            pages = self.files[number].page_starts
            found["page"] = bisect.bisect_right(pages, span.start - start) or None
        if nearest >= 0 and (block := self.blocks[nearest]).start >= start:
            heading = block.heading
            found["heading"] = heading and f"{heading.label} {plain_line(heading.text)}".lstrip()
            leads = [each.text for each in block.parents if each.kind != "heading"]
            if block.kind in ("row", "item") and leads and leads[-1].strip("| "):
                found["context"] = " ".join(leads) if block.kind == "item" else leads[-1]
        return Evidence(span.text, span.start, span.end, **found)

    @cached_property
    def is_conversation(self) -> bool:
        return is_dialogue(self.sentences)

    def ranked(self, claim: str) -> list[tuple[Span, float]]:
        """Each sentence with the share of the claim's words that it holds, the best first.

        Rare words count for more. A sentence that the claim copies comes first.
        """
        shares = np.zeros(len(self.sentences))
        owners = [passage.sentence for passage in self.passages]
        np.maximum.at(shares, np.array(owners, dtype=int), self.coverage(claim))
        copied = self.copies.find(claim)
        shown = {self.passages[index].sentence for index in self.open_passages}
        order = sorted(shown, key=lambda i: (i not in copied, -shares[i], i))
        return [
            (self.span_of(index), float(shares[index]))
            for index in order
            if self.sentences[index].is_claim
        ]

    def span_of(self, sentence: int) -> Span:
        found = self.sentences[sentence]
        return Span(found.text, found.start, found.end)

    def as_evidence(self, passage: int) -> Span:
        """The passage's sentence, unless that runs on too long to show, as a transcript's may."""
        found = self.passages[passage]
        whole = self.span_of(found.sentence)
        return whole if len(whole.text) <= _MOST_EVIDENCE_CHARACTERS else found.span

    def coverage(self, claim: str) -> np.ndarray:
        """For each passage, the share of the claim's words that it holds, weighted by rarity."""
        worth = self._worth(claim)
        return self._gains(worth) / (sum(worth.values()) or 1)

    def premise(self, claim: str, context: str = "", size: float = 1.0) -> list[int]:
        """Passages that between them cover the claim's rarer words, in the source's order.

        `context` is what the claim hangs from. `size` scales the premise's usual length.
        """
        uncovered = 1 - self.coverage(claim).max(initial=0)
        room = _LEAST_PREMISE_TOKENS + (_MOST_PREMISE_TOKENS - _LEAST_PREMISE_TOKENS) * uncovered
        room = min(size * room, _WIDEST_PREMISE_TOKENS)
        if self._lengths[self._in_view].sum() <= room + _SLACK_TOKENS:
            whole = self.open_passages
            if sum(map(_length, self.as_read(whole))) <= room + _SLACK_TOKENS + _MOST_EXTRA_TOKENS:
                return whole
        worth = {key: _CONTEXT_DISCOUNT * value for key, value in self._worth(context).items()}
        worth |= self._worth(claim)
        bonus = _LEAD_BONUS / np.arange(1, len(self.passages) + 1)
        chosen: list[int] = []
        is_open = self._in_view.copy()
        paid = {""}
        while is_open.any():
            gains = self._gains(worth)
            best = int(np.where(is_open, gains + bonus, -1).argmax())
            antecedent = self._antecedent(best) if len(chosen) < _PASSAGES_WITH_ANTECEDENT else None
            chosen.append(best)
            passage = self.passages[best]
            room -= self._lengths[best] + sum(
                map(_length, {passage.title, *passage.context} - paid)
            )
            paid.update(passage.context, [passage.title, passage.plain])
            is_open &= self._lengths <= room
            is_open[best] = False
            bonus[max(best - 1, 0) : best + 2] += _NEIGHBOUR_SHARE * gains[best]
            if antecedent is not None:
                bonus[antecedent] += gains[best]
            for key in worth:
                if best in self._holders.get(key, ()):
                    worth[key] *= _REPEAT_DISCOUNT
        return sorted(chosen)

    def as_read(self, premise: list[int]) -> Iterator[str]:
        """The passages as a model reads them: each ends, and is known by its speaker.

        A title or a context stands before the first passage of a run that shares it.
        """
        before: Passage | None = None
        for index in premise:
            passage = self.passages[index]
            text, speaker = passage.plain, normalize(passage.speaker)
            if speaker and index - 1 not in premise and not text.startswith(speaker):
                text = f"{speaker}: {text}"
            sentence = self.sentences[passage.sentence]
            if sentence.block and sentence.block.cells:
                text += "" if is_finished(text) else "."
            elif passage.span.end == sentence.end and text[-1].isalnum():
                text += "."
            yield " ".join([*unread_context(passage, before), text])
            before = passage

    def _antecedent(self, index: int) -> int | None:
        """The passage that names whom this one's "it" or "she" means, as far as its place tells."""
        for earlier in range(index, max(index - _MOST_PASSAGES_BACK, 0) - 1, -1):
            if not early_pronoun(self.passages[earlier].plain):
                return earlier if earlier < index else None
        return None

    def _worth(self, claim: str) -> dict[str, float]:
        counts = {key: len(self._holders.get(key, ())) for key in sorted(_keys(claim))}
        return {key: math.log(1 + len(self.passages) / max(n, 1)) for key, n in counts.items()}

    def _gains(self, worth: dict[str, float]) -> np.ndarray:
        gains = np.zeros(len(self.passages))
        for key, value in worth.items():
            gains[self._holders.get(key, [])] += value
        return gains * self._in_view


def _keys(text: str) -> set[str]:
    """Content words, and quantities by value, so that `$1.5 million` finds `$1,500,000`."""
    values = (quantity.values[0] for quantity in find_quantities(text))
    return content_stems(text) | {
        f"{value.month}/{value.day}/{value.hour}"
        if isinstance(value, tuple)
        else f"{value.normalize():f}"
        for value in values
    }


def _length(text: str) -> int:
    return len(_TOKEN.findall(text)) + 1
