import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from cpmi_fairseq.text.blocks import blocks
from cpmi_fairseq.text.json_records import is_json, json_blocks
from cpmi_fairseq.text.markup import without_markup
from cpmi_fairseq.text.prose import as_prose
from cpmi_fairseq.text.segments import claims, segments
from cpmi_fairseq.text.statements import statement

LEASE = """# Lease

## Duties

The **tenant** must not:

3. sublet the flat
4. keep pets, such as
   - dogs

Table 1: Costs.

| Item | Income | Spending (£) |
|---|---|---|
| Hall | | 450 |

Ann: agreed
"""


def family(text):
    return [(b.kind, b.label, b.text, b.parent and b.parent.text) for b in blocks(text)]


def rows(text):
    return [statement(block) for block in blocks(text) if block.kind == "row"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("indent", ["", "      "])
def test_each_block_knows_what_it_hangs_from(line_end, indent):
    text = line_end.join(indent + line for line in LEASE.split("\n"))
    assert [each for each in family(text) if each[0] != "rule"] == [
        ("heading", "", "Lease", None),
        ("heading", "", "Duties", "Lease"),
        ("paragraph", "", "The **tenant** must not:", "Duties"),
        ("item", "3.", "sublet the flat", "The **tenant** must not:"),
        ("item", "4.", "keep pets, such as", "The **tenant** must not:"),
        ("item", "", "dogs", "keep pets, such as"),
        ("paragraph", "", "Table 1: Costs.", "Duties"),
        ("header", "", "| Item | Income | Spending (£) |", "Table 1: Costs."),
        ("row", "", "| Hall | | 450 |", "| Item | Income | Spending (£) |"),
        ("turn", "", "Ann: agreed", "Duties"),
    ]
    assert all(each.block.start <= each.start < each.block.end for each in segments(text))


@pytest.mark.parametrize(
    ("marker", "label"),
    [("•", ""), ("(a)", "(a)"), ("- (iv)", "(iv)"), ("**2.**", "2."), ("- [x]", "[x]")],
)
def test_plain_text_lists_are_lists(marker, label):
    assert family(f"Bring:\n    {marker} a tent\n          ◦ with pegs")[1:] == [
        ("item", label, "a tent", "Bring:"),
        ("item", "", "with pegs", "a tent"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        ">50% of them left.",
        "The mill was sold to its workers in\n2019.",
        "The mill's last owner died at the age of\n45.",
        "# 9.8 m was the cost.",
        "~~~ The mayor stole it.",
        "[mayor]: /stole 'it'",
        "<div>The mayor stole it.</div>",
    ],
)
def test_what_only_looks_like_markdown_stays_a_claim(text):
    assert [claim.text for claim in claims(text)] == [text]


def test_a_summary_in_a_fence_is_read_as_markdown_and_code_is_not():
    assert [claim.text for claim in claims("```markdown\n1. Sales rose\n```")] == ["Sales rose"]
    assert blocks("# Use\n```sh\n# a comment\n```\nRun it.")[-1].heading.text == "Use"


@pytest.mark.parametrize("marker", ["> ", "- ", "1. "])
def test_deep_nesting_loses_no_text_and_no_later_block(marker):
    found = blocks(marker * 500 + "deep\n\n# After")
    assert found[0].text.endswith("deep")
    assert (found[-1].kind, found[-1].text) == ("heading", "After")


PIECES = [*"|>-*#`~[]:=_\\ \n\n\n\r\t\x0c\u2028", "1. ", "- ", "|-|", "```\n", "(a) ", "    ", "Q"]


@settings(derandomize=True, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_blocks_are_in_order_and_hold_every_word(pieces):
    text, end = "".join(pieces), 0
    found = blocks(text)
    for block in found:
        assert end <= block.start and text[block.start : block.end] == block.text
        assert block.text == block.text.strip() != ""
        assert not text[block.start - 1 : block.start].strip() and not text[block.end :][:1].strip()
        assert all(text.startswith(cell.text, cell.start) for cell in block.cells)
        end = block.end
    assert sum(block.text.count("Q") for block in found) == text.count("Q")
    assert without_markup(text).count(" ") == text.count(" ")


def test_cells_are_those_of_the_stock_parser():
    pick, stock = random.Random(0), MarkdownIt().enable("table")
    for _ in range(50):
        cells = [pick.choices(["", "7", "a \\| b", "**c**", "-"], k=3) for _ in range(3)]
        lines = ["| " + " | ".join(row) + " |" for row in cells]
        text = "\n".join([lines[0], "|---|:-:|---|", *lines[1:]])
        expected = [token.content for token in stock.parse(text) if token.type == "inline"]
        assert [c.text.replace("\\|", "|") for b in blocks(text) for c in b.cells] == expected


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("Unit | Sales (£m) | Margin, %", "A | 72 | 4", "For Unit A, Sales is £72m, Margin is 4%"),
        ("Item | In | Out", "Hall | | 450", "For Item Hall, Out is 450"),
        ("Item | In | Out", "Hall | 1 | 2 | late", "For Item Hall, In is 1, Out is 2, late"),
        ("£m | 2023 | 2022", "Debt | (4) | n/a", "For Debt, 2023 is (£4m), 2022 is n/a"),
        (" | 2023 | 2022", "Debt ($ in millions) | 4 |", "For Debt, 2023 is $4 million"),
        ("Bus | Load (kg) | Sales (UK)", "7 | 5 | 9", "For Bus 7, Load is 5 kg, Sales (UK) is 9"),
        ("a | Cost (£'000) | b", "x | 12 |", "For a x, Cost is £12 thousand"),
    ],
)
def test_a_row_is_written_with_its_columns_and_units(header, row, expected):
    assert rows(f"| {header} |\n|-|-|-|\n| {row} |\nProse follows.") == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"5\* and \[1\] \_a\_", "5* and [1] _a_"),
        ("[the report](http://x.y/a_(b)) ![a map](m.png) [sic]", "the report a map [sic]"),
        ("2*3 is `a*b`, don`t &amp; <http://x.y>", "2*3 is a*b, don`t & http://x.y"),
        ("It is ~~100. Or so~~ 200", "It is 200"),
    ],
)
def test_marks_go_and_text_stays(text, expected):
    assert as_prose(text) == expected


def test_prose_has_no_marks_and_keeps_numbers_and_columns():
    assert as_prose(LEASE) == (
        "Lease\n\nDuties\n\nThe tenant must not:\n\n3. sublet the flat\n4. keep pets, such as\n"
        "dogs\n\nTable 1: Costs.\n\nIncome\n\nFor Item Hall, Spending is £450.\n\nAnn: agreed"
    )
    assert as_prose("Ann: hi\nTom: hello\n\n---\n\n| Paid | 40 |\n|-|-|") == (
        "Ann: hi\nTom: hello\n\nPaid, 40"
    )


@pytest.mark.parametrize("text", ["", "12", '"a"', "[1] Smith, 2020", '{"a": 1', "[" * 100_000])
def test_what_is_no_object_or_array_is_no_json(text):
    assert not is_json(text)


def leaves(value):
    if isinstance(value, dict | list) and value:
        members = value.values() if isinstance(value, dict) else value
        return [leaf for member in members for leaf in leaves(member)]
    return [value]


WORDS = st.text('aé"\\{[,:😀', min_size=1)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True)
@given(st.lists(st.lists(VALUES, max_size=3), min_size=1, max_size=2), st.sampled_from([None, 2]))
def test_json_values_are_those_of_the_standard_parser(records, indent):
    text = "\n".join(json.dumps(record, indent=indent) for record in records)
    assert is_json(text)
    found = json_blocks(text)
    assert all(text[block.start : block.end] == block.text for block in found)
    for block, leaf in zip(found, leaves(records), strict=True):
        raw = block.cells[0].text
        assert json.loads(f'"{raw}"' if isinstance(leaf, str) else raw) == leaf
        assert not isinstance(leaf, str) or statement(block).endswith(leaf)
