import json

import pytest

from cpmi_fairseq import Detector
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from tests.stand_ins import ByWords
from tests.view.pages import BEAM, CPMI


@pytest.fixture
def open_page(browser):
    """Opens a file, and fails the test on any error, dialog or request for another file."""
    context = browser.new_context(offline=True)
    problems = []

    def open_(path, width=1280, height=720, address=""):
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.set_viewport_size({"width": width, "height": height})
        for event in ("pageerror", "console"):
            page.on(event, lambda problem: problems.append(str(problem)))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda sent: sent.url.startswith(path.as_uri()) or problems.append(sent.url)
        )
        page.goto(path.as_uri() + address)
        return page

    yield open_
    context.close()
    assert not problems


class Starred(ByWords):
    """A detector that flags the words it is given."""

    def __init__(self, flagged):
        self.flagged = flagged

    def probabilities(self, document, summary):
        return [0.9 if flag else 0.01 for flag in self.flagged]


@pytest.fixture
def write_system(tmp_path):
    """Writes results and their detections from rows of (id, document, summary).

    In a summary, `+` joins the tokens of a word and `*` starts a flagged word. Token i has
    entropy i / 2, and its gate is open from i = 4.
    """

    def write(name, rows, **fields):
        results, detections = [], []
        for index, (id_, document, marked) in enumerate(rows):
            flagged = [word.startswith("*") for word in marked.split()]
            spelt = [word.removeprefix("*") for word in marked.split()]
            words = [word.replace("+", "") for word in spelt]
            tokens = [*"@@ ".join(" ".join(spelt).split("+")).split(), "</s>"]
            steps = range(len(tokens))
            record = Record(
                id_,
                " ".join(words),
                tokens=tokens,
                logprob=[-step - 0.25 for step in steps],
                entropy=[step / 2 for step in steps],
                gated=[step >= 4 for step in steps],
                score=[-step for step in steps],
                index=index,
                document=document,
            )
            results.append(record.to_json() | fields)
            detector = Detector(Starred(flagged), "starred", 0.5)
            detections.append(
                next(detector.detect([Document(id_, document, record.summary)])).to_json()
            )
        paths = tmp_path / f"{name}.jsonl", tmp_path / f"{name}.detections.jsonl"
        for path, lines in zip(paths, (results, detections), strict=True):
            path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return paths

    return write


@pytest.fixture
def make_page(run_cpmi, tmp_path):
    def make(*systems, options=()):
        results, detections = zip(*systems, strict=True)
        output = tmp_path / "view.html"
        args = ["view", *results, "--detections", *detections, "-o", output, *options]
        result = run_cpmi(*map(str, args))
        assert result.code == 0, result.err
        return output

    return make


@pytest.fixture
def page_of(run_cpmi, write_jsonl, tmp_path):
    """The page of these records alone: no detector runs."""

    def make(*records):
        rows = [record.to_json() if isinstance(record, Record) else record for record in records]
        output = tmp_path / "records.html"
        result = run_cpmi("view", write_jsonl(rows), "--no-detector", "-o", output)
        assert result.code == 0, result.err
        return output

    return make


@pytest.fixture
def one_system(write_system, make_page):
    return make_page(write_system("beam", BEAM))


@pytest.fixture
def two_systems(write_system, make_page):
    return make_page(write_system("beam", BEAM), write_system("cpmi", CPMI))
