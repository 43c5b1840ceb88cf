"""The prompt that each kind of Hugging Face model gets when the user gives none."""

from typing import Any

from cpmi_fairseq.core.settings import DOCUMENT

# Small chat models only repeat a dialogue if the instruction comes first, or lacks the question.
CHAT_PROMPT = f"{DOCUMENT}\n\nWhat happened? Summarize the text above in two or three sentences."
FLAN_PROMPT = f"Summarize this article:\n\n{DOCUMENT}"
COMPLETION_PROMPT = f"{DOCUMENT}\n\nTL;DR:"


def default_prompt(name: str, config: Any, is_chat: bool) -> str:
    if is_chat:
        return CHAT_PROMPT
    if not config.is_encoder_decoder:
        return COMPLETION_PROMPT
    task = (getattr(config, "task_specific_params", None) or {}).get("summarization", {})
    # FLAN's configs are T5 1.1's, with gated layers, and keep T5's task prefixes.
    if config.model_type == "t5" and ("flan" in name.lower() or (task and config.is_gated_act)):
        return FLAN_PROMPT
    prefix = task.get("prefix") or getattr(config, "prefix", None)
    if prefix is None and config.model_type == "t5":
        prefix = "summarize: "
    return (prefix or "").lstrip() + DOCUMENT
