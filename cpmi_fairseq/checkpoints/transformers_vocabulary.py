"""The vocabulary of a Hugging Face model, from its own tokenizer."""

from collections.abc import Sequence
from typing import Any

from cpmi_fairseq.checkpoints.thoughts import marks_among, without_thoughts
from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.corpus.byte_symbols import bytes_of, fallback_byte


class TransformersVocabulary(Vocabulary):
    def __init__(self, tokenizer: Any, size: int, stops: Sequence[int]) -> None:
        """`size` is the model's, which is often more than the tokenizer's."""
        self.tokenizer = tokenizer
        self.size = size
        self.stops = tuple(stops)
        self.unknown = tokenizer.unk_token_id if tokenizer.unk_token_id not in stops else None
        self.bos = tokenizer.bos_token_id
        self._spelt_tokens = min(size, len(tokenizer))
        self._marks = _thought_marks(tokenizer)
        self._controls = _control_tokens(tokenizer) | self._marks
        # A model that may not mark its reasoning would write it unmarked, as if it were the answer.
        allowed = {*stops, *self._marks}
        self.banned = [t for t in range(size) if self._is_mute(t) and t not in allowed]

    def encode(self, text: str) -> list[int]:
        return self.as_text(self.encode_with_controls(text, markers=False))

    def encode_with_controls(self, text: str, markers: bool) -> list[int]:
        """As the tokenizer does it: `</s>` in the text is the end token."""
        return self.tokenizer.encode(text, add_special_tokens=markers, verbose=False)

    def as_text(self, tokens: Sequence[int]) -> list[int]:
        """`tokens`, with each control token replaced by tokens that spell it."""
        plain: list[int] = []
        for token in tokens:
            if token == self.unknown or not self._is_mute(token):
                plain.append(token)
                continue
            # In two parts, since T5 finds `</s>` even when told to ignore special tokens.
            name = self.spell(token)
            for part in (name[:1], name[1:]):
                pieces = self.encode_with_controls(part, markers=False)
                plain += [each for each in pieces if each != token]
        return plain

    def decode(self, tokens: list[int]) -> str:
        spelt = [token for token in tokens if not self._is_mute(token) and token not in self.stops]
        return self.tokenizer.decode(spelt, clean_up_tokenization_spaces=False)

    def without_reasoning(self, tokens: list[int], document: str) -> list[int] | None:
        spelt = [token for token in tokens if token < self._spelt_tokens]
        text = self.tokenizer.decode(spelt, clean_up_tokenization_spaces=False)
        answer = without_thoughts(text, document)
        if answer == text:
            return None
        # The answer keeps a space before it only if the model's first token had one.
        lead = " " if text.startswith(" ") and answer.strip() else ""
        kept = self.encode_with_controls(lead + answer.strip(), markers=False)
        return [token for token in kept if not self._is_mute(token)]

    def spell(self, token: int) -> str:
        known = token < self._spelt_tokens and self.tokenizer.convert_ids_to_tokens(token)
        return known or f"<unused {token}>"

    def token_bytes(self) -> list[bytes]:
        # After another token, since decoding drops the first one's leading space.
        first = self.encode("a")[-1:]
        skip = len(self.tokenizer.decode(first, clean_up_tokenization_spaces=False))
        pairs = [[*first, token] for token in range(self._spelt_tokens)]
        texts = self.tokenizer.decode(pairs, clean_up_tokenization_spaces=False)
        return [
            b" " if self._is_mute(token) else self._bytes(token, texts[token][skip:])
            for token in range(self.size)
        ]

    def _bytes(self, token: int, text: str) -> bytes:
        name = self.spell(token) if "\N{REPLACEMENT CHARACTER}" in text else ""
        if not name or "\N{REPLACEMENT CHARACTER}" in name:
            return text.encode("utf-8", "replace")
        return fallback_byte(name) or bytes_of(name)

    def _is_mute(self, token: int) -> bool:
        return token >= self._spelt_tokens or token in self._controls


def _thought_marks(tokenizer: Any) -> set[int]:
    added = tokenizer.get_added_vocab()
    return {added[name] for name in marks_among(added)}


def _control_tokens(tokenizer: Any) -> set[int]:
    """Special tokens, and those that only a chat template gives a meaning, such as `<tool>`."""
    template = str(tokenizer.chat_template or "")
    added = tokenizer.added_tokens_decoder.items()
    return set(tokenizer.all_special_ids) | {
        number
        for number, token in added
        if token.special or (token.content.strip() and token.content in template)
    }
