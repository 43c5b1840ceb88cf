"""Word files, each with the Markdown of what Word shows for it."""

from tests.files.word_xml import (
    cell,
    control,
    docx,
    drawing,
    equation,
    field,
    in_list,
    item,
    list_kind,
    list_of_kind,
    math,
    math_run,
    paragraph,
    row,
    run,
    styled,
    table,
    text_box,
)

UP, DOWN = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
BY = 'w:id="1" w:author="A"'
DELETED = f"<w:del {BY}><w:r><w:delText>1</w:delText></w:r></w:del>"
LEGAL = list_kind(
    0, ("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)")
) + list_of_kind(1, 0)
RESTART = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
BOX = '<w:checkBox><w:sizeAuto/><w:default w:val="0"/>{}</w:checkBox>'.format


def style(name, look, based_on="", kind="paragraph"):
    parent = based_on and f'<w:basedOn w:val="{based_on}"/>'
    named = f'<w:name w:val="{name}"/>{parent}{look}'
    return f'<w:style w:type="{kind}" w:styleId="{name}">{named}</w:style>'


def note(kind, number, text):
    mark = f"<w:r><w:rPr>{UP}</w:rPr><w:{kind}Ref/></w:r>"
    return f'<w:{kind} w:id="{number}">{paragraph(mark, f" {text}")}</w:{kind}>'


def note_mark(kind, number):
    return f'<w:r><w:rPr>{UP}</w:rPr><w:{kind}Reference w:id="{number}"/></w:r>'


CASES = {
    "superscripts and subscripts": (
        docx(
            paragraph(
                "10",
                run("5", UP),
                " or 10",
                run("-", UP),
                run("3", UP),
                " of H",
                run("2", DOWN),
                "O",
            )
        ),
        "10⁵ or 10⁻³ of H₂O",
    ),
    "a superscript by style or by position": (
        docx(
            paragraph(
                "48",
                run("2", '<w:rStyle w:val="Up"/>'),
                " and $750",
                run("3", '<w:position w:val="8"/>'),
            ),
            style("Up", f"<w:rPr>{UP}</w:rPr>", kind="character"),
        ),
        "48² and $750³",
    ),
    "footnotes and endnotes": (
        docx(
            paragraph(
                "It housed 48", note_mark("footnote", 7), " for $750", note_mark("endnote", 2), "."
            ),
            footnotes=note("footnote", 7, "In March.") + note("footnote", 8, "Never cited."),
            endnotes=note("endnote", 2, "Each."),
        ),
        "It housed 48¹ for $750ⁱ.\n\n¹ In March.\n\nⁱ Each.",
    ),
    "struck text": (
        docx(
            paragraph(
                "It ",
                run("may not ", "<w:strike/>"),
                run("must ", "<w:dstrike/>"),
                run("may", '<w:strike w:val="0"/>'),
                " sublet.",
            )
        ),
        "It may sublet.",
    ),
    "hidden text": (docx(paragraph("Sold.", run(" Ask for more.", "<w:vanish/>"))), "Sold."),
    "text hidden by an inherited style": (
        docx(
            styled("Draft", "Ask for more.") + paragraph("Sold."),
            style("Note", "<w:rPr><w:vanish/></w:rPr>") + style("Draft", "", "Note"),
        ),
        "Sold.",
    ),
    "tracked changes": (
        docx(
            paragraph(
                f"<w:moveFrom {BY}>{run('Paid. ')}</w:moveFrom>",
                "The fee is ",
                DELETED,
                f"<w:ins {BY}>{run('2')}</w:ins>",
                "00.",
                f"<w:moveTo {BY}>{run(' Paid.')}</w:moveTo>",
            )
        ),
        "The fee is 200. Paid.",
    ),
    "a deleted item, paragraph end and row": (
        docx(
            item("Rent")
            + paragraph(DELETED, look=f"{in_list(1)}<w:rPr><w:del {BY}/></w:rPr>")
            + item("Term")
            + paragraph("It ends ", look=f"<w:rPr><w:del {BY}/></w:rPr>")
            + paragraph("in May.")
            + table(
                row("a", "b"), row(paragraph(DELETED), "", look=f"<w:del {BY}/>"), row("c", "d")
            ),
            numbering=LEGAL,
        ),
        "1. Rent\n2. Term\n\nIt ends in May.\n\n| a | b |\n| --- | --- |\n| c | d |",
    ),
    "equations": (
        docx(
            paragraph(
                "Each gets ",
                equation(math("f", num="1", den="3")),
                " or ",
                equation(math_run("2"), math("f", num="1", den="2")),
                ".",
            )
            + paragraph(
                equation(
                    math("f", num="a+b", den=math("sSup", e="10", sup="2")),
                    math_run("="),
                    math("rad", deg="", e="x+1"),
                    math_run("+"),
                    math("d", e=math("sSub", e="y", sub="1")),
                )
            )
        ),
        "Each gets 1/3 or 2 1/2.\n\n(a+b)/(10²)=√(x+1)+(y₁)",
    ),
    "simple fields": (
        docx(
            paragraph(
                "Pay ",
                f'<w:fldSimple w:instr="MERGEFIELD Sum">{run("$4,500")}</w:fldSimple>',
                " now.",
            )
        ),
        "Pay $4,500 now.",
    ),
    "a field inside a field's code": (
        docx(
            paragraph(
                "Pay ",
                field(
                    "<w:r><w:instrText>IF </w:instrText></w:r>" + field("MERGEFIELD n", run("7")),
                    run("Acme Ltd"),
                ),
                ".",
            )
        ),
        "Pay Acme Ltd.",
    ),
    "content controls": (
        docx(
            control(paragraph("Due on ", control(run("4 May")), "."))
            + table(row("a", "b"), control(row("c", control(cell("d")))))
        ),
        "Due on 4 May.\n\n| a | b |\n| --- | --- |\n| c | d |",
    ),
    "check boxes in controls": (
        docx(
            paragraph(
                control(run("☒"), '<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>'),
                " Yes ",
                control(run("☐"), '<w14:checkbox><w14:checked w14:val="0"/></w14:checkbox>'),
                " No",
            )
        ),
        "☒ Yes ☐ No",
    ),
    "check boxes and choices in form fields": (
        docx(
            paragraph(
                field("FORMCHECKBOX", data=BOX("<w:checked/>")),
                " Yes ",
                field("FORMCHECKBOX", data=BOX("")),
                " No, in ",
                field(
                    "FORMDROPDOWN",
                    data='<w:ddList><w:result w:val="1"/><w:listEntry w:val="May"/>'
                    '<w:listEntry w:val="June"/></w:ddList>',
                ),
            )
        ),
        "☒ Yes ☐ No, in June",
    ),
    "symbol fonts": (
        docx(
            paragraph(
                '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>',
                " 50 ",
                '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>',
                "g ",
                run("\uf0b1", '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'),
                " 2",
            )
        ),
        "☒ 50 μg ± 2",
    ),
    "a text box": (
        docx(paragraph("It cost 4", text_box(paragraph("9 in 10 agree.")), "0 pounds.")),
        "It cost 40 pounds.\n\n9 in 10 agree.",
    ),
    "numbers that go on after other paragraphs": (
        docx(
            item("Rent")
            + paragraph("Monthly.")
            + item("Deposit")
            + paragraph("Held.")
            + item("Term"),
            numbering=LEGAL,
        ),
        "1. Rent\n\nMonthly.\n\n2. Deposit\n\nHeld.\n\n3. Term",
    ),
    "legal numbers": (
        docx(
            item("Rent")
            + item("Term")
            + item("It ends", level=1)
            + item("on notice", level=2)
            + item("in writing", level=3)
            + item("on sale", level=2)
            + item("It renews", level=1)
            + item("yearly", level=2),
            numbering=LEGAL,
        ),
        "1. Rent\n2. Term\n   - 2.1 It ends\n     - (a) on notice\n       - (i) in writing\n"
        "     - (b) on sale\n   - 2.2 It renews\n     - (a) yearly",
    ),
    "lists that share their count, or start again": (
        docx(
            item("a") + item("b", 2) + paragraph("Then:") + item("c", 3) + item("d", 3),
            numbering=LEGAL + list_of_kind(2, 0) + list_of_kind(3, 0, RESTART),
        ),
        "1. a\n2. b\n\nThen:\n\n1. c\n2. d",
    ),
    "headings numbered by their style": (
        docx(
            styled("Article", "Rent") + styled("Section", "Sum") + styled("Article", "Term"),
            style("Article", f"<w:pPr>{in_list(1)}</w:pPr>", "H1")
            + style("Section", f"<w:pPr>{in_list(1, 1)}</w:pPr>", "H2"),
            numbering=list_kind(
                0, ("upperRoman", "Article %1"), ("decimalZero", "%1.%2", "<w:isLgl/>")
            )
            + list_of_kind(1, 0),
        ),
        "# Article I Rent\n\n## 1.01 Sum\n\n# Article II Term",
    ),
    "empty cells": (
        docx(
            table(
                row("Item", "Income", "Spending"),
                row("Hall", "", "450"),
                row("9", look='<w:gridBefore w:val="2"/>'),
            )
        ),
        "| Item | Income | Spending |\n| --- | --- | --- |\n| Hall | | 450 |\n| | | 9 |",
    ),
    "a column that numbers its rows": (
        docx(
            table(row("No.", "Task"), row(item(""), "Dig"), row(item(""), "Sow")), numbering=LEGAL
        ),
        "| No. | Task |\n| --- | --- |\n| 1. | Dig |\n| 2. | Sow |",
    ),
    "merged cells": (
        docx(
            table(
                row("Town", cell("Fare", '<w:gridSpan w:val="2"/>')),
                row(cell("Ayr", '<w:vMerge w:val="restart"/>'), "1", "2"),
                row(cell("", "<w:vMerge/>"), "3", "4"),
            )
        ),
        "| Town | Fare | Fare |\n| --- | --- | --- |\n| Ayr | 1 | 2 |\n| Ayr | 3 | 4 |",
    ),
    "paragraphs and a table in a cell": (
        docx(
            table(
                row("Town", "Fare"),
                row("Ayr", paragraph("1") + paragraph("2")),
                row("Oban", table(row("Child", "3"), row("Adult", "4")) + paragraph()),
            )
        ),
        "| Town | Fare |\n| --- | --- |\n| Ayr | 1; 2 |\n| Oban | Child, 3; Adult, 4 |",
    ),
    "tabs, breaks and hyphens": (
        docx(
            paragraph(
                "1",
                "<w:r><w:tab/></w:r>",
                "2",
                "<w:r><w:br/></w:r>",
                "3",
                "<w:r><w:noBreakHyphen/></w:r>",
                "4 fer",
                "<w:r><w:softHyphen/></w:r>",
                "ries",
            )
        ),
        "1 2\n3-4 ferries",
    ),
    "links, smart tags and ruby": (
        docx(
            paragraph(
                f'<w:hyperlink w:anchor="a">{run("See")}</w:hyperlink>',
                f'<w:smartTag w:element="a">{run(" Ayr ")}</w:smartTag>',
                f"<w:r><w:ruby><w:rt>{run('やま')}</w:rt><w:rubyBase>{run('山')}</w:rubyBase></w:ruby></w:r>",
            )
        ),
        "See Ayr 山",
    ),
    "a picture's description": (
        docx(paragraph("Sales rose.", f"<w:r>{drawing(description='A chart of sales')}</w:r>")),
        "Sales rose. (Picture: A chart of sales)",
    ),
}
