"""Bad requests. Each is tried on our route, and on NeMo's, where it must be a score of 0."""

import json

import pytest

from cpmi_fairseq.serving import bodies
from cpmi_fairseq.serving.access import Access
from tests.serving.conftest import PAIR, SOURCE, TRUE

SECRET, TOKEN = "Zanzibar", "open-sesame"
JSON = {"Content-Type": "application/json"}
NAMES = {"/v1/check": ("document", "summary"), "/alignscore_large": ("evidence", "claim")}


def pair(document=SOURCE, summary=TRUE):
    return lambda names: json.dumps(dict(zip(names, (document, summary), strict=True)))


def chunked(body):
    return lambda names: iter([body(names).encode()])


def padded(names):
    """Sound but for its size."""
    return pair()(names) + " " * bodies.MOST_BODY_BYTES


BAD = {
    "cut JSON": (lambda names: pair(SECRET)(names)[:-3], {}, 422),
    "no object": (lambda _: json.dumps([SECRET]), {}, 422),
    "not UTF-8": (lambda _: SECRET.encode() + b"\xff", {}, 400),
    "too deep": (lambda _: "[" * 100_000, {}, 400),
    "no summary": (lambda names: json.dumps({names[0]: SECRET}), {}, 422),
    "wrong type": (pair([SECRET, {SECRET: 1}]), {}, 422),
    "NUL": (pair(f"{SECRET}\0"), {}, 422),
    "half a surrogate": (pair(summary=f"{SECRET}\ud800"), {}, 422),
    "a form": (pair(SECRET), {"Content-Type": "text/plain"}, 422),
    "large": (padded, {}, 413),
    "large and chunked": (chunked(padded), {}, 413),
    "long document": (pair([SECRET, "a" * bodies.MOST_DOCUMENT_CHARACTERS]), {}, 422),
    "many texts": (pair([SECRET] * (bodies.MOST_TEXTS + 1)), {}, 422),
    "long summary": (pair(summary=SECRET + "a" * bodies.MOST_SUMMARY_CHARACTERS), {}, 422),
    "many sentences": (pair(summary=f"{TRUE} " * (bodies.MOST_SENTENCES + 1)), {}, 422),
    "foreign host": (pair(), {"Host": "localhost.example"}, 403),
    "web page": (pair(), {"Origin": "http://site.example"}, 403),
    "cross-site": (pair(), {"Sec-Fetch-Site": "cross-site"}, 403),
    "wrong token": (pair(), {"Authorization": f"Bearer {TOKEN}x"}, 401),
    "no token": (pair(), {"Authorization": ""}, 401),
    "broken password": (pair(), {"Authorization": "Basic a"}, 401),
    "internal error": (pair(summary=f"{SECRET} saw a crash."), {}, 500),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_request_is_refused_and_never_quoted(case, serve, capsys, caplog):
    body, headers, status = BAD[case]
    client = serve(access=Access("127.0.0.1", TOKEN))
    headers = JSON | {"Authorization": f"Bearer {TOKEN}"} | headers
    ours, nemo = (
        client.post(path, content=body(names), headers=headers) for path, names in NAMES.items()
    )
    assert ours.status_code == status
    assert nemo.status_code == 200 and nemo.json()["alignscore"] == 0 and nemo.json()["error"]
    said = "".join([ours.text, nemo.text, *capsys.readouterr(), caplog.text])
    assert SECRET not in said and TOKEN not in said
    assert ("RuntimeError" in said) == (status == 500)


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({"document": SOURCE}, "summary: Field required"),
        ({**PAIR, "document": [SOURCE, 3]}, "document: Input should be a text or a list of texts"),
        ({**PAIR, SECRET: 1}, "the body has a field that this route does not take"),
    ],
)
def test_a_refusal_says_what_is_wrong(body, detail, serve):
    assert serve().post("/v1/check", json=body).json() == {"detail": detail}


def test_loopback_answers_to_its_own_names(serve):
    client = serve()
    for host in ("localhost", "LOCALHOST:80", "127.0.0.1:8750", "[::1]", "[::1]:8750"):
        assert client.post("/v1/check", json=PAIR, headers={"Host": host}).status_code == 200, host


def test_elsewhere_the_token_decides_and_not_the_name(serve):
    client = serve(access=Access("0.0.0.0", TOKEN))  # Only its rules: this listens on loopback.
    client.headers["Host"] = "checker.example"
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    assert client.post("/v1/check", json=PAIR, headers=bearer).status_code == 200
    assert client.post("/v1/check", json=PAIR, auth=("cpmi", TOKEN)).status_code == 200
    assert client.post("/v1/check", json=PAIR, auth=(TOKEN, "wrong")).status_code == 401
    assert [client.get(path).status_code for path in ("/health", "/openapi.json")] == [200, 401]
