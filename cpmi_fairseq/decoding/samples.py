"""fairseq's padded batches and hypotheses, and the records made from them."""

from typing import Any

from fairseq.data import Dictionary
from torch import Tensor

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.corpus.tokenizer import Tokenizer

Hypothesis = dict[str, Any]

_DECIMALS = 6


def unpadded(batch: Tensor, pad: int) -> list[Tensor]:
    return [row[row != pad] for row in batch]


def some(sample: dict[str, Any], rows: list[int]) -> dict[str, Any]:
    """Those rows of a batch, with what the search reads of it."""
    sources = sample["net_input"]["src_tokens"][rows]
    return {
        "id": sample["id"][rows] if "id" in sample else sources.new_tensor(rows),
        "net_input": {"src_tokens": sources},
        "documents": [sample["documents"][row] for row in rows],
    }


def to_record(
    hypothesis: Hypothesis, dictionary: Dictionary, tokenizer: Tokenizer | None, **fields: Any
) -> Record:
    """Without a tokenizer, the summary is the dictionary's symbols with spaces between."""
    trace = {name: values.tolist() for name, values in hypothesis["trace"].items()}
    trace = {name: [round(value, _DECIMALS) for value in values] for name, values in trace.items()}
    trace["gated"] = [bool(gate) for gate in trace["gated"]]
    indices = hypothesis["tokens"][-len(trace["gated"]) :].tolist()
    markers = (dictionary.bos(), dictionary.eos())
    symbols = [dictionary[index] for index in indices]
    words = [dictionary[index] for index in indices if index not in markers]
    return Record(
        summary=tokenizer.decode(words) if tokenizer else " ".join(words),
        truncated=hypothesis["truncated"],
        risk=hypothesis.get("risk"),
        review=hypothesis.get("review"),
        tokens=[tokenizer.spell(symbol) for symbol in symbols] if tokenizer else symbols,
        **trace,
        **fields,
    )
