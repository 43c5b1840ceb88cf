"""What the page's tests share: summaries to show, and ways to read the page."""

from cpmi_fairseq import Detector, Repairer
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


def repaired(document, summary):
    return Repairer(Detector(WordsOfTheSource(), "words", 0.5)).repair(document, summary)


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
