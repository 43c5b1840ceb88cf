"""What a chat model is asked, be it local or served, and how its answers are read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cpmi_fairseq.checkpoints.prompts import CHAT_PROMPT
from cpmi_fairseq.core.settings import DOCUMENT, Settings
from cpmi_fairseq.text.blocks import blocks
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.verifying.drafts import Correction

# A correction may be this much longer than its sentence.
CORRECTION_SLACK_TOKENS = 40
_MOST_PASSAGE_CHARACTERS = 600
# Models count words loosely, so only a summary this much too long gets a warning.
_LEEWAY = 1.2
_PREFACE = re.compile(r"(?i)\A[\s*_#>-]*(?:[^:\n]{0,60}?\bcorrect\w*[^:\n]{0,40}|sentence):[\s*_]*")
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')


class Style(NamedTuple):
    """The settings that only a model which follows instructions can honour."""

    words: int = 0
    focus: str = ""
    bullets: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "Style":
        return cls(settings.words, settings.focus, settings.bullets)

    def prompt(self, own: str) -> str:
        """The default prompt asks for a length, so it gives way. Any other is added to."""
        if not any(self):
            return own
        asked = [f"{DOCUMENT}\n\nSummarize the text above." if own == CHAT_PROMPT else own]
        asked += [f"Focus on this: {self.focus.rstrip('.')}."] if self.focus else []
        asked += ['Write a list of short points, each starting with "- ".'] * self.bullets
        if self.words:
            asked.append(f"Use at most {self.words} words.")
        elif own == CHAT_PROMPT:
            asked.append(
                "Give at most five points." if self.bullets else "Use at most three sentences."
            )
        return " ".join(asked)

    def shortfalls(self, summary: str) -> Iterator[str]:
        """A sentence for each instruction that the model plainly did not follow."""
        count = sum(len(each.text.split()) for each in claims(summary))
        if self.words and count > _LEEWAY * self.words:
            yield f"The model was asked for at most {self.words:,} words, and wrote {count:,}."
        if self.bullets and count and not any(each.kind == "item" for each in blocks(summary)):
            yield "The model was asked for bullets, and wrote none."


def correction_prompt(asked: Correction) -> str | None:
    """None if there is no evidence to correct the sentence by."""
    if not (asked.objection and asked.objection.evidence):
        return None
    passages = (
        plain_line(f"{each.context or ''} {each.text}")[:_MOST_PASSAGE_CHARACTERS]
        for each in sorted(asked.objection.evidence, key=lambda each: each.start)
    )
    return (
        "Source:\n" + "\n".join(passages) + "\n\n"
        f"This sentence is wrong: {asked.sentence}\n{asked.objection.reason or ''}\n\n"
        "Write the sentence again, with the wrong words replaced by what the source says. "
        "Keep every other word, and add nothing. Reply with that sentence alone."
    )


def correction_in(reply: str, sentence: str) -> list[str]:
    """The reply's first line, without a preface or quotation marks."""
    text = _PREFACE.sub("", reply, count=1).strip().partition("\n")[0].strip()
    if (quoted := _QUOTED.fullmatch(text)) and not _QUOTED.fullmatch(sentence):
        text = quoted[1]
    return [text] if text else []
