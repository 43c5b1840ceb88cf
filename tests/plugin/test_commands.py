import json
import shutil
import sys

import pytest

from cpmi_fairseq import Summarizer
from cpmi_fairseq.corpus.tokenizer import load_tokenizer
from cpmi_fairseq.files.results import read_results
from tests.fairseq_tools import PLUGIN, ROOT, hypotheses, run_here, run_installed
from tests.tiny_models import sentences

RULE = ("--cpmi-lambda", 0.3, "--cpmi-tau", 1.5)


def by_index(path):
    return sorted(read_results(path), key=lambda record: record.index)


def test_train_resume_and_generate_with_the_installed_commands(trained, tmp_path):
    for updates in (1, 2):
        flags = (*trained.summarizer_flags, "--max-update", updates, "--save-dir", tmp_path)
        done = run_installed("fairseq-train", trained.data, *flags)
        assert done.returncode == 0, done.stderr
    assert "Loaded checkpoint" in done.stdout
    models = ("--path", tmp_path / "checkpoint_last.pt", "--lm-path", trained.lm, "--max-len-b", 5)
    done = run_installed("fairseq-generate", trained.data, *PLUGIN, *models, *RULE, cwd=tmp_path)
    assert len(hypotheses(done.stdout)) == 8, done.stderr


@pytest.mark.parametrize("way", ["relative", "installed", "after import"])
def test_user_dir_registers(trained, tmp_path, way):
    args = [trained.data, "--user-dir", "cpmi_fairseq", "--task", "cpmi", "--path", trained.model]
    if way == "after import":
        program = "import cpmi_fairseq; from fairseq_cli.generate import cli_main; cli_main()"
        done = run_installed(sys.executable, "-c", program, *args, cwd=ROOT)
    else:
        done = run_installed("fairseq-generate", *args, cwd=ROOT if way == "relative" else tmp_path)
    assert len(hypotheses(done.stdout)) == 8, done.stderr


@pytest.mark.parametrize("mode", [(), ("--score-reference",)])
def test_trace_is_in_nats_and_matches_the_printed_scores(trained, tmp_path, mode):
    trace = tmp_path / "trace.jsonl"
    models = ("--path", trained.model, "--lm-path", trained.lm, "--cpmi-trace", trace)
    printed = hypotheses(run_here("generate", trained.data, *PLUGIN, *models, *RULE, *mode))
    records = by_index(trace)
    assert [record.index for record in records] == list(range(8))
    assert {gate for record in records for gate in record.gated} == {True, False}
    for record in records:
        assert record.tokens == [*printed[record.index][0].tokens.split(), "</s>"]
        assert record.score == pytest.approx(printed[record.index][0].steps, abs=2e-4)
        assert record.gated == [entropy >= 1.5 for entropy in record.entropy]
        assert record.settings["lambda"] == 0.3
        assert (record.rank is not None) == bool(mode)


def test_interactive_loads_the_lm_and_numbers_its_lines(trained, tmp_path):
    trace = tmp_path / "trace.jsonl"
    common = (trained.data, *PLUGIN, "--path", trained.model, "--lm-path", trained.lm, *RULE)
    typed = ("--input", trained.root / "test.src", "--buffer-size", 5, "--batch-size", 3)
    interactive = hypotheses(run_here("interactive", *common, *typed, "--cpmi-trace", trace))
    generated = hypotheses(run_here("generate", *common))
    for record in by_index(trace):
        assert record.summary == interactive[record.index][0].tokens
        assert record.score == pytest.approx(generated[record.index][0].steps, abs=2e-4)
    assert len(by_index(trace)) == 8


def refusal(capsys, *args):
    with pytest.raises(SystemExit) as stopped:
        run_here("generate", *args)
    assert stopped.value.code == 2
    return capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("place", ["beside the LM", "in the data"])
def test_swapped_dictionary_entries_are_refused(trained, tmp_path, capsys, place):
    data = shutil.copytree(trained.data, tmp_path / "data")
    lm = shutil.copy(trained.lm, tmp_path)
    entries = (data / "dict.txt").read_text().splitlines(keepends=True)
    entries[3], entries[5] = entries[5], entries[3]
    ((data if place == "in the data" else tmp_path) / "dict.txt").write_text("".join(entries))
    message = refusal(capsys, data, *PLUGIN, "--path", trained.model, "--lm-path", lm)
    assert "index 7" in message and entries[3].split()[0] in message


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--cpmi-lambda 0.1", "--lm-path"),
        ("--cpmi-lambda -1", "lambda must be"),
        ("--cpmi-lambda nan", "lambda must be"),
        ("--lm-weight 0.5", "must be negative"),
        ("--cpmi-tau 1 --ent-threshold 2", "disagree"),
    ],
)
def test_bad_flags(trained, capsys, flags, cause):
    assert cause in refusal(capsys, trained.data, *PLUGIN, "--path", trained.model, *flags.split())


def test_the_three_doors_agree_on_converted_models(tiny_pair, tmp_path, run_cpmi, write_jsonl):
    documents = [*sentences(5), *sentences(1, shortest=3000, longest=3000)]
    tokenizer = load_tokenizer("gpt2", tiny_pair.model)
    lines = "".join(" ".join(tokenizer.encode(text)) + "\n" for text in documents)
    (tmp_path / "test.source").write_text(lines)
    (tmp_path / "typed.txt").write_text("\n".join(documents))
    dictionary, data = tiny_pair.model / "dict.txt", tmp_path / "data"
    shared = ("--srcdict", dictionary, "--tgtdict", dictionary, "--only-source", "--destdir", data)
    run_here("preprocess", "-s", "source", "-t", "target", "--testpref", tmp_path / "test", *shared)
    shutil.copy(dictionary, data)
    flags = [
        *PLUGIN,
        "--path",
        tiny_pair.model / "model.pt",
        "--lm-path",
        tiny_pair.lm / "model.pt",
    ]
    flags += ["--beam", 3, "--min-len", 3, "--max-len-b", 12, "--cpmi-trace", tmp_path / "trace"]
    flags += ["--cpmi-tau", 2.5]

    expected = Summarizer.load(tiny_pair.model, tiny_pair.lm, tau=2.5).summarize(documents)
    assert [record.truncated for record in expected] == [False] * 5 + [True]
    typed = (tiny_pair.model, "--input", tmp_path / "typed.txt", "--bpe", "gpt2")
    for command, args in (("fairseq-generate", [data]), ("fairseq-interactive", typed)):
        done = run_installed(command, *args, *flags)
        assert "1 of the sources" in done.stderr, done.stderr
        for got, record in zip(by_index(tmp_path / "trace"), expected, strict=True):
            assert (got.summary, got.truncated) == (record.summary, record.truncated)
            assert got.score == pytest.approx(record.score, abs=1e-4)

    path = write_jsonl({"document": text} for text in documents)
    models = ("--model", tiny_pair.model, "--lm", tiny_pair.lm, "--tau", 2.5)
    printed = run_cpmi("summarize", path, *models, "--format", "jsonl").out.splitlines()
    assert [json.loads(line)["tokens"] for line in printed] == [each.tokens for each in expected]
