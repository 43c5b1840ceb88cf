"""After a request, no object in the server holds its text."""

import gc
import http.client
import json

import pytest

from cpmi_fairseq import Summarizer
from cpmi_fairseq.core.recent import forget, recent
from cpmi_fairseq.serving.models import Models, warm_up
from tests.serving.conftest import until

# Reversed, so that this module does not hold it.
_MARKER = "kcivraluq"
DOCUMENT = (
    "# {0} report\n\nAnna {0} said she closed the old bridge in {0} on Monday. The {0} repairs "
    "cost £3 million, up from £2 million.\n\n| {0} site | Cost |\n|---|---|\n| {0} | 5 km |\n"
)
SUMMARY = "Anna {0} closed the bridge. She said that {0} repairs cost £7 million in Leeds."


def holders():
    """The types of the objects that hold the marker, among those made since the server started."""
    marker, found, seen = _MARKER[::-1], [], set()
    waiting = gc.get_objects()
    tracked = set(map(id, waiting))
    while waiting:
        holder = waiting.pop()
        # A dictionary does not report keys that are all strings.
        keys = list(holder) if type(holder) is dict else []
        for each in gc.get_referents(holder) + keys:
            if id(each) in seen or id(each) in tracked or each is marker:
                continue
            seen.add(id(each))
            if type(each) in (str, bytes, bytearray):
                if marker in ascii(each).lower():
                    found.append(type(holder))
            elif type(each) in (tuple, dict):  # These are untracked if they hold only strings.
                waiting.append(each)
    return found


def post(connection, path, **templates):
    """Through a client that keeps nothing of a request but the connection."""
    name = _MARKER[::-1].title()
    body = json.dumps({key: text.format(name) for key, text in templates.items()})
    connection.request("POST", path, body, {"Content-Type": "application/json"})
    with connection.getresponse() as answer:
        answer.read()
        return answer.status


def connect(client):
    return http.client.HTTPConnection(client.base_url.host, client.base_url.port)


@pytest.fixture(autouse=True)
def no_collection_by_chance():
    forget()
    gc.disable()
    yield
    gc.enable()


def test_the_search_finds_what_a_cache_holds_until_it_is_forgotten(serve):
    serve()
    cached = recent(2)(len)
    cached(_MARKER[::-1].title())
    assert holders()
    forget()
    assert not holders()


@pytest.mark.parametrize(
    ("path", "fields", "status"),
    [
        ("/v1/check", {"summary": SUMMARY}, 200),
        ("/v1/repair", {"summary": SUMMARY}, 200),
        ("/v1/check", {"summary": "{0} saw a crash."}, 500),
        ("/v1/check", {}, 422),
    ],
)
def test_nothing_of_a_request_is_kept(path, fields, status, serve):
    connection = connect(serve())
    assert post(connection, path, document=DOCUMENT, **fields) == status
    until(lambda: not holders())


def test_nothing_is_kept_by_real_models(serve, load_tier, tiny_hf, monkeypatch):
    monkeypatch.undo()  # The stand-in detector.
    warm_up(detector := load_tier("fast"))
    settings = {"max_len": 6, "beam": 2, "name_penalty": 1, "preset": "beam"}
    summarizer = Summarizer.load(tiny_hf.model, "self", **settings)
    connection = connect(serve(Models(detector, summarizer)))
    assert post(connection, "/v1/repair", document=DOCUMENT, summary=SUMMARY) == 200
    assert post(connection, "/v1/summarize", document=DOCUMENT) == 200
    until(lambda: not holders())
