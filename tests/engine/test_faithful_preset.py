"""`--preset faithful`, with the real entailment model."""

import pytest
import torch
import transformers

from cpmi_fairseq import Summarizer
from cpmi_fairseq.detection import risk
from cpmi_fairseq.files.results import read_results
from tests.fairseq_tools import PLUGIN, run_here
from tests.tiny_models import sentences

ARTICLE = "Harbour Foods will close its bakery in Leeds. About 240 people work at the site."
TRUE, FALSE = "A bakery in Leeds is to close.", "About 900 people work there."


@pytest.fixture(scope="module", autouse=True)
def entailment_model(hub_model):
    return hub_model(risk.ENTAILMENT_MODEL)


@torch.no_grad()
def test_the_risk_is_that_of_the_worst_sentence_by_hugging_faces_logits(entailment_model):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(entailment_model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(entailment_model)

    def expected(claim):
        inputs = tokenizer(ARTICLE.lower(), claim.lower(), return_tensors="pt")
        return 1 - float(model(**inputs).logits[0].softmax(0)[model.config.label2id["entailment"]])

    rate = risk.load_risk("entailment", "fp32", torch.device("cpu"))
    found = [rate(ARTICLE, summary) for summary in (TRUE, FALSE, f"{TRUE} {FALSE}")]
    assert found == pytest.approx([expected(TRUE), expected(FALSE), expected(FALSE)], abs=0.02)
    assert found[0] < 0.5 < found[1]
    assert rate("Harbour Foods will open a shop in York.", TRUE) > 0.5


def test_it_needs_no_language_model_and_is_the_same_through_fairseq(tiny_pair, tmp_path):
    documents = sentences(3, shortest=8)
    summarizer = Summarizer.load(tiny_pair.model, None, preset="faithful")
    expected = summarizer.summarize(documents)
    beam = Summarizer.load(tiny_pair.model, None, preset="beam").summarize(documents)
    assert [r.tokens for r in expected] != [r.tokens for r in beam]

    (tmp_path / "typed").write_text("\n".join(documents))
    flags = "--bpe gpt2 --beam 3 --min-len 3 --max-len-b 12 --cpmi-preset faithful"
    files = ("--input", tmp_path / "typed", "--cpmi-trace", tmp_path / "trace")
    model = ("--path", tiny_pair.model / "model.pt")
    run_here("interactive", tiny_pair.model, *PLUGIN, *model, *files, *flags.split())
    traced = list(read_results(tmp_path / "trace"))
    assert [(r.tokens, r.risk) for r in traced] == [(r.tokens, r.risk) for r in expected]
