"""Word files made from pieces of their XML."""

import io
import zipfile
from xml.sax.saxutils import escape

OFFICE = "http://schemas.openxmlformats.org"
RELATIONSHIP = f"{OFFICE}/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{OFFICE}/wordprocessingml/2006/main" xmlns:m="{OFFICE}/officeDocument/2006/math" '
    f'xmlns:mc="{OFFICE}/markup-compatibility/2006" xmlns:r="{RELATIONSHIP}" '
    f'xmlns:a="{OFFICE}/drawingml/2006/main" xmlns:c="{OFFICE}/drawingml/2006/chart" '
    f'xmlns:wp="{OFFICE}/drawingml/2006/wordprocessingDrawing" '
    'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" '
    'xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape" '
    'xmlns:v="urn:schemas-microsoft-com:vml"'
)
HEADING_STYLES = "".join(
    f'<w:style w:type="paragraph" w:styleId="H{level}"><w:name w:val="heading {level}"/></w:style>'
    for level in range(1, 7)
)


def docx(body, styles="", **parts):
    """`parts` holds the XML inside other parts, such as `numbering` and `footnotes`."""
    parts["styles"] = HEADING_STYLES + styles
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    types = [("document", "document.main"), *((name, name) for name in parts)]
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{OFFICE}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            + "".join(
                f'<Override PartName="/word/{name}.xml" ContentType="{kind}.{each}+xml"/>'
                for name, each in types
            )
            + "</Types>",
        )
        archive.writestr("_rels/.rels", _relationships({"officeDocument": "word/document.xml"}))
        archive.writestr(
            "word/_rels/document.xml.rels", _relationships({name: f"{name}.xml" for name in parts})
        )
        for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            tag = {"header": "hdr", "footer": "ftr"}.get(name, name)
            archive.writestr(f"word/{name}.xml", f"<w:{tag} {NAMESPACES}>{xml}</w:{tag}>")
    return saved.getvalue()


def _relationships(targets):
    listed = "".join(
        f'<Relationship Id="{kind}" Type="{RELATIONSHIP}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{listed}</Relationships>'


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(*pieces, look=""):
    """A piece is XML if it opens a tag with a namespace, and else text."""
    xml = (each if each.startswith(("<w:", "<m:")) else run(each) for each in pieces)
    return f"<w:p><w:pPr>{look}</w:pPr>{''.join(xml)}</w:p>"


def styled(style, *pieces):
    return paragraph(*pieces, look=f'<w:pStyle w:val="{style}"/>')


def in_list(number, level=0):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>'


def item(text, number=1, level=0):
    return paragraph(text, look=in_list(number, level))


def list_kind(number, *levels, start=1):
    """Each level is a format and a pattern, such as `("lowerLetter", "(%2)")`."""
    xml = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'{"".join(more)}<w:lvlText w:val="{pattern}"/></w:lvl>'
        for level, (form, pattern, *more) in enumerate(levels)
    )
    return f'<w:abstractNum w:abstractNumId="{number}">{xml}</w:abstractNum>'


def list_of_kind(number, kind, overrides=""):
    return f'<w:num w:numId="{number}"><w:abstractNumId w:val="{kind}"/>{overrides}</w:num>'


def cell(content="", look=""):
    xml = content if content.startswith("<w:") else paragraph(content)
    return f"<w:tc><w:tcPr>{look}</w:tcPr>{xml}</w:tc>"


def row(*cells, look=""):
    xml = "".join(each if each.startswith(("<w:tc>", "<w:sdt>")) else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{look}</w:trPr>{xml}</w:tr>"


def table(*rows):
    grid = '<w:gridCol w:w="2000"/>' * max(each.count("<w:tc>") for each in rows)
    return f"<w:tbl><w:tblPr/><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"


def field(code, *shown, data=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    code = code if code.startswith("<w:") else f"<w:r><w:instrText>{code}</w:instrText></w:r>"
    result = mark("separate", "") + "".join(shown) if shown else ""
    return mark("begin", data and f"<w:ffData>{data}</w:ffData>") + code + result + mark("end", "")


def control(content, look=""):
    return f"<w:sdt><w:sdtPr>{look}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def drawing(content="", description=""):
    return (
        '<w:drawing><wp:inline><wp:extent cx="900000" cy="900000"/>'
        f'<wp:docPr id="1" name="Shape" descr="{description}"/><a:graphic><a:graphicData uri='
        '"http://schemas.microsoft.com/office/word/2010/wordprocessingShape">'
        f"{content}</a:graphicData></a:graphic></wp:inline></w:drawing>"
    )


def text_box(content):
    """Word saves a text box twice, the second time for old programs."""
    inside = f"<w:txbxContent>{content}</w:txbxContent>"
    shape = f"<wps:wsp><wps:spPr/><wps:txbx>{inside}</wps:txbx><wps:bodyPr/></wps:wsp>"
    return (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="wps">{drawing(shape)}</mc:Choice>'
        f"<mc:Fallback><w:pict><v:shape><v:textbox>{inside}</v:textbox></v:shape></w:pict>"
        "</mc:Fallback></mc:AlternateContent></w:r>"
    )


def math(tag, look="", **parts):
    inside = "".join(
        f"<m:{name}>{each if each.startswith('<m:') else math_run(each)}</m:{name}>"
        for name, each in parts.items()
    )
    return f"<m:{tag}><m:{tag}Pr>{look}</m:{tag}Pr>{inside}</m:{tag}>"


def math_run(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def equation(*parts):
    return f"<m:oMath>{''.join(parts)}</m:oMath>"
