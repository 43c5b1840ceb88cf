import json
import math
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from cpmi_fairseq.analysis.table import Number, Table

TABLE = Table(
    "Δ by label",
    ["Label", "Score", "Tokens"],
    [["Initial", Number(-0.12345, 0.03, digits=2), 7], ["Other", Number(math.nan), None]],
    ["λ = 0.1"],
)


def test_text():
    assert [line.split() for line in TABLE.render("text").splitlines() if "--" not in line] == [
        ["Δ", "by", "label"],
        [],
        ["Label", "Score", "Tokens"],
        ["Initial", "-0.12", "±", "0.03", "7"],
        ["Other", "n/a"],
        [],
        ["λ", "=", "0.1"],
    ]


def test_json_is_unrounded_and_has_no_nan():
    assert json.loads(TABLE.render("json"))["rows"] == [
        ["Initial", {"value": -0.12345, "error": 0.03}, 7],
        ["Other", {"value": None, "error": None}, None],
    ]


def test_latex_spells_our_symbols_in_ascii():
    latex = TABLE.render("latex")
    assert latex.isascii()
    assert r"Initial & $-$0.12 $\pm$ 0.03 & 7 \\" in latex


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(alphabet="\\{}$&#^_~%[]*<>|\n\r\x1b\u2028 input", max_size=25))
def test_any_text_stays_text(text):
    def latex_structure(content):
        latex = Table(content, [content, "b"], [[content, content]], [content]).render("latex")
        literals = r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*]\}"
        return re.sub(r"[input ]", "", re.sub(literals, "", latex))

    assert latex_structure(text) == latex_structure("")
    lines = Table("title", ["a", "b"], [[text, "end"]]).render("text").split("\n")
    assert len(lines) == 6
    assert all(line.isprintable() for line in lines)
