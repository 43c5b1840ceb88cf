"""The chat writer against `transformers serve` on loopback, with a real chat model."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cpmi_fairseq import Summarizer
from tests.conftest import ROOT

ARTICLE = ROOT / "examples" / "coins.txt"


@pytest.fixture(scope="module")
def served(hub_model, tmp_path_factory):
    model = hub_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    command = [Path(sys.executable).with_name("transformers"), "serve", "--dtype", "float32"]
    command += ["--host", address[0], "--port", str(address[1]), "--device", "cpu"]
    log = tmp_path_factory.mktemp("server") / "log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, stdout=file, stderr=file, start_new_session=True) as process,
    ):
        try:
            while not is_listening(address):
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield model, "http://{}:{}/v1".format(*address)
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # It runs the model in a process of its own.


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def test_a_served_draft_is_the_local_models_and_is_checked(served, detector, run_cpmi):
    model, url = served
    flags = "--model", model, "--base-url", url, "--max-len", 25, "--format", "jsonl"
    result = run_cpmi("summarize", ARTICLE, *flags, "--mend-tries", 1)
    assert result.code == 0, result.err
    record = json.loads(result.out)
    (local,) = Summarizer.load(model, preset="beam", max_len=25).summarize([record["document"]])
    assert record["original"].split()[:15] == local.summary.split()[:15]
    assert record["summary"] and detector.check(record["document"], record["summary"]).supported
