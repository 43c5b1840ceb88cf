"""`--preset faithful`, with a real detector."""

from cpmi_fairseq import Summarizer
from cpmi_fairseq.detection.probe import TIERS, Probe
from cpmi_fairseq.files.results import read_results
from tests.fairseq_tools import PLUGIN, run_here
from tests.tiny_models import sentences


def test_it_needs_no_language_model_and_is_the_same_through_fairseq(tiny_pair, tmp_path, hub_model):
    hub_model(Probe.read(TIERS["fast"]).model)
    documents = sentences(3, shortest=8)
    summarizer = Summarizer.load(tiny_pair.model, None, preset="faithful", risk_model="fast")
    expected = summarizer.summarize(documents)
    beam = Summarizer.load(tiny_pair.model, None, preset="beam").summarize(documents)
    assert [r.tokens for r in expected] != [r.tokens for r in beam]

    (tmp_path / "typed").write_text("\n".join(documents))
    flags = "--bpe gpt2 --beam 3 --min-len 3 --max-len-b 12 --cpmi-preset faithful"
    flags += " --cpmi-risk-model fast"
    files = ("--input", tmp_path / "typed", "--cpmi-trace", tmp_path / "trace")
    model = ("--path", tiny_pair.model / "model.pt")
    run_here("interactive", tiny_pair.model, *PLUGIN, *model, *files, *flags.split())
    traced = list(read_results(tmp_path / "trace"))
    assert [(r.tokens, r.risk) for r in traced] == [(r.tokens, r.risk) for r in expected]
