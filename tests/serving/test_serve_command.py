import os
import signal
import subprocess
import sys

import httpx
import pytest

from cpmi_fairseq.serving.server import listen
from tests.conftest import ROOT
from tests.serving.conftest import PAIR, PATIENCE

WITHOUT_FAIRSEQ = """
import sys

sys.modules["fairseq"] = None  # Importing it now fails.
from cpmi_fairseq import Detector
from cpmi_fairseq.cli import main
from tests.serving.conftest import Gated

Detector.load = lambda name, threshold, **_: Detector(Gated(), name, threshold)
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    monkeypatch.delenv("CPMI_SERVE_TOKEN", raising=False)
    monkeypatch.setattr("cpmi_fairseq.cli.serve.load_models", lambda _: pytest.fail("it loaded"))


def refusal(result):
    assert result.code == 2 and result.err.count("\n") == 1
    return result.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--host", "0.0.0.0"], "set CPMI_SERVE_TOKEN"),
        (["--host", ""], "set CPMI_SERVE_TOKEN"),
        (["--port", 70_000], "--port"),
        (["--threshold", 2], "threshold"),
        (["--lambda", 0], "--lambda needs --model"),
        (["--precision", "int8"], "--precision needs --model"),
    ],
)
def test_bad_flags_get_one_line_before_anything_loads(flags, cause, run_cpmi):
    assert cause in refusal(run_cpmi("serve", *flags))


def test_a_port_in_use_gets_one_line(run_cpmi):
    with listen("127.0.0.1", 0) as taken:
        assert "in use" in refusal(run_cpmi("serve", "--port", taken.getsockname()[1]))


def test_without_the_extra_it_says_how_to_get_it(run_cpmi, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "scripts/setup.sh serve" in refusal(run_cpmi("serve"))


def test_it_serves_without_fairseq_prints_one_line_and_stops_on_a_signal():
    flags = "--port", "0", "--detector", "mine", "--threshold", "0.25"
    with subprocess.Popen(
        [sys.executable, "-c", WITHOUT_FAIRSEQ, "serve", *flags],
        cwd=ROOT,
        env=os.environ | {"CPMI_SERVE_TOKEN": "sesame"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            said, _, url = process.stdout.readline().strip().rpartition(" ")
            assert said == "cpmi: serving on" and url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client:
                assert client.post("/v1/check", json=PAIR).status_code == 401
                repaired = client.post("/v1/repair", json=PAIR, auth=("", "sesame")).json()
            assert repaired["risk_by"] == "detector:mine|threshold:0.25"
            process.send_signal(signal.SIGTERM)
            assert (process.wait(PATIENCE), process.stdout.read()) == (0, "")
        finally:
            process.kill()
