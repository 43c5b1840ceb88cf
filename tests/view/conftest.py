import json

import pytest

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.records import Detection


@pytest.fixture
def open_page(browser):
    """Opens a file, and fails the test on any error, dialog or request for another file."""
    context = browser.new_context(offline=True)
    problems = []

    def open_(path, width=1280, height=720):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": height})
        for event in ("pageerror", "console"):
            page.on(event, lambda problem: problems.append(str(problem)))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda sent: sent.url.startswith(path.as_uri()) or problems.append(sent.url)
        )
        page.goto(path.as_uri())
        return page

    yield open_
    context.close()
    assert not problems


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
            detections.append(Detection(id_, words, [0.9 * f for f in flagged], flagged).to_json())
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
