"""The digest in the name of a trial's result file, by which a later run finds that file."""

from collections.abc import Iterable, Mapping
from typing import Any

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.retired_settings import LOOKUP, RETIRED
from cpmi_fairseq.core.settings import NO_RISK, Settings
from cpmi_fairseq.files.record_kinds import with_max_len_asked
from cpmi_fairseq.metrics.cache import digest

# Version 0.1 digested these at any value. Never add to them: a later setting counts only when it
# is not at its default, so that a new setting renames no stored file.
_ALWAYS_DIGESTED = {
    *("lambda", "tau", "beam", "min_len", "max_len", "no_repeat_ngram_size", "length_penalty"),
    *("prior", "renormalize", "adaptive", "keyword_tokens", "plausibility", "name_penalty"),
    *("word_penalty", "risk_model", "review_above"),
}
_ONCE_DIGESTED = {name: RETIRED[name] for name in ("rerank", "rerank_above", "retry_penalty")}
# Version 0.1 would have described the same run without these.
_NEVER_DIGESTED = {"model_revision", "lm_revision", "flexible_min_len"}


def trial_digest(description: Mapping[str, Any], documents: Iterable[Document]) -> str:
    """A digest of the documents, and of the models and settings in `description`."""
    defaults = Settings().to_json()
    settings = {
        name: value
        for name, value in with_max_len_asked(description).items()
        if name in _ALWAYS_DIGESTED or (value != defaults.get(name) and name not in _NEVER_DIGESTED)
    }
    if settings.get("risk_model") == NO_RISK:
        settings["risk_model"] = LOOKUP
    texts = [
        {"id": each.id, "text": each.text, "summary": each.summary}
        | ({"other_references": each.other_references} if each.other_references else {})
        for each in documents
    ]
    # The models' fingerprints count, and their names do not.
    return digest(settings | _ONCE_DIGESTED | {"model": None, "lm": None}, texts)[:12]
