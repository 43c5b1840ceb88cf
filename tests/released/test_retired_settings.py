"""What earlier releases stored with a setting that no longer exists still opens.

v2/faithful.* and v2/lookup.jsonl were written by version 0.2, from the models in v1/.
"""

import shutil
from pathlib import Path

import pytest

from cpmi_fairseq import Settings
from cpmi_fairseq.core.errors import CpmiWarning
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.files.results import read_results

SUMMARIZE = ("summarize", "v1/half/input.jsonl", "--model", "v1/summarizer", "--lm", "v1/lm")
SHORT = ("--beam", 2, "--max-len", 5)


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent, tmp_path / "released"))


def test_a_settings_file_loses_only_what_is_gone_and_says_so(run_cpmi):
    with pytest.warns(CpmiWarning, match="rerank 4, retry_penalty 4.0, risk_model judge"):
        settings = Settings().updated(preset_changes("v2/faithful.json"))
    assert (settings.name_penalty, settings.word_penalty, settings.detector) == (
        2.5,
        1.5,
        "accurate",
    )
    done = run_cpmi(*SUMMARIZE, *SHORT, "--preset", "v2/faithful.json", "--risk-model", "none")
    assert done.code == 0 and done.err.count("cpmi: warning: v2/faithful.json") == 1


@pytest.mark.filterwarnings("error")
def test_settings_that_did_nothing_go_without_a_word():
    assert Settings().updated(preset_changes("v1/settings.json")).detector is None


def test_a_run_that_cannot_go_on_opens_and_is_left_with_a_way_to_finish(run_cpmi):
    output = Path("v2/faithful.jsonl")
    before, (first, _) = output.read_bytes(), read_results(output)
    assert (first.settings["rerank"], first.risk_by) == (4, "lookup") and first.risk is not None
    done = run_cpmi(*SUMMARIZE, *SHORT, "-o", output)
    assert done.code == 2 and output.read_bytes() == before
    assert "rerank 4, which no longer exists; finish the file with cpmi-fairseq 0.2.0" in done.err
    assert run_cpmi("view", output, "--no-detector").code == 0
    assert run_cpmi("evaluate", output, "--metrics", "length,gated").code == 0


def test_a_run_with_the_former_default_goes_on_without_a_risk(run_cpmi):
    output = Path("v2/lookup.jsonl")
    before = output.read_bytes()
    assert run_cpmi(*SUMMARIZE, *SHORT, "-o", output).code == 0
    assert output.read_bytes().startswith(before)
    assert [record.risk is None for record in read_results(output)] == [False, False, True, True]


def test_an_earlier_releases_run_goes_on_with_its_own_settings_and_not_the_defaults(run_cpmi):
    output = Path("v2/lookup.jsonl")
    assert "made with beam 2, not 3; finish" in run_cpmi(*SUMMARIZE, "--beam", 3, "-o", output).err
    done = run_cpmi(*SUMMARIZE, "-o", output)
    assert done.code == 0 and "settings that it stored: beam 2" in done.err
    assert [(r.settings["beam"], r.settings["max_len"]) for r in read_results(output)] == [
        (2, 5)
    ] * 4
