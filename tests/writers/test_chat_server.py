"""A chat server as the writer, against a mock on loopback that has each fault."""

import json
import subprocess
import sys
import threading

import pytest

from cpmi_fairseq import CpmiError, Repairer, Summarizer
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.writers import chat_server
from tests.verifying.test_repair import BRIDGE, RIGHT, SOURCE
from tests.verifying.test_verified import LONG
from tests.writers.conftest import completion, failure

pytestmark = pytest.mark.usefixtures("detector")
TEXTS = [f"Ship {n} sailed at dawn. It came back." for n in range(12)]
KEY = "sk-secret-123"


def load(server, **options):
    return Summarizer.load("chat", base_url=server.url, **options)


def in_turn(server, *answers):
    left = list(answers)
    server.answer = lambda _: left.pop(0)


def test_a_draft_is_checked_and_corrected_with_its_evidence_and_reason(server):
    in_turn(
        server,
        f"{RIGHT[0]} Traders adore their shops.",
        f'Corrected Sentence: "{RIGHT[1]}"\n\nI changed it.',
    )
    (record,) = load(server).summarize([SOURCE])
    assert record.summary == f"{RIGHT[0]} {RIGHT[1]}" and record.supported
    assert [change["action"] for change in record.changes] == ["corrected"]
    asked = server.requests[1]["prompt"]
    assert "Traders on the river fear" in asked and record.changes[0]["reason"] in asked


def test_repair_refuses_a_reply_that_rewrites_wholesale(server, detector):
    in_turn(server, "The town council closed the old bridge.")
    record = Repairer(detector, load(server)).repair(
        SOURCE, "Traders adore their shops on the river."
    )
    assert len(server.requests) == 1 and record.summary == SOURCE.rpartition(". ")[2]


def test_requests_run_side_by_side_within_the_limit(server):
    together, running, peaks, answer = threading.Barrier(3, timeout=20), [], [], server.answer

    def wait_for_others(request):
        running.append(1)
        peaks.append(len(running))
        together.wait()
        running.pop()
        return answer(request)

    server.answer = wait_for_others
    records = load(server).summarize(TEXTS, batch_size=3)
    assert [each.summary for each in records] == [each.partition(" It")[0] for each in TEXTS]
    assert max(peaks) == 3


def test_a_rate_limit_a_fault_and_a_time_out_are_retried(server, monkeypatch):
    monkeypatch.setattr(chat_server, "TIMEOUT_SECONDS", 2)
    released = threading.Event()
    answers = [
        lambda: failure(429, "slow down"),
        lambda: failure(503, "busy"),
        lambda: released.wait(20) and "",
        lambda: BRIDGE,
    ]
    server.answer = lambda _: answers.pop(0)()
    assert load(server).summarize([SOURCE])[0].summary == BRIDGE
    released.set()


@pytest.mark.parametrize(
    "refusal",
    [
        lambda _: failure(400, "This model's maximum context length is 300 tokens."),
        lambda _: failure(400, "the request exceeds the available context size"),
        lambda _: failure(413, ""),
        lambda words: completion("Zebras.", usage={"prompt_tokens": words * 2 // 3}),
    ],
)
def test_a_document_that_is_too_long_is_read_in_parts(server, refusal):
    read, answer, document = [], server.answer, "\n\n".join([LONG] * 5)

    def short_only(request):
        if (words := len(request["prompt"].split())) > 900:
            return refusal(words)
        read.append(request["prompt"])
        return answer(request)

    server.answer = short_only
    (record,) = load(server).summarize([document])
    assert record.summary and record.supported and not record.error
    assert sum(len(each.split()) for each in read) > len(document.split()) > 1500


def test_a_cut_reply_loses_its_broken_sentence(server):
    in_turn(
        server, completion(f"{BRIDGE} Repairs will", "length"), completion("Repairs will", "length")
    )
    assert load(server).summarize([SOURCE])[0].summary == BRIDGE
    assert load(server, verify=False).summarize([SOURCE])[0].unfinished


@pytest.mark.parametrize(
    "thinking",
    [
        completion("<think>Zebras", "length"),
        completion(None, "length", reasoning_content="Zebras"),
        completion("The town", "length", reasoning="Zebras"),
    ],
)
def test_thoughts_get_room_and_are_left_out(server, thinking):
    in_turn(server, thinking, f"<think>Zebras.</think>\n\n{BRIDGE}")
    assert load(server).summarize([SOURCE])[0].original == BRIDGE
    assert server.requests[1]["max_tokens"] > 10 * server.requests[0]["max_tokens"]


def test_options_that_a_reasoning_model_refuses_are_left_out(server):
    unsupported = "Unsupported parameter: 'max_tokens'", "Unsupported value: 'temperature'"
    in_turn(server, *(failure(400, each) for each in unsupported), BRIDGE)
    assert load(server).summarize([SOURCE])[0].summary == BRIDGE
    assert {*server.requests[-1]} & {"max_tokens", "temperature", "max_completion_tokens"} == {
        "max_completion_tokens"
    }


@pytest.mark.parametrize(
    "reply",
    [
        completion(""),
        completion(None, refusal="No."),
        completion("The", "content_filter"),
        completion("I'm sorry, but I can't help with that."),
        failure(500, "crashed"),
    ],
)
def test_one_failed_document_loses_no_other(server, reply):
    answer = server.answer
    server.answer = lambda request: reply if "Ship 1 " in request["prompt"] else answer(request)
    first, failed, last = load(server).summarize(TEXTS[:3])
    assert first.supported and last.supported and not first.error
    assert failed.error and failed.review and not failed.summary and not failed.supported


@pytest.mark.parametrize("name", ["out.jsonl", "out.txt", "out.csv"])
def test_a_run_again_asks_only_for_what_failed(server, run_cpmi, write_jsonl, tmp_path, name):
    def run(count, output):
        rows = write_jsonl([{"document": each} for each in TEXTS[:count]])
        server.requests.clear()
        return run_cpmi(
            "summarize", rows, "--model", "chat", "--base-url", server.url, "-o", tmp_path / output
        )

    answer = server.answer
    assert run(2, name).code == run(7, f"clean-{name}").code == 0
    server.answer = lambda r: failure(400, "no") if r["prompt"][5] in "35" else answer(r)
    for _ in range(2):
        result = run(7, name)
        assert (
            result.code == 2
            and "no summary for 2 of 7" in result.err
            and "document 3: " in result.err
        )
        assert "Ship 6 sailed" in (tmp_path / name).read_text()
    server.answer = answer
    assert run(7, name).code == 0 and len(server.requests) == 2
    assert (tmp_path / name).read_text() == (tmp_path / f"clean-{name}").read_text()


def test_the_key_is_sent_and_never_stored_or_printed(
    server, run_cpmi, write_jsonl, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    in_turn(server, BRIDGE, failure(400, f"bad {KEY}"), failure(401, f"wrong key {KEY}"))
    rows, output = write_jsonl([{"document": SOURCE}] * 2), tmp_path / "out.jsonl"
    command = (
        "summarize",
        rows,
        "--model",
        "chat",
        "--base-url",
        server.url,
        "--batch-size",
        1,
        "-o",
        output,
    )
    first = run_cpmi(*command)
    assert [bool(each.error) for each in read_results(output)] == [False, True]
    assert KEY not in output.read_text()
    second = run_cpmi(*command)
    assert "refused the key" in second.err and KEY not in first.err + second.err
    assert server.requests[0]["key"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(404, "no such model"), "no such model"),
        ((307, {}), "status 307"),
        ((200, [1]), "not a chat completion"),
    ],
)
def test_a_wrong_server_stops_the_run_in_one_line(server, reply, message):
    server.answer = lambda _: reply
    with pytest.raises(CpmiError, match=message):
        load(server).summarize([SOURCE])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"lambda_": 0.1},
        {"preset": "cad"},
        {"name_penalty": 1},
        {"beam": 2},
        {"lm": "self"},
        {"precision": "int8"},
    ],
)
def test_what_needs_logits_is_refused(server, options):
    with pytest.raises(CpmiError, match="chat server"):
        load(server, **options)
    with pytest.raises(CpmiError, match="logits"):
        load(server).score([SOURCE], [BRIDGE])
    assert server.requests == []


@pytest.mark.parametrize(
    "url", ["", "localhost:1", "http://me:secret@127.0.0.1/v1", "http://127.0.0.1/?key=secret"]
)
def test_a_url_that_is_none_or_holds_a_secret_is_refused(url):
    with pytest.raises(CpmiError, match="base URL") as caught:
        Summarizer.load("chat", base_url=url)
    assert "secret" not in str(caught.value)


def test_the_environment_alone_sends_nothing(server, tiny_pair, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert Summarizer.load(tiny_pair.model, max_len=5).summarize([SOURCE]) and not server.requests


def test_words_focus_and_bullets_are_asked_for_and_a_shortfall_is_told(
    server, run_cpmi, write_jsonl
):
    in_turn(server, f"- {RIGHT[0]}\n- {RIGHT[2]}", SOURCE)
    rows = write_jsonl([{"document": SOURCE}])
    flags = (
        "--model",
        "chat",
        "--base-url",
        server.url,
        "--words",
        12,
        "--focus",
        "costs",
        "--bullets",
    )
    assert run_cpmi("summarize", rows, *flags).out == f"- {RIGHT[0]}\n- {RIGHT[2]}\n\n"
    assert all(each in server.requests[0]["prompt"] for each in ("12 words", "costs", '"- "'))
    record = json.loads(run_cpmi("summarize", rows, *flags, "--format", "jsonl").out)
    assert [each.split(" for ")[1] for each in record["warnings"]] == [
        "at most 12 words, and wrote 35.",
        "bullets, and wrote none.",
    ]


def test_a_long_document_keeps_to_its_words_and_bullets(server):
    (record,) = load(server, max_source_tokens=80, words=40, bullets=True).summarize([LONG])
    assert len(server.requests) > 3 and record.warnings == []
    assert (
        all(line.startswith("- ") for line in record.summary.splitlines())
        and "\n" in record.summary
    )


def test_a_model_that_is_no_chat_model_says_that_it_follows_no_instructions(tiny_pair):
    with pytest.raises(CpmiError, match="focus needs a chat model"):
        Summarizer.load(tiny_pair.model, focus="costs")


def test_a_served_model_needs_no_fairseq(server):
    program = f"""import sys; from cpmi_fairseq import Summarizer
summarizer = Summarizer.load("chat", base_url="{server.url}", verify=False)
(record,) = summarizer.summarize(["It fell. Ow."])
assert record.summary == "It fell." and "fairseq" not in sys.modules"""
    subprocess.run([sys.executable, "-c", program], check=True)
