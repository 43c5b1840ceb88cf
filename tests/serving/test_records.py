"""The server's answers are the commands' records."""

import argparse
import json

import pytest

from cpmi_fairseq.cli import serve as command
from tests.serving.conftest import FALSE, PAIR, SOURCE, TRUE, Echo
from tests.tiny_models import sentences

ROWS = [
    {"document": f"  {SOURCE}\r\nIt is old.\r", "summary": f"\n{TRUE}\r\n{FALSE} "},
    {"document": ["The café opened.\r\n", " ", SOURCE], "summary": f"The café opened. {FALSE}"},
    {"document": "", "summary": TRUE},
    {"document": SOURCE, "summary": ""},
]


def models_of(*flags):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.load_models(parser.parse_args(list(map(str, flags))))


@pytest.mark.parametrize(
    ("verb", "route", "flags"),
    [("detect", "check", ()), ("repair", "repair", ()), ("repair", "repair", ("--max-risk", 0.95))],
)
def test_an_answer_is_what_the_command_writes(verb, route, flags, serve, run_cpmi, write_jsonl):
    client = serve(models_of(*flags))
    for row in ROWS:
        written = json.loads(run_cpmi(verb, write_jsonl([row]), *flags).out)
        assert client.post(f"/v1/{route}", json=row).json() == written


def test_a_summary_is_what_the_command_writes(serve, tiny_hf, run_cpmi, write_jsonl):
    flags = "--model", tiny_hf.model, "--lm", "self", "--max-len", 8, "--beam", 2
    row = {"document": f" {sentences(1)[0]}\r\n"}
    written = json.loads(run_cpmi("summarize", write_jsonl([row]), "--format", "jsonl", *flags).out)
    assert serve(models_of(*flags)).post("/v1/summarize", json=row).json() == written


def test_without_a_model_summarize_says_what_to_give(serve):
    answer = serve(models_of()).post("/v1/summarize", json={"document": SOURCE})
    assert answer.status_code == 404 and "--model" in answer.json()["detail"]


def test_only_the_options_that_are_given_are_passed_on(serve):
    client = serve(summarizer=(summarizer := Echo()))
    given = [{}, {"words": 30, "bullets": False}, {"focus": "costs"}]
    for options in given:
        client.post("/v1/summarize", json={"document": SOURCE, **options})
    assert [keywords for _, keywords in summarizer.calls] == given


def test_a_chat_servers_failure_is_a_502(serve):
    answer = serve(summarizer=Echo()).post("/v1/summarize", json={"document": "refused"})
    assert answer.status_code == 502 and "it refused" in answer.json()["detail"]


def test_openapi_describes_the_answers_and_no_page_is_served(serve):
    client = serve()
    described = client.get("/openapi.json").json()
    assert {"/v1/check", "/v1/repair", "/v1/summarize", "/health"} <= described["paths"].keys()
    fields = described["components"]["schemas"]["Detection"]["properties"].keys()
    undescribed = client.post("/v1/check", json=PAIR).json().keys() - fields
    assert undescribed == {"format", "version", "index"}
    assert [client.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]
