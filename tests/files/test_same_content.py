"""The same content as Markdown, HTML and Word gives the same blocks, with the text it was given."""

import html
import random
import re
import string

import pytest
from markdown_it import MarkdownIt

from tests.files import word_xml as word

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
WORDS = [
    *("ferry", "café", "12", "4,500", "3.5", "1.", "7)", "-5", "$750", "a_b", "R&D", "[1]", "[a]:"),
    *("[a](b)", "![a](b)", "<b>", "</p>", "<a@b.org>", "&amp;", "&#49;", "**", "*a*", "_a_", "~~"),
    *(
        "~~a~~",
        "`a`",
        "```",
        "~~~",
        "---",
        "***",
        "___",
        "===",
        "##",
        "-|-",
        ":-:",
        "a\\|b",
        "<!--",
    ),
    *string.punctuation,
]


def some_text(rng):
    return "".join(
        rng.choice(WORDS) + rng.choice(["", " ", " "]) for _ in range(rng.randint(1, 5))
    ).strip()


def some_list(rng, depth=0):
    """A first number, or None for bullets, and items, each with an inner list or None."""
    items = [
        (some_text(rng), some_list(rng, depth + 1) if depth < 2 and rng.random() < 0.3 else None)
        for _ in range(rng.randint(1, 3))
    ]
    return rng.choice([None, 1, 1, 9, 99]), items


def some_table(rng):
    width = rng.randint(2, 4)
    rows = [
        [rng.choice(["", some_text(rng)]) for _ in range(width)] for _ in range(rng.randint(2, 4))
    ]
    for row in rows:
        row[rng.randrange(width)] = some_text(rng)
    return rows


def some_content(rng):
    """A paragraph stands before each block, since Word joins two lists or tables that touch."""
    makers = {
        "heading": lambda rng: (rng.randint(1, 6), some_text(rng)),
        "list": some_list,
        "table": some_table,
    }
    for kind in rng.choices(list(makers), k=8):
        yield "paragraph", [some_text(rng) for _ in range(rng.randint(1, 3))]
        yield kind, makers[kind](rng)


def items_of(listed, depth=0):
    first, items = listed
    for index, (text, inner) in enumerate(items):
        yield listed, depth, None if first is None else first + index, text
        if inner:
            yield from items_of(inner, depth + 1)


def given_blocks(content):
    for kind, value in content:
        if kind == "paragraph":
            yield "p", "\n".join(value)
        elif kind == "heading":
            yield f"h{value[0]}", value[1]
        elif kind == "list":
            yield from (((depth, number), text) for _, depth, number, text in items_of(value))
        else:
            for index, row in enumerate(value):
                yield from (("td" if index else "th", cell) for cell in row)


def parsed_blocks(markdown):
    tokens, numbers = PARSER.parse(markdown), []
    for before, token in zip([None, *tokens], tokens, strict=False):
        assert token.type not in ("html_block", "fence", "hr", "blockquote_open")
        if token.type == "list_item_open":
            numbers.append(int(token.info) if token.info else None)
        elif token.type == "list_item_close":
            numbers.pop()
        elif token.type == "inline":
            assert {each.type for each in token.children} <= {"text", "softbreak"}
            text = "".join(each.content if each.type == "text" else "\n" for each in token.children)
            yield (len(numbers) - 1, numbers[-1]) if numbers else before.tag, text


def as_markdown(kind, value):
    def escape(text):
        return "".join(f"&#{ord(each)};" if each in string.punctuation else each for each in text)

    if kind == "paragraph":
        return "\n".join(map(escape, value))
    if kind == "heading":
        return f"{'#' * value[0]} {escape(value[1])}"
    if kind == "table":
        header, *rows = ("|" + "|".join(map(escape, row)) + "|" for row in value)
        return "\n".join([header, "|-" * len(value[0]) + "|", *rows])
    return "\n\n".join(
        " " * 6 * depth + ("-" if number is None else f"{number}.").ljust(5) + escape(text)
        for _, depth, number, text in items_of(value)
    )


def as_html(kind, value):
    if kind == "paragraph":
        return f"<p>{'<br>'.join(map(html.escape, value))}</p>"
    if kind == "heading":
        return f"<h{value[0]}>{html.escape(value[1])}</h{value[0]}>"
    if kind == "table":
        rows = ("<tr>" + "".join(f"<td>{html.escape(cell)}" for cell in row) for row in value)
        return f"<table>{''.join(rows)}</table>"
    first, items = value
    inside = "".join(
        f"<li>{html.escape(text)}\n{as_html(kind, inner) if inner else ''}" for text, inner in items
    )
    return f"<ul>{inside}</ul>" if first is None else f"<ol start={first}>{inside}</ol>"


def as_word(content):
    body, numbers, kinds = "", {}, ""
    for kind, value in content:
        if kind == "paragraph":
            body += word.paragraph("<w:r><w:br/></w:r>".join(map(word.run, value)))
        elif kind == "heading":
            body += word.styled(f"H{value[0]}", word.run(value[1]))
        elif kind == "table":
            body += word.table(*(word.row(*row) for row in value))
        else:
            for listed, depth, number, text in items_of(value):
                if id(listed) not in numbers:
                    numbers[id(listed)] = len(numbers) + 1
                    levels = [
                        ("decimal", f"%{n}.") if number else ("bullet", "•") for n in (1, 2, 3)
                    ]
                    kinds += word.list_kind(len(numbers), *levels, start=number or 1)
                body += word.item(text, numbers[id(listed)], depth)
    lists = "".join(word.list_of_kind(each, each) for each in numbers.values())
    return word.docx(body, numbering=kinds + lists)


@pytest.mark.parametrize("seed", range(4))
def test_three_formats_give_the_blocks_that_were_put_in(read_whole, seed):
    rng = random.Random(seed)
    for _ in range(15):
        content = list(some_content(rng))
        markdown = read_whole("a.md", "\n\n".join(as_markdown(*each) for each in content))
        page = read_whole("a.html", "\n".join(as_html(*each) for each in content))
        document = read_whole("a.docx", as_word(content))
        assert page.text == document.text
        for file in (markdown, page):
            assert file.is_markdown
            assert list(parsed_blocks(file.text)) == list(given_blocks(content))
        # The unparsed text too, which people read, has the given numbers and no others.
        given = (
            f"{kind[1] or ''} {text}" if isinstance(kind, tuple) else text
            for kind, text in given_blocks(content)
        )
        assert re.findall(r"\d+", page.text) == re.findall(r"\d+", " ".join(given))


def test_a_deep_list_stays_within_the_parsers_reach(read_whole):
    page = read_whole("a.html", "".join(f"<ul><li>Level {n}" for n in range(30)))
    assert [text for _, text in parsed_blocks(page.text)] == [f"Level {n}" for n in range(30)]


def test_a_page_and_libreoffices_word_file_of_it(read_whole, samples):
    page, document = (read_whole(samples / name).text for name in ("report.html", "report.docx"))
    assert page == document
    plain = re.sub(r"(?m)^(#+|-) ", "", page)
    assert plain == read_whole(samples / "report.txt").text
