"""Cutting a text into windows that fit a classifier, so that all of it is read."""

from collections.abc import Callable, Iterator

from cpmi_fairseq.text.segments import cut_at_sentences

CountTokens = Callable[[str], int]

# Room for the markers, and for a first word that splits differently without its space.
_SPARE_TOKENS = 12


def claim_pieces(text: str, count_tokens: CountTokens, max_tokens: int) -> Iterator[str]:
    """`text`, in pieces that leave most of a classifier's input to the source."""
    return pieces(text, count_tokens, max_tokens // 3)


def windows_beside(
    document: str, count_tokens: CountTokens, max_tokens: int, claim: str
) -> list[str]:
    return windows(document, count_tokens, max_tokens - count_tokens(claim) - _SPARE_TOKENS)


def pieces(text: str, count_tokens: CountTokens, limit: int) -> Iterator[str]:
    """`text`, halved until each piece fits: between words where it can be, else inside one."""
    if len(text) <= 1 or count_tokens(text) <= limit:
        yield text
        return
    words = text.split()
    if len(words) > 1:
        halves = " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])
    else:
        halves = text[: len(text) // 2], text[len(text) // 2 :]
    for half in halves:
        yield from pieces(half, count_tokens, limit)


def windows(document: str, count_tokens: CountTokens, limit: int) -> list[str]:
    """Runs of whole sentences. Each repeats the last sentence before it, where that fits."""

    def count_inner(text: str) -> int:
        return count_tokens(f" {text}")

    found = []
    held: list[str] = []
    used = last_length = 0
    for sentence in cut_at_sentences(document):
        for piece in pieces(sentence, count_inner, limit):
            length = count_inner(piece)
            if held and used + length > limit:
                found.append(" ".join(held))
                held, used = (held[-1:], last_length) if last_length + length <= limit else ([], 0)
            held.append(piece)
            used, last_length = used + length, length
    return [*found, " ".join(held)]
