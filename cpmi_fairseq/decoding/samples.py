"""fairseq's padded batches and hypotheses, and the records made from them."""

from collections.abc import Sequence
from typing import Any, TypedDict

from torch import Tensor

from cpmi_fairseq.checkpoints.spelling import DictionaryVocabulary
from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.corpus.tokenizer import Tokenizer

TRACE_FIELDS = ("logprob", "entropy", "gated", "score")

_DECIMALS = 6


class Hypothesis(TypedDict, total=False):
    """A dict at run time, since fairseq's commands read it as one."""

    # As fairseq has them. The tokens start with the forced ones, and end with a stop token.
    tokens: Tensor
    score: Tensor
    positional_scores: Tensor
    attention: Tensor | None
    alignment: Tensor | None
    # A tensor for each per-token field of a record, without the model's forced tokens.
    trace: dict[str, Tensor]
    truncated: bool
    unfinished: bool
    warnings: Sequence[str]


def unpadded(batch: Tensor, pad: int) -> list[Tensor]:
    return [row[row != pad] for row in batch]


def record_of(hypothesis: Hypothesis, vocabulary: Vocabulary, **fields: Any) -> Record:
    lists = {name: values.tolist() for name, values in hypothesis["trace"].items()}
    trace: Any = {name: [round(each, _DECIMALS) for each in lists[name]] for name in lists}
    trace["gated"] = [bool(gate) for gate in trace["gated"]]
    tokens = hypothesis["tokens"][-len(trace["gated"]) :].tolist()
    return Record(
        **{"id": "", "summary": vocabulary.text(tokens), **trace, **fields},
        tokens=[vocabulary.spell(token) for token in tokens],
        truncated=hypothesis["truncated"],
        unfinished=hypothesis.get("unfinished", False),
        warnings=list(hypothesis.get("warnings", ())),
    )


def to_record(
    hypothesis: Hypothesis, dictionary: Any, tokenizer: Tokenizer | None, **fields: Any
) -> Record:
    """`record_of` for a fairseq dictionary. Without a tokenizer, the summary is its symbols."""
    if tokenizer is None:
        markers = (dictionary.bos(), dictionary.eos())
        words = (
            dictionary[token] for token in hypothesis["tokens"].tolist() if token not in markers
        )
        fields = {"summary": " ".join(words), **fields}
    return record_of(hypothesis, DictionaryVocabulary(dictionary, tokenizer), **fields)
