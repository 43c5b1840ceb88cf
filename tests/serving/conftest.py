import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from cpmi_fairseq import Detector, Record
from cpmi_fairseq.serving.access import Access
from cpmi_fairseq.serving.batcher import Batcher
from cpmi_fairseq.serving.models import Models
from cpmi_fairseq.serving.server import Server, listen, url_of
from tests.stand_ins import ByWords, load_instead

# Only so that a broken server fails a test, and does not hang it.
PATIENCE = 60
SOURCE = "The council closed the old bridge on Monday. Repairs will take two years."
TRUE, FALSE = "The council closed the bridge.", "The council closed the harbour."
PAIR = {"document": SOURCE, "summary": TRUE}


class Gated(ByWords):
    """A word is supported if the source has it. It waits at `gate`, and fails on "crash"."""

    def __init__(self):
        self.gate, self.entered, self.risk = threading.Event(), threading.Event(), 0.9
        self.gate.set()

    def probabilities(self, document, summary):
        self.entered.set()
        assert self.gate.wait(PATIENCE)
        if "crash" in summary:
            raise RuntimeError(summary)
        known = document.lower()
        return [0.05 if word.strip(".") in known else self.risk for word in summary.lower().split()]


class Echo:
    """A summarizer that reads all its documents first, and notes each call."""

    def __init__(self):
        self.calls = []

    def stream(self, documents, **keywords):
        texts = [document.text for document in documents]
        self.calls.append((texts, keywords))
        if "crash" in texts:
            raise RuntimeError("crash")
        for index, text in enumerate(texts):
            record = Record("0", text, index=index)
            if text == "refused":
                record.error = "it refused"
            yield record


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def scorer():
    return Gated()


@pytest.fixture
def detector(scorer, monkeypatch):
    found = Detector(scorer, "words", 0.3)
    load_instead(monkeypatch, found)
    return found


@pytest.fixture
def serve(detector, scorer):
    """Starts a real server on loopback, and gives a client of it."""

    def start(models=None, *, summarizer=None, capacity=64, access=None):
        models = models or Models(detector, summarizer)
        server = Server(models, Batcher(capacity), access or Access("127.0.0.1"))
        listener = stack.enter_context(listen("127.0.0.1", 0))
        url = url_of(listener)
        gc.freeze()
        thread = threading.Thread(target=server.serve_on, args=[listener], daemon=True)
        thread.start()
        stack.callback(thread.join, PATIENCE)
        stack.callback(setattr, server, "should_exit", True)
        client = httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)
        return stack.enter_context(client)

    with ExitStack() as stack:
        stack.callback(gc.unfreeze)
        yield start
        scorer.gate.set()


@pytest.fixture
def line_up(scorer):
    """Holds the models on one check, and has the given requests wait behind it, in order."""

    def line(client, requests=()):
        scorer.gate.clear()
        answers = [pool.submit(client.post, "/v1/check", json=PAIR)]
        assert scorer.entered.wait(PATIENCE)
        for path, body in requests:
            answers.append(pool.submit(client.post, path, json=body))
            until(lambda: open_requests(client) == len(answers))
        return answers[1:]

    with ThreadPoolExecutor(8) as pool:
        yield line
        scorer.gate.set()


def open_requests(client):
    return client.get("/health").json()["open_requests"]
