"""A chat model behind an OpenAI-compatible server: one question, one answer, and its faults."""

import os
import re
from functools import reduce
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from cpmi_fairseq.checkpoints.fingerprints import fingerprint
from cpmi_fairseq.checkpoints.prompts import CHAT_PROMPT
from cpmi_fairseq.checkpoints.thoughts import without_thoughts
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import CHECK, RISK, SOURCE, STYLE, Settings

KEY_VARIABLE = "OPENAI_API_KEY"
# The client waits longer after each try, or as long as the server asks.
RETRIES, TIMEOUT_SECONDS = 5, 300.0
_THINKING_TOKENS = 8000
_MOST_MESSAGE_CHARACTERS = 200
_OWN_SETTINGS = Settings(lambda_=0.0, prompt=CHAT_PROMPT, max_len=400, whole=True)
_HONOURED = (*Settings().to_json(SOURCE, STYLE, CHECK, RISK), "max_len")
_TOO_LONG = re.compile(
    r"(?i)context[ _](?:length|size|window)|maximum (?:model|context) length|too (?:long|large)"
    r"|too many tokens|token limit"
)
_REFUSAL = re.compile(
    r"(?i)\W*(?:(?:I['’]?m|I am) sorry|sorry|I apologi[sz]e|as an AI[^,]*)?,? ?(?:but )?"
    r"I(?: can(?:no|['’])t| won['’]t| will not|(?: am|['’]m) (?:unable|not able) to) "
    r"(?:help|assist|provide|summari[sz]e|comply|fulfil|do that|create|generate)"
)


class NoAnswerError(CpmiError):
    """The server gave no usable answer to one request. Others may still succeed."""


class TooLongError(NoAnswerError):
    """The request does not fit the model's context."""


class Answer(NamedTuple):
    text: str
    is_cut: bool


class ChatServer:
    """Several threads may ask at once. The key is read from the environment, and never shown."""

    # The default draft is the model's own.
    known_rule = None

    def __init__(self, model: str, base_url: str) -> None:
        self._model, self._url = model, _checked(base_url)
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise CpmiError(f"{KEY_VARIABLE} holds a character that no key has")
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            max_retries=RETRIES,
            timeout=TIMEOUT_SECONDS,
            # A redirect would take the document to a server that the user did not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        # What this server turned out not to take, as reasoning models take no temperature.
        self._refused: set[str] = set()
        self._has_answered = False

    def settings(self, *changes: dict[str, Any], start: Settings | None = None) -> Settings:
        settings = reduce(Settings.updated, changes, start or _OWN_SETTINGS)
        own = _OWN_SETTINGS.to_json()
        for name, value in settings.to_json().items():
            if value != own[name] and name not in (*_HONOURED, "flexible_min_len"):
                raise CpmiError(
                    f"{name} needs the model's logits, which a chat server does not give"
                )
        return settings

    def describe(self, settings: Settings, scoring: bool = False) -> dict[str, Any]:
        model = {"model": self._model, "model_fingerprint": fingerprint(self._model)}
        honoured = {name: value for name, value in settings.to_json().items() if name in _HONOURED}
        return {"command": "summarize", **model, "base_url": self._url, "lambda": 0.0, **honoured}

    def ask(self, prompt: str, max_tokens: int) -> Answer:
        """A reasoning model that spends `max_tokens` on its thoughts is asked again, with more."""
        answer, has_thought = self._answer(prompt, max_tokens)
        if answer.is_cut and (has_thought or not answer.text):
            answer, _ = self._answer(prompt, max_tokens + _THINKING_TOKENS)
        if not answer.text:
            raise NoAnswerError("the model's reply was empty")
        return answer

    def _answer(self, prompt: str, max_tokens: int) -> tuple[Answer, bool]:
        reply = self._send(prompt, max_tokens)
        try:
            choice = reply.choices[0]
            message, usage = choice.message, reply.usage
            written = message.content or ""
            text = without_thoughts(written, prompt).strip()
        except (AttributeError, IndexError, TypeError):
            raise self._failure("its reply is not a chat completion; check the URL") from None
        self._has_answered = True
        if _was_cut(prompt, getattr(usage, "prompt_tokens", None) or 0):
            raise TooLongError("the server read only a part of the document")
        is_refusal = _REFUSAL.match(text) and text[:40] not in prompt
        if message.refusal or choice.finish_reason == "content_filter" or is_refusal:
            raise NoAnswerError("the model refused to answer")
        details = getattr(usage, "completion_tokens_details", None)
        thoughts = (getattr(message, name, None) for name in ("reasoning_content", "reasoning"))
        has_thought = (
            text != written.strip() or any(thoughts) or getattr(details, "reasoning_tokens", None)
        )
        text = text.encode(errors="replace").decode().replace("\0", "")
        return Answer(text, choice.finish_reason == "length"), bool(has_thought)

    def _send(self, prompt: str, max_tokens: int) -> Any:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        options: dict[str, Any] = {limit: max_tokens}
        options |= {} if "temperature" in self._refused else {"temperature": 0}
        try:
            messages: Any = [{"role": "user", "content": prompt}]
            return self._client.chat.completions.create(
                model=self._model, messages=messages, **options
            )
        except openai.APITimeoutError:
            raise NoAnswerError("the server did not answer in time") from None
        except openai.APIConnectionError:
            raise self._failure("cannot be reached") from None
        except openai.APIStatusError as error:
            said, status = self._message_of(error), error.status_code
        except (openai.APIError, ValueError):
            raise self._failure("its reply is not a chat completion; check the URL") from None
        if status in (401, 403):
            raise CpmiError(f"{self._url}: refused the key in {KEY_VARIABLE} (status {status})")
        if status < 400 or status in (404, 405):
            raise CpmiError(
                f"{self._url}: status {status}: {said}; check the URL and the model's name"
            )
        if status == 413 or _TOO_LONG.search(said):
            raise TooLongError(said)
        unknown = [
            name for name in ("max_tokens", "temperature") if name in options and name in said
        ]
        if status in (400, 422) and unknown:
            self._refused.update(unknown)
            return self._send(prompt, max_tokens)
        raise NoAnswerError(f"the server answered with status {status}: {said}")

    def _failure(self, cause: str) -> CpmiError:
        """A server that has never answered is not worth asking about every document."""
        return (NoAnswerError if self._has_answered else CpmiError)(f"{self._url}: {cause}")

    def _message_of(self, error: openai.APIStatusError) -> str:
        body = error.body if isinstance(error.body, dict) else {}
        said = str(body.get("message") or error.response.text or error.response.reason_phrase)
        said = said.replace(self._key, "[the key]") if self._key else said
        return " ".join(said.split())[:_MOST_MESSAGE_CHARACTERS]


def _checked(base_url: str) -> str:
    """The URL is stored and printed, so it may hold no secret. Nor is a bad one repeated."""
    try:
        parts = urlsplit(base_url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not base_url.isprintable():
        raise CpmiError("the base URL must look like http://localhost:11434/v1")
    if "@" in parts.netloc or parts.query:
        raise CpmiError(
            f"the base URL may hold no password or query; put the key in {KEY_VARIABLE}"
        )
    return base_url.rstrip("/")


def _was_cut(prompt: str, counted: int) -> bool:
    """Ollama cuts a prompt to its context without a word, and only its count shows that.

    Each word is a token at least, and a context's size is a power of two.
    """
    words, size = len(prompt.split()), 1 << (counted - 1).bit_length()
    is_full = counted >= 2000 and size - counted <= 2 and len(prompt) > 3 * counted
    return is_full or 500 < counted < 0.9 * words
