"""The bash scripts, run as a user runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from cpmi_fairseq import Summarizer
from cpmi_fairseq.files.results import read_results
from tests.fairseq_tools import ROOT, run_installed

ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
SMOKE = ROOT / "configs" / "smoke"
WITH_A_STAND_IN_DETECTOR = f"""#!{sys.executable}
import sys
from cpmi_fairseq import Detector, cli
from tests.verifying.conftest import WordsOfTheSource
Detector.load = lambda *_, **__: Detector(WordsOfTheSource(), "words", 0.5)
sys.exit(cli.main())
"""


def script(name, *args, **variables):
    command = [ROOT / "scripts" / name, *map(str, args)]
    environment = {**ENVIRONMENT, "WORKERS": "1", **variables}
    return subprocess.run(command, cwd="/", env=environment, capture_output=True, text=True)


def test_shellcheck():
    files = [*ROOT.glob("scripts/**/*.sh"), *ROOT.glob("configs/**/*.sh"), ROOT / ".ci" / "run"]
    done = run_installed("shellcheck", "-x", *files, cwd=ROOT)
    assert done.returncode == 0, done.stdout


def test_the_smoke_pipeline_from_raw_text_to_cpmi_summaries(corpus, pairs, tmp_path):
    work = tmp_path / "my work: 1"
    done = script("pipeline.sh", SMOKE, corpus, work)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "ROUGE-L" in done.stdout
    records = list(read_results(work / "results" / "cpmi.jsonl"))
    assert [(r.id, r.summary) for r in records] == [(p["id"], p["summary"]) for p in pairs["test"]]
    assert records[0].settings["lambda"] == 0.1312

    summarizer = Summarizer.load(work / "summarizer", work / "lm")
    direct = summarizer.summarize(pair["document"] for pair in pairs["test"])
    for got, record in zip(direct, records, strict=True):
        assert got.score == pytest.approx(record.score, abs=1e-4)

    times = (work / "times.tsv").read_text()
    assert script("pipeline.sh", SMOKE, corpus, work).stdout in done.stdout
    assert (work / "times.tsv").read_text() == times

    wrapper = tmp_path / "bin" / "cpmi"
    wrapper.parent.mkdir()
    wrapper.write_text(WITH_A_STAND_IN_DETECTOR)
    wrapper.chmod(0o755)
    path = f"{wrapper.parent}:{ENVIRONMENT['PATH']}"
    done = script("score.sh", SMOKE, corpus, work, REPAIR="1", PATH=path, PYTHONPATH=str(ROOT))
    assert "repaired" in done.stdout, done.stderr[-3000:]
    repaired = list(read_results(work / "results" / "repaired.jsonl"))
    assert [each.original for each in repaired] == [each.summary for each in records]

    tuned = tmp_path / "settings.json"
    tuned.write_text(
        json.dumps({"format": "cpmi-settings", "version": 1, "lambda": 0.2, "beam": 2})
    )
    assert script("generate.sh", SMOKE, corpus, work, "cpmi", PRESET=str(tuned)).returncode == 0
    settings = next(read_results(work / "results" / "cpmi.jsonl")).settings
    assert (settings["lambda"], settings["tau"], settings["beam"]) == (0.2, 1.0, 2)

    # Two processes, through fairseq's torch.distributed.
    launcher = "torchrun --standalone --local-addr 127.0.0.1 --nproc-per-node 2 --no-python"
    flags = "--cpu --distributed-world-size 2 --distributed-backend gloo --max-update 4"
    flags += " --ddp-backend legacy_ddp"
    done = script(
        "train.sh", SMOKE, corpus, work, "summarizer", LAUNCHER=launcher, TRAIN_FLAGS=flags
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "training on 2 devices" in done.stderr
    assert (work / "outdated" / "checkpoints" / "summarizer").is_dir()


@pytest.fixture
def stage(tmp_path):
    """Runs a stage whose command appends to its output, and returns that output."""
    (tmp_path / "input").write_text("1")

    def run(command, *options):
        program = (
            f'set -euo pipefail; source "$0"; stage {" ".join(options)} out input -- {command}'
        )
        library = ROOT / "scripts" / "lib" / "stages.sh"
        done = subprocess.run(["bash", "-c", program, library], cwd=tmp_path, capture_output=True)
        return done.returncode, (tmp_path / "out").read_text()

    return run


def test_a_changed_input_or_command_is_never_taken_for_finished(stage, tmp_path):
    copy = "sh -c 'cat input >>out'"
    assert stage(copy) == stage(copy) == (0, "1")
    (tmp_path / "input").write_text("2")
    assert stage(copy) == (0, "2")
    assert (tmp_path / "outdated" / "out").read_text() == "1"
    assert stage("sh -c 'cat input input >>out'") == (0, "22")


@pytest.mark.parametrize(("options", "second"), [((), "1"), (("--resumes",), "11")])
def test_a_failed_stage_stops_the_script_and_runs_again(stage, tmp_path, options, second):
    command = "sh -c 'cat input >>out; test -e ready'"
    assert stage(command, *options) == (2, "1")
    (tmp_path / "ready").touch()
    assert stage(command, *options) == (0, second)


def test_a_users_own_file_is_not_overwritten(stage, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert stage("true") == (2, "mine")


def test_an_untrained_summarizer_goes_through_with_its_own_settings(
    corpus, pairs, tiny_hf, tmp_path
):
    config, work = tmp_path / "config", tmp_path / "work"
    config.mkdir()
    models = f"PRETRAINED_SUMMARIZER={tiny_hf.model}\nPRETRAINED_LM={tiny_hf.lm}\n"
    (config / "config.sh").write_text(models)
    for name, *parts in (["preprocess.sh"], ["train.sh", "summarizer"], ["generate.sh", "beam"]):
        done = script(name, config, corpus, work, *parts)
        assert done.returncode == 0, done.stderr[-3000:]
    direct = Summarizer.load(tiny_hf.model, lambda_=0).summarize(
        p["document"] for p in pairs["test"]
    )
    records = read_results(work / "results" / "beam.jsonl")
    assert [record.tokens for record in records] == [record.tokens for record in direct]
