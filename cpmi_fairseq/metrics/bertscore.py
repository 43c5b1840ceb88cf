"""BERTScore against the reference, by the bert-score package."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions, Tallies, Tally

MODEL = "FacebookAI/roberta-large"
LAYER = 17  # bert-score's own choice for this model

_BATCH_SIZE = 8


class BertScore(Metric):
    name = "bertscore"
    needs = ("reference",)
    costly = True
    measures = (
        Measure("bertscore_precision", "BERTScore P", digits=4),
        Measure("bertscore_recall", "BERTScore R", digits=4),
        Measure("bertscore_f1", "BERTScore F1", digits=4),
    )

    def __init__(self, options: MetricOptions) -> None:
        import transformers

        from cpmi_fairseq.detection import classifiers
        from cpmi_fairseq.engine.devices import pick_device

        device = pick_device(options.device, "fp32")
        model, self._tokenizer = classifiers.load_pretrained(
            MODEL, transformers.AutoModelForMaskedLM
        )
        # bert-score asks for the prefix space on each call, which transformers 5 ignores;
        # without it the scores differ from every published one.
        self._tokenizer.backend_tokenizer.pre_tokenizer.add_prefix_space = True
        self._model = model.base_model
        del self._model.encoder.layer[LAYER:]
        classifiers.accelerate(self._model, "fp32", device)
        self.signature = (
            f"bert-score:{version('bert-score')}|model:{MODEL}|layer:{LAYER}|idf:no|rescaled:no"
        )

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        pairs = [(each, record.summary) for record in records for each in record.references]
        # On an empty text, bert-score calls a method that transformers 5 has dropped.
        with_text = [pair for pair in pairs if all(text.strip() for text in pair)]
        scores = dict(zip(with_text, self._match(with_text), strict=True)) if with_text else {}
        return [
            self._best([scores.get((each, record.summary)) for each in record.references])
            for record in records
        ]

    def _best(self, by_reference: list[list[float] | None]) -> Tallies:
        """As in bert-score, each of P, R and F1 is its highest over the references."""
        found = [scores for scores in by_reference if scores]
        return {
            measure.key: Tally(max((scores[column] for scores in found), default=0.0))
            for column, measure in enumerate(self.measures)
        }

    def _match(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        from bert_score.utils import bert_cos_score_idf

        markers = (self._tokenizer.cls_token_id, self._tokenizer.sep_token_id)
        return bert_cos_score_idf(
            self._model,
            refs=[reference for reference, _ in pairs],
            hyps=[summary for _, summary in pairs],
            tokenizer=self._tokenizer,
            idf_dict=defaultdict(lambda: 1.0, dict.fromkeys(markers, 0.0)),
            batch_size=_BATCH_SIZE,
            device=self._model.device,
        ).tolist()
