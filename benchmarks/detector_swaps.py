"""Synthetic errors: a sentence copied from an article, with one name or number swapped.

Extractive summarizers err in this way, and the human-labelled XSum summaries hardly ever do.
"""

import dataclasses
import random
import re
from collections.abc import Iterator

from detector_data import Example

from cpmi_fairseq.text.segments import cut_at_sentences

_SENTENCES, _LONGEST = 7, 35
_NAME = re.compile(r"[A-Z][a-z]{2,}(?=[.,]?$)|\d+(?:,\d+)*(?=[.,]?$)")


def swapped(examples: list[Example]) -> list[Example]:
    """One for each article that allows it. Two in three take the name from the same article."""
    found = []
    elsewhere: list[tuple[str, str]] = []
    for example in {example.id: example for example in examples}.values():
        pick = random.Random(example.id)
        opening = cut_at_sentences(example.document)[:_SENTENCES]
        own = [(kind, name) for text in opening for _, kind, name in _names(text.split())]
        pool = own if pick.random() < 2 / 3 else elsewhere
        swaps = [
            (words, place, name, others)
            for words in (text.split() for text in opening)
            if len(words) <= _LONGEST
            for place, kind, name in _names(words)
            if (others := [n for k, n in pool if k == kind and n not in " ".join(words)])
        ]
        elsewhere += own
        if swaps:
            words, place, name, others = pick.choice(swaps)
            words[place] = words[place].replace(name, pick.choice(others))
            labels = [index == place for index in range(len(words))]
            changes = {"document": " ".join(opening), "words": words, "labels": labels}
            found.append(dataclasses.replace(example, system="Swap", faithfulness=None, **changes))
    return found


def _names(words: list[str]) -> Iterator[tuple[int, str, str]]:
    """Place, kind and text. Like is swapped for like, a surname for a surname, say."""
    capitalised = [word[0].isupper() for word in words] + [False]
    for place, word in enumerate(words):
        if place and (match := _NAME.match(word)):
            kind = "number" if word[0].isdigit() else str(capitalised[place - 1 : place + 2])
            yield place, kind, match[0]
