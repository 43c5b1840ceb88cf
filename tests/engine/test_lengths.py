"""Lengths that never force invention, and what a record says of its limits and its source."""

import json

import pytest
import torch

from cpmi_fairseq import CpmiError, Summarizer
from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.files.results import read_results
from tests.fairseq_tools import PLUGIN, run_here
from tests.tiny_models import save_bart, sentences

LONG, SHORT = " ".join(sentences(20)), "the river will close"
OWN = {"forced_bos_token_id": 0, "num_beams": 2, "min_length": 32, "max_length": 63}


@pytest.fixture(scope="module")
def wordy(tmp_path_factory):
    """A model whose own lengths are 30 to 60, and that would stop at once if it could."""
    from cpmi_fairseq.checkpoints.convert import convert

    folder = tmp_path_factory.mktemp("wordy")
    convert(str(save_bart(folder / "hf", OWN)), folder / "model")
    state = torch.load(folder / "model" / "model.pt", weights_only=True)
    weights = state["model"]
    last_norm = "decoder.layers.1.final_layer_norm.bias"
    weights[last_norm] += 8 * weights["decoder.output_projection.weight"][2]
    torch.save(state, folder / "model" / "model.pt")
    return folder / "model"


def lengths(model, documents, **settings):
    records = Summarizer.load(model, lambda_=0, **settings).summarize(documents)
    return [len(record.tokens) - 1 for record in records]


def test_only_a_typed_minimum_holds_for_a_short_source(wordy):
    assert lengths(wordy, [LONG, SHORT, LONG]) == [30, 1, 30]
    assert lengths(wordy, [LONG, SHORT], min_len=30) == [30, 30]


def test_a_low_maximum_is_no_exact_length(wordy):
    assert lengths(wordy, [LONG], max_len=20) == [10]


def test_a_summary_is_no_longer_than_a_short_source(tmp_path):
    summarizer = Summarizer.load(save_bart(tmp_path, OWN), lambda_=0)
    (record,) = summarizer.summarize([SHORT])
    assert len(record.tokens) - 1 <= len(summarizer.score([SHORT], [SHORT])[0].tokens) - 1


@pytest.mark.parametrize(
    ("flags", "expected"),
    [("--cpmi-preset model", [30, 1]), ("--cpmi-preset model --min-len 12", [12, 12])],
)
def test_fairseqs_commands_treat_a_minimum_the_same_way(wordy, tmp_path, flags, expected):
    (tmp_path / "typed").write_text(f"{LONG}\n{SHORT}\n")
    files = ("--input", tmp_path / "typed", "--cpmi-trace", tmp_path / "trace")
    model = ("--path", wordy / "model.pt", "--bpe", "gpt2")
    run_here("interactive", wordy, *PLUGIN, *model, *files, *flags.split())
    assert [len(record.tokens) - 1 for record in read_results(tmp_path / "trace")] == expected


def test_the_default_model_adds_nothing_to_a_ticket(hub_model):
    ticket = "Customer cannot log in after the password reset. Agent sent a new link."
    summarizer = Summarizer.load(hub_model("facebook/bart-large-cnn"), lambda_=0)
    (record,) = summarizer.summarize([ticket])
    assert len(record.summary) <= len(ticket) and record.summary.endswith(".")
    assert set(record.summary.lower().split()) <= set(ticket.lower().split())
    assert not record.unfinished


def test_cut_summaries_and_illegible_sources_are_counted(tiny_pair, run_cpmi, write_jsonl):
    russian = "Городской совет решил закрыть старый мост на ремонт."
    rows = [{"document": text} for text in (LONG, russian, "Zoë’s café, in Łódź " + LONG)]
    flags = ("--model", tiny_pair.model, "--lambda", 0, "--max-len", 4, "--format", "jsonl")
    result = run_cpmi("summarize", write_jsonl(rows), *flags)
    records = [json.loads(line) for line in result.out.splitlines()]
    assert [record["unfinished"] for record in records] == [True] * 3
    assert ["Cyrillic" in "".join(each["warnings"]) for each in records] == [False, True, False]
    assert "3 unfinished, 1 with warnings" in result.err


def test_a_summary_that_stops_by_itself_at_the_limit_is_finished(wordy):
    (record,) = Summarizer.load(wordy, lambda_=0, min_len=5, max_len=5).summarize([LONG])
    assert not record.unfinished


def test_no_summary_holds_half_a_character(tiny_pair):
    records = Summarizer.load(tiny_pair.model, lambda_=0).summarize(sentences(20))
    assert any("\x80" <= token < "Ā" for record in records for token in record.tokens)
    assert not any("\N{REPLACEMENT CHARACTER}" in record.summary for record in records)


def test_a_record_holds_the_maximum_that_applied(wordy):
    (record,) = Summarizer.load(wordy, lambda_=0, max_len=5000).summarize([LONG])
    assert record.settings["max_len"] == 1022


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"lambda_": 1e39, "tau": 0}, "at most 1,000,000"),
        ({"device": "meta"}, "holds no numbers"),
        ({"no_repeat_ngram_size": 1, "min_len": 500, "beam": 1}, "no token is left"),
    ],
)
def test_impossible_settings_get_one_line(tiny_pair, settings, cause):
    with pytest.raises(CpmiError, match=cause):
        Summarizer.load(tiny_pair.model, "self", **settings).summarize([SHORT])


@pytest.mark.parametrize("beam", [1, 3])
def test_each_request_of_a_batch_keeps_its_own_prefix_bars_and_lengths(tiny_pair, beam):
    summarizer = Summarizer.load(tiny_pair.model, tiny_pair.lm, beam=beam, no_repeat_ngram_size=2)
    generator = summarizer._decoders.text_generator(summarizer.settings)
    source = generator.models.source_format.wrap(LONG)
    free = generator.write([Request(source, 6, 6)])[0][0]["tokens"].tolist()[1:]
    requests = [
        Request(source, 6, 6),
        Request(source, 9, 9, prefix=[7, 8, 7, 8, 7]),
        Request(source, 3, 3, prefix=free[:1], barred=[free[:2]]),
    ]
    found = [ranked[0]["tokens"].tolist()[1:] for ranked in generator.write(requests)]
    assert found == [generator.write([each])[0][0]["tokens"].tolist()[1:] for each in requests]
    assert [len(tokens) - 1 for tokens in found] == [6, 9, 3]
    assert found[1][:5] == [7, 8, 7, 8, 7]
    assert found[2][0] == free[0] and found[2][1] != free[1]


def test_a_minimum_without_a_maximum_gives_way_too(tmp_path):
    folder = save_bart(tmp_path, {"forced_bos_token_id": 0, "min_length": 32})
    assert lengths(folder, [LONG], max_len=20) <= [20]
