"""What the search is asked to write for one document, and how long that may be."""

from collections.abc import Sequence
from dataclasses import dataclass

from cpmi_fairseq.checkpoints.source_format import ModelInput

# A model's own minimum is cut to this share of a short source.
_SHORTEST_SHARE = 3


@dataclass(frozen=True)
class Request:
    """The summary starts with `prefix`, and then holds none of the token sequences `barred`.

    The lengths count the prefix. With `is_short`, the maximum is the source's own length.
    """

    source: ModelInput
    min_len: int
    max_len: int
    is_short: bool = False
    prefix: Sequence[int] = ()
    barred: Sequence[Sequence[int]] = ()
    # If set, the search stops once the tokens from this one on have begun a second sentence.
    sentence_from: int | None = None


def flexible_request(source: ModelInput, min_len: int, max_len: int, own_max_len: int) -> Request:
    """A request whose minimum is the model's own, and so must never force words out of it.

    The minimum shrinks with a lowered maximum and with a short source. A model that was trained
    to write more than such a source holds is also stopped at the source's length.
    """
    if max_len < own_max_len and min_len > 1:
        min_len = max(1, min_len * max_len // own_max_len)
    min_len = min(min_len, max_len)
    shortest = max(1, source.length // _SHORTEST_SHARE)
    if shortest >= min_len:
        return Request(source, min_len, max_len)
    longest = max(1, source.length)
    return Request(source, shortest, min(max_len, longest), is_short=longest < max_len)
