"""Keeping what a model made of a source, for callers that decode one source several times."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from torch import Tensor

_MOST_BYTES = 2 << 30


class RemembersSources:
    # While this is a dict, encoded sources are kept in it and reused.
    remembered: dict[bytes, Tensor] | None = None

    def encoded_once(
        self, sources: Sequence[Tensor], encode: Callable[[list[Tensor]], Iterable[Tensor]]
    ) -> list[Tensor]:
        """`encode` is given each distinct source that is not remembered."""
        known = {} if self.remembered is None else self.remembered
        keys = [source.cpu().numpy().tobytes() for source in sources]
        missing = {
            key: source for key, source in zip(keys, sources, strict=True) if key not in known
        }
        fresh = dict(zip(missing, encode(list(missing.values())), strict=True))
        if sum(state.nbytes for state in known.values()) < _MOST_BYTES:
            known.update(fresh)
        return [fresh[key] if key in fresh else known[key] for key in keys]


@contextmanager
def remembering_sources(steppers: Sequence[object]) -> Iterator[None]:
    """Within the outermost such block, each stepper that can encodes a source once."""
    fresh = [s for s in steppers if isinstance(s, RemembersSources) and s.remembered is None]
    for stepper in fresh:
        stepper.remembered = {}
    try:
        yield
    finally:
        for stepper in fresh:
            stepper.remembered = None
