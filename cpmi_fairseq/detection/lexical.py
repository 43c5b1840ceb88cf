"""Word-level signals from looking a claim's words up in the whole source."""

import itertools
import math
from collections import Counter

import numpy as np

from cpmi_fairseq.detection.entailment_model import Ranks
from cpmi_fairseq.text.words import FUNCTION_WORDS, stem, terms


class Lexicon:
    def __init__(self, document: str, vocabulary: Ranks) -> None:
        source = terms(document)
        stems = [stem(term) for term in source]
        self._terms = set(source)
        self._stems = Counter(stems)
        self._pairs = set(itertools.pairwise(stems))
        self._vocabulary = vocabulary

    def signals(self, words: list[str]) -> dict[str, np.ndarray]:
        spelled = [terms(word) for word in words]
        stems = [stem(term) for word in spelled for term in word]
        paired = [False, *(pair in self._pairs for pair in itertools.pairwise(stems)), False]
        rows, start = [], 0
        for place, word in enumerate(spelled):
            content = [term for term in word if term not in FUNCTION_WORDS]
            absent = [term for term in content if term not in self._terms]
            counts = [self._stems[stem(term)] for term in content]
            rows.append(
                {
                    "content": bool(content),
                    "name": any(map(self._is_name, content)),
                    "number": any(term[0].isdigit() for term in content),
                    "missing_word": not self._terms.issuperset(word),
                    "missing_stem": 0 in counts,
                    "missing_name": any(map(self._is_name, absent)),
                    "missing_number": any(term[0].isdigit() for term in absent),
                    "copied_pair": bool(word) and (paired[start] or paired[start + len(word)]),
                    "mentions": math.log1p(min(counts, default=0)),
                    "repeated": any(stems.count(stem(term)) > 1 for term in content),
                    "position": place / max(len(words) - 1, 1),
                }
            )
            start += len(word)
        return {name: np.array([row[name] for row in rows], dtype=float) for name in rows[0]}

    def _is_name(self, term: str) -> bool:
        """Whether the word is usually capitalised, or unknown. Its case here plays no part."""
        lower, *upper = map(self._vocabulary.rank, (term, term.capitalize(), term.upper()))
        return term.isalpha() and min(upper) <= lower
