"""ROUGE F1 against the best reference, by Google's rouge-score."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.metadata import version
from types import SimpleNamespace

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions, Tallies, Tally
from cpmi_fairseq.metrics.rouge_tokens import needs_unicode_tokens, unicode_tokens
from cpmi_fairseq.text.segments import cut_at_sentences

ROUGE_L = Measure("rougeL", "ROUGE-L")

_OTHER_FULL_STOPS = re.compile("[。！？।॥؟۔։።។။]")


class Rouge(Metric):
    name = "rouge"
    needs = ("reference",)
    measures = (
        Measure("rouge1", "ROUGE-1"),
        Measure("rouge2", "ROUGE-2"),
        ROUGE_L,
        Measure("rougeLsum", "ROUGE-Lsum"),
    )

    def __init__(self, options: MetricOptions) -> None:
        from rouge_score.rouge_scorer import RougeScorer
        from rouge_score.tokenizers import DefaultTokenizer

        def scorer(tokenize: Callable[[str], list[str]]) -> RougeScorer:
            # Stemming is most of the cost, and each text is asked for by every variant and system.
            tokenizer = SimpleNamespace(tokenize=lru_cache(maxsize=4096)(tokenize))
            return RougeScorer([measure.key for measure in self.measures], tokenizer=tokenizer)

        stock_tokens = DefaultTokenizer(use_stemmer=True).tokenize
        self._stock = scorer(stock_tokens)
        self._unicode = scorer(lambda text: unicode_tokens(text, stock_tokens))
        self.signature = (
            f"rouge-score:{version('rouge-score')}|F1|tokenizer:default,unicode-beyond-latin-1"
            "|stemming:porter|L:whole-text|Lsum:by-segment|references:best"
        )

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        return [self._score_one(record.references or [""], record.summary) for record in records]

    def _score_one(self, references: list[str], summary: str) -> Tallies:
        # The references alone choose the tokenizer, so that it is the same for every system.
        if any(map(needs_unicode_tokens, references)):
            scorer, lines = self._unicode, _sentence_a_line_in_any_script
        else:
            scorer, lines = self._stock, _sentence_a_line
        scores = scorer.score_multi(list(map(lines, references)), lines(summary))
        return {key: Tally(score.fmeasure) for key, score in scores.items()}


def _sentence_a_line(text: str) -> str:
    """One sentence a line, as ROUGE-Lsum expects. The other variants ignore line breaks."""
    return "\n".join(sentence for line in text.split("\n") for sentence in cut_at_sentences(line))


def _sentence_a_line_in_any_script(text: str) -> str:
    return _sentence_a_line(_OTHER_FULL_STOPS.sub("\n", text))
