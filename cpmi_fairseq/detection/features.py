"""A claim's signals, each also averaged over neighbouring words, since errors come in spans."""

import numpy as np

# One value a word under each name.
Columns = dict[str, np.ndarray]

_DECAY = 0.6


def features(signals: Columns) -> Columns:
    """Each signal as it is, and as `NAME.before`, `NAME.after` and `NAME.sentence`."""
    places = np.arange(len(signals["position"]))
    offsets = places[None, :] - places[:, None]
    nearness = _DECAY ** np.abs(offsets)
    weights = {
        "": offsets == 0,
        ".before": nearness * (offsets <= 0),
        ".after": nearness * (offsets >= 0),
        ".sentence": np.ones_like(nearness),
    }
    return {
        name + context: weight @ values / weight.sum(axis=1)
        for name, values in signals.items()
        for context, weight in weights.items()
    }
