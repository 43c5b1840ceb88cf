"""What the page's tests share: summaries to show, and ways to read the page."""

import json

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.text.words import content_stems
from tests.stand_ins import ByWords

FILLER = " ".join(f"Nothing happened in week {week}." for week in range(300))
COST = "Repairs to the bridge will cost £2m."
# JavaScript counts the emoji as two characters, and Python as one.
BRIDGE = f"The council met on Monday 😀.\n{FILLER}\n{COST} Work starts soon.\n{FILLER}"
BIRDS = "Puffins bred near the warden’s café. Rats left the island."
BEAM = [
    ("calm", "Cats sleep all day.", "Cats sleep."),
    ("bridge", BRIDGE, "The council met. Bridge re+pairs will cost *£9m *overall. Work starts."),
    ("birds", BIRDS, "*Ravens bred. Puffins bred. *Mice left."),
]
CPMI = [
    ("calm", "Cats sleep all day.", "Cats *dance."),
    ("bridge", BRIDGE, "The council met. Bridge re+pairs will cost £2m. Work starts."),
    ("birds", BIRDS, "Puffins bred."),
]


class WordsOfTheSource(ByWords):
    def probabilities(self, document, summary):
        known = content_stems(document)
        return [0.9 if content_stems(word) - known else 0.1 for word in summary.split()]


def repaired(document, summary, original=None, changes=(), id_="a"):
    """A record as repair writes it. A change is (action, text, replacement).

    Each sentence passes with the source's last line for evidence, and each change had failed on
    its last word.
    """
    original, passage = original or summary, document.splitlines()[-1]
    evidence = {"text": passage, "start": len(document) - len(passage), "end": len(document)}
    actions = {replacement: action for action, _, replacement in changes}
    sentences = [
        {"text": claim.text, "start": claim.start, "end": claim.end, "risk": 0.1}
        | {"supported": True, "evidence": [evidence], "action": actions.get(claim.text, "kept")}
        for claim in claims(summary)
    ]
    stored = [
        {"action": action, "text": text, "replacement": replacement, "start": original.rindex(text)}
        | {"reason": "The source differs.", "risk": 0.9, "unsupported": text.split()[-1:]}
        for action, text, replacement in changes
    ]
    return Record(
        id_, summary, document=document, original=original, sentences=sentences, changes=stored
    )


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def load(page, path):
    """Loads a file through the picker, and returns what the page says of it."""
    page.evaluate("document.getElementById('message').replaceChildren()")
    with page.expect_file_chooser() as picker:
        page.click("#load")
    picker.value.set_files(path)
    return page.wait_for_selector("#message:not(:empty)").inner_text()


def as_in_another_browser(page):
    page.evaluate("localStorage.clear()")
    page.reload()


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def edit(page, text):
    """Gives the chosen sentence these words."""
    page.keyboard.press("e")
    page.fill("textarea", text)
    page.keyboard.press("Enter")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def listed(page):
    return texts(page, "#documents b")


def shown_id(page):
    return page.text_content("#document-id")


def chosen_sentence(page):
    return page.text_content(".sentence[aria-current] .text")


def figures(page):
    return dict(zip(texts(page, "#tooltip dt"), texts(page, "#tooltip dd"), strict=True))


def is_in_view(page, selector):
    """Whether a person sees its first and last line: on screen, unclipped and uncovered."""
    return page.locator(selector).first.evaluate(
        """(node) => [0, -1].map((at) => [...node.getClientRects()].at(at)).every((b) =>
          node.contains(document.elementFromPoint(b.x + b.width / 2, b.y + b.height / 2)))"""
    )


def overflows(page):
    return page.evaluate(
        """[document.documentElement, ...document.querySelectorAll(
          '.card, #summaries, #source, #documents')].some((n) => n.scrollWidth > n.clientWidth)"""
    )
