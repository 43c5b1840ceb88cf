"""Many clients, and one thread for the models. Each test also calls /health while they are busy."""

import http.client
import json

from tests.serving.conftest import FALSE, PAIR, SOURCE, Echo, open_requests, until


def summaries_of(*texts, **options):
    return [("/v1/summarize", {"document": text, **options}) for text in texts]


def test_waiting_requests_with_the_same_options_are_one_batch(serve, line_up, scorer):
    client = serve(summarizer=(summarizer := Echo()))
    answers = line_up(client, summaries_of("a") + summaries_of("b", words=9) + summaries_of("c"))
    scorer.gate.set()
    records = [each.result().json() for each in answers]
    assert [(each["summary"], each["index"]) for each in records] == [("a", 0), ("b", 0), ("c", 0)]
    assert summarizer.calls == [(["a", "c"], {}), (["b"], {"words": 9})]


def test_one_bad_request_fails_no_other(serve, line_up, scorer):
    checks = [("/v1/check", {**PAIR, "summary": each}) for each in (FALSE, "A crash.", SOURCE)]
    answers = line_up(serve(summarizer=Echo()), checks + summaries_of("a", "crash", "b"))
    scorer.gate.set()
    answers = [each.result() for each in answers]
    assert [each.status_code for each in answers] == [200, 500, 200] * 2
    assert [answers[at].json()["supported"] for at in (0, 2)] == [False, True]
    assert [answers[at].json()["summary"] for at in (3, 5)] == ["a", "b"]


def test_a_request_whose_client_has_gone_is_skipped(serve, line_up, scorer):
    client = serve(summarizer=(summarizer := Echo()))
    (stayed,) = line_up(client, summaries_of("stayed"))
    leaver = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
    body = json.dumps({"document": "left"})
    leaver.request("POST", "/v1/summarize", body, {"Content-Type": "application/json"})
    until(lambda: open_requests(client) == 3)
    leaver.close()
    until(lambda: open_requests(client) == 2)
    scorer.gate.set()
    assert stayed.result().status_code == 200
    assert summarizer.calls == [(["stayed"], {})]


def test_a_full_queue_says_when_to_come_back(serve, line_up, scorer):
    client = serve(capacity=2)
    (waiting,) = line_up(client, [("/v1/repair", PAIR)])
    refused = client.post("/v1/check", json=PAIR)
    assert refused.status_code == 429 and int(refused.headers["Retry-After"]) > 0
    scorer.gate.set()
    assert waiting.result().status_code == client.post("/v1/check", json=PAIR).status_code == 200
