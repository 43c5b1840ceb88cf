"""ROUGE F1 against the reference, by Google's rouge-score."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions, Tallies, Tally
from cpmi_fairseq.text.sentences import split_sentences

ROUGE_L = Measure("rougeL", "ROUGE-L")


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

        tokenizer = DefaultTokenizer(use_stemmer=True)
        # Stemming is most of the cost, and each text is asked for by every variant and system.
        tokenizer.tokenize = lru_cache(maxsize=4096)(tokenizer.tokenize)
        self._scorer = RougeScorer([measure.key for measure in self.measures], tokenizer=tokenizer)
        self.signature = (
            f"rouge-score:{version('rouge-score')}|F1|stemming:porter|L:whole-text|Lsum:by-sentence"
        )

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        return [self._score_one(record.reference or "", record.summary) for record in records]

    def _score_one(self, reference: str, summary: str) -> Tallies:
        scores = self._scorer.score(_sentence_a_line(reference), _sentence_a_line(summary))
        return {key: Tally(score.fmeasure) for key, score in scores.items()}


def _sentence_a_line(text: str) -> str:
    """ROUGE-Lsum takes each line for a sentence; the other variants ignore line breaks."""
    return "\n".join(sentence for line in text.split("\n") for sentence in split_sentences(line))
