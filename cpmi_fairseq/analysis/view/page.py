"""The HTML file: template, style, script and content in one."""

import base64
import hashlib
from importlib import resources
from typing import Any

import jinja2

# They run as one script, in this order.
_SCRIPTS = (
    *("basics.js", "search.js", "tokens.js"),
    *("storage.js", "decisions.js", "final_text.js", "marks.js", "standing.js", "review_file.js"),
    *("sentence.js", "deciding.js", "reader.js", "evidence.js"),
    *("list.js", "overview.js", "moving.js", "page.js"),
)


def render_page(content: dict[str, Any], title: str) -> str:
    """The page's policy allows its own style and script, by hash, and nothing else."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    style, script = _asset("page.css"), "\n".join(map(_asset, _SCRIPTS))
    return environment.from_string(_asset("page.html")).render(
        title=title,
        content=content,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
    )


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
