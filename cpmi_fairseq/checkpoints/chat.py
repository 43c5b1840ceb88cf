"""A prompt inside a model's chat template, the same on every day."""

from datetime import datetime
from typing import Any

from cpmi_fairseq.core.errors import CpmiError, first_line
from cpmi_fairseq.core.settings import DOCUMENT

# The date that Llama's templates fall back on.
_DATE = datetime(2024, 7, 26)
_DATE_FIELDS = {f"%{code}": _DATE.strftime(f"%{code}") for code in "aAbBdeFHIjmMpSTyY"}
_DATE_FIELDS |= {"%-d": str(_DATE.day), "%-m": str(_DATE.month)}
# A template takes only plain data, so a macro stands in for the function that gives it the time.
_FIXED_CLOCK = (
    "{% macro strftime_now(format) %}{{ format"
    + "".join(f" | replace({code!r}, {value!r})" for code, value in _DATE_FIELDS.items())
    + " }}{% endmacro %}\n"
)


def prints_the_date(tokenizer: Any) -> bool:
    return "strftime_now" in str(tokenizer.chat_template)


def in_chat_template(name: str, tokenizer: Any, prompt: str) -> str:
    """transformers renders a template in Jinja's sandbox, where it can only write text."""
    try:
        text: str = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            chat_template=_FIXED_CLOCK + tokenizer.get_chat_template(),
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        )
    except Exception as error:  # A template may raise anything.
        raise CpmiError(f"{name}: its chat template failed ({first_line(error)})") from None
    if text.count(DOCUMENT) != 1:
        raise CpmiError(f"{name}: its chat template does not hold the user's turn once")
    return text
