"""The protocols of NeMo Guardrails and promptfoo. `test_refusals.py` has NeMo's bad requests."""

import dataclasses

import pytest

from cpmi_fairseq.serving.models import Models
from tests.serving.conftest import FALSE, SOURCE, TRUE

GERMAN = "Der Stadtrat hat die alte Brücke am Montag geschlossen, weil sie nicht mehr sicher ist."


def alignscore(client, evidence=SOURCE, claim=TRUE, path="/alignscore_large"):
    answer = client.post(path, json={"evidence": evidence, "claim": claim})
    assert answer.status_code == 200
    return answer.json()["alignscore"]


def serving(serve, detector, **changes):
    return serve(Models(dataclasses.replace(detector, **changes)))


@pytest.mark.parametrize("threshold", [0, 0.1, 0.3, 0.8, 1])
def test_nemos_score_crosses_a_half_where_the_verdict_turns(threshold, serve, detector, scorer):
    client, scores = serving(serve, detector, threshold=threshold), []
    near = (threshold + step for step in (-0.0001, 0, 0.0001))
    for scorer.risk in sorted({0.06, 0.5, 1, *(risk for risk in near if 0.05 < risk < 1)}):
        checked = client.post("/v1/check", json={"document": SOURCE, "summary": FALSE}).json()
        scores.append(alignscore(client, claim=FALSE))
        assert (scores[-1] >= 0.5) == checked["supported"] == (scorer.risk < threshold)
    assert scores == sorted(scores, reverse=True) and 1 > scores[0] > scores[-1] == 0


def test_nemo_gets_0_for_what_cannot_be_checked(serve, detector):
    client = serving(serve, detector, english_only=True)
    assert alignscore(client, ["Rain fell.", SOURCE], path="/alignscore_base") > 0.5
    assert [alignscore(client, empty) for empty in ("", " \n", [], [""])] == [0] * 4
    assert alignscore(client, claim="") == alignscore(client, claim=None) == 0
    assert alignscore(client, GERMAN, GERMAN.replace(" am Montag", "")) == 0


def test_nemo_gets_0_at_a_mistyped_address(serve):
    client = serve()
    for path in ("/alignscore_large/", "/v1/alignscore_large", "/alignscore"):
        assert alignscore(client, path=path) == 0


def test_nemo_gets_0_from_a_full_queue(serve, line_up):
    client = serve(capacity=1)
    line_up(client)
    assert alignscore(client) == 0


def promptfoo(client, output, **variables):
    context = {"prompt": f"Summarize: {FALSE}", "vars": {"tone": 3, **variables}}
    return client.post("/v1/promptfoo", json={"output": output, "context": context})


def test_promptfoo_gets_a_verdict_with_its_reason(serve):
    client = serve()
    passed = promptfoo(client, TRUE, context=SOURCE).json()
    assert passed["pass"] is True and 0.5 < passed["score"] <= 1
    failed = promptfoo(client, f"{TRUE} {FALSE}", document=[SOURCE]).json()
    assert failed["pass"] is False and 0 <= failed["score"] < 0.5
    assert FALSE in failed["reason"] and TRUE not in failed["reason"]


def test_promptfoo_without_a_document_is_an_error(serve):
    """A verdict of false would pass a `not-webhook` assertion."""
    answer = promptfoo(serve(), TRUE, article=SOURCE)
    assert answer.status_code == 422 and "context.vars.document" in answer.json()["detail"]
