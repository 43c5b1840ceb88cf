"""Decoding settings. Each is declared once, and becomes a keyword and a flag of every door."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cpmi_fairseq.core.errors import CpmiError

DEFAULT_MODEL = "facebook/bart-large-cnn"
DEFAULT_LM = "openai-community/gpt2"
# As a language model's name or as `prior`: the summarizer without its source.
SELF = "self"
# As a language model's name: GPT-2 if the summarizer shares its vocabulary, and else SELF.
AUTO = "auto"
# Where a prompt holds the document.
DOCUMENT = "{document}"
PRECISIONS = ("fp32", "int8", "fp16", "bf16")
MAX_BEAM = 1000
MAX_KEYWORD_TOKENS = 32
MAX_PENALTY = 1000
MAX_MEND_TRIES = 20
MAX_LAMBDA = 1_000_000
MAX_WORDS, MAX_FOCUS_CHARACTERS = 5000, 500

# Stored settings may name the .json weights of 0.2, and must still open.
WEIGHTS_SUFFIXES = (".safetensors", ".json")
# As `risk_model`: summaries are not rated.
NO_RISK = "none"
TIER_NAMES = ("accurate", "fast")
# The detector's tier that each name of a risk model stands for.
RISK_MODELS = {**dict.fromkeys(("accurate", "entailment", "detector"), "accurate"), "fast": "fast"}

# What a setting acts on. fairseq has its own flags for those of the search.
SEARCH, PRIOR, PENALTY, RISK, SOURCE = "search", "prior", "penalty", "risk", "source"
# These act on text, so fairseq's commands lack them.
CHECK, STYLE = "check", "style"
# Those that bear on the scores of a given summary.
SCORING = PRIOR, PENALTY, RISK, SOURCE

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def _setting(default: Any, group: str, purpose: str, compare: bool = True) -> Any:
    metadata = {"group": group, "help": purpose}
    return dataclasses.field(default=default, metadata=metadata, compare=compare)


def is_risk_model(name: str) -> bool:
    return name in (*RISK_MODELS, NO_RISK) or name.endswith(WEIGHTS_SUFFIXES)


@dataclass(frozen=True)
class Settings:
    """The defaults are the paper's rule. Lengths do not count start and end markers."""

    lambda_: float = _setting(0.065602, PRIOR, "weight of the prior's log-probability; 0 is none")
    tau: float = _setting(3.5987, PRIOR, "entropy, in nats, from which that weight applies")
    beam: int = _setting(5, SEARCH, "beam size")
    min_len: int = _setting(1, SEARCH, "fewest tokens in a summary")
    max_len: int = _setting(200, SEARCH, "most tokens in a summary")
    no_repeat_ngram_size: int = _setting(0, SEARCH, "never repeat an n-gram of this size")
    length_penalty: float = _setting(1.0, SEARCH, "higher values favour longer summaries")
    prior: str = _setting("lm", PRIOR, "lm, or self for the summarizer without its source")
    renormalize: bool = _setting(
        False, PRIOR, "score gated steps by softmax((1 + lambda) log p - lambda log q)"
    )
    adaptive: bool = _setting(
        False, PRIOR, "raise lambda to the Jensen-Shannon divergence of p and q where that is more"
    )
    keyword_tokens: int = _setting(
        0, PRIOR, "prompt the prior with this many tokens of the source's keywords"
    )
    plausibility: float = _setting(
        0.0, PRIOR, "at gated steps, rule out tokens below this share of the best's probability"
    )
    name_penalty: float = _setting(
        0.0, PENALTY, "nats off each token of a name or number that the source lacks"
    )
    word_penalty: float = _setting(
        0.0, PENALTY, "nats off any other content word that the source lacks"
    )
    risk_model: str = _setting(
        NO_RISK, RISK, "the detector that rates each summary's risk: accurate or fast"
    )
    review_above: float = _setting(math.inf, RISK, "mark summaries above this risk for review")
    # Left out of comparisons, so that typing a model's own settings gives equal Settings.
    flexible_min_len: bool = _setting(
        True, SEARCH, "let min_len give way to a short source; off if you set min_len", False
    )
    prompt: str = _setting(DOCUMENT, SOURCE, f"the model's input, with {DOCUMENT} for the text")
    max_source_tokens: int = _setting(
        0, SOURCE, "cut the document so that the input has this many tokens; 0 is the model's limit"
    )
    whole: bool = _setting(False, CHECK, "read a long document in parts instead of cutting it")
    verify: bool = _setting(
        False,
        CHECK,
        "check each sentence, and keep, mend or quote it; implies whole (default: on, "
        "unless a preset, --lm or a setting of the rule is given)",
    )
    max_risk: float = _setting(0.3, CHECK, "the risk, from 0 to 1, from which a sentence fails")
    mend_tries: int = _setting(4, CHECK, "most checks to spend on mending one sentence; 0 is none")
    words: int = _setting(0, STYLE, "ask a chat model for at most this many words")
    focus: str = _setting("", STYLE, "ask a chat model to focus on this")
    bullets: bool = _setting(False, STYLE, "ask a chat model for a list")

    def __post_init__(self) -> None:
        for name, field in FIELDS.items():
            value, kind = getattr(self, field.name), field.type
            allowed: Any = (int, float) if kind is float else kind
            if not isinstance(value, allowed) or isinstance(value, bool) != (kind is bool):
                raise CpmiError(f"{name} must be {_KINDS[kind]}, not {value!r}")
        rules = {
            "lambda": (
                0 <= self.lambda_ <= MAX_LAMBDA,
                f"finite and at least 0, and at most {MAX_LAMBDA:,}",
            ),
            "tau": (self.tau >= 0, "at least 0"),
            "beam": (1 <= self.beam <= MAX_BEAM, f"from 1 to {MAX_BEAM}"),
            "max_len": (self.max_len >= 1, "at least 1"),
            "min_len": (0 <= self.min_len <= self.max_len, f"from 0 to max_len ({self.max_len})"),
            "no_repeat_ngram_size": (self.no_repeat_ngram_size >= 0, "at least 0"),
            "length_penalty": (abs(self.length_penalty) <= 10, "from -10 to 10"),
            "prior": (self.prior in ("lm", SELF), f"lm or {SELF}"),
            "keyword_tokens": (
                0 <= self.keyword_tokens <= MAX_KEYWORD_TOKENS,
                f"from 0 to {MAX_KEYWORD_TOKENS}",
            ),
            "plausibility": (0 <= self.plausibility <= 1, "from 0 to 1"),
            "name_penalty": (0 <= self.name_penalty <= MAX_PENALTY, f"from 0 to {MAX_PENALTY}"),
            "word_penalty": (0 <= self.word_penalty <= MAX_PENALTY, f"from 0 to {MAX_PENALTY}"),
            "risk_model": (
                is_risk_model(self.risk_model),
                f"accurate, fast, {NO_RISK} or a .safetensors file of the detector's weights",
            ),
            "review_above": (
                0 <= self.review_above <= 1 or self.review_above == math.inf,
                "from 0 to 1",
            ),
            "prompt": (self.prompt.count(DOCUMENT) == 1, f"text that holds {DOCUMENT} once"),
            "max_risk": (0 <= self.max_risk <= 1, "from 0 to 1"),
            "mend_tries": (0 <= self.mend_tries <= MAX_MEND_TRIES, f"from 0 to {MAX_MEND_TRIES}"),
            "max_source_tokens": (self.max_source_tokens >= 0, "at least 0"),
            "words": (0 <= self.words <= MAX_WORDS, f"from 0 to {MAX_WORDS:,}"),
            "focus": (
                len(self.focus) <= MAX_FOCUS_CHARACTERS and DOCUMENT not in self.focus,
                f"at most {MAX_FOCUS_CHARACTERS} characters, without {DOCUMENT}",
            ),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise CpmiError(f"{name} must be {rule}, not {getattr(self, FIELDS[name].name)!r}")

    @property
    def uses_prior(self) -> bool:
        return (self.lambda_ > 0 or self.adaptive) and self.tau < math.inf

    @property
    def uses_lm(self) -> bool:
        return self.uses_prior and self.prior != SELF

    @property
    def detector(self) -> str | None:
        """The name of the detector that rates or checks the summaries, if any does."""
        if self.risk_model != NO_RISK:
            return RISK_MODELS.get(self.risk_model, self.risk_model)
        return "accurate" if self.verify or self.review_above < math.inf else None

    @property
    def reads_words(self) -> bool:
        """Whether a result depends on what the tokens spell."""
        return any((self.name_penalty, self.word_penalty, self.keyword_tokens, self.detector))

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with `changes`, whose keys are field names or those of `to_json`.

        None leaves a setting as it is. An inherited length limit gives way to a new one, and a
        new minimum is not flexible unless `changes` say so.
        """
        values: dict[str, Any] = {}
        for key, value in changes.items():
            if key.rstrip("_") not in FIELDS:
                raise CpmiError(f"unknown setting {key!r}; the settings are {', '.join(FIELDS)}")
            if value is not None:
                values[FIELDS[key.rstrip("_")].name] = math.inf if value == "inf" else value
        if isinstance(values.get("words"), int) and "max_len" not in values:
            values["max_len"] = max(self.max_len, 2 * values["words"])
        if "min_len" in values:
            values.setdefault("flexible_min_len", False)
        if isinstance(values.get("max_len"), int):
            values.setdefault("min_len", max(0, min(self.min_len, values["max_len"])))
        if isinstance(values.get("min_len"), int):
            values.setdefault("max_len", max(self.max_len, values["min_len"]))
        return dataclasses.replace(self, **values)

    def to_json(self, *groups: str) -> dict[str, Any]:
        """The settings of those groups, by default all."""
        values = {name: getattr(self, field.name) for name, field in fields_in(*groups).items()}
        return {name: "inf" if value == math.inf else value for name, value in values.items()}


# By the names that files and flags use.
FIELDS: dict[str, Any] = {field.name.rstrip("_"): field for field in dataclasses.fields(Settings)}


def fields_in(*groups: str) -> dict[str, Any]:
    return {
        name: field
        for name, field in FIELDS.items()
        if not groups or field.metadata["group"] in groups
    }
