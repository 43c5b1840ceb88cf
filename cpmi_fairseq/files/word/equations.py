"""Equations on one line, such as `(a+b)/2`, from Word's own markup and from MathML."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from cpmi_fairseq.files.typography import GAP, lowered, raised
from cpmi_fairseq.files.word.package import is_on

_ONE_TERM = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]|\([^()]*\)")
_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")


def word_equation(element: Element) -> str:
    """The text of an element of Office Math, whose tags have lost their namespaces."""

    def part(tag: str) -> str:
        return "".join(map(word_equation, element.findall(tag)))

    def setting(tag: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{tag}")
        return default if found is None else found.get("val", "")

    match element.tag:
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "r" if any(is_on(element.find(f"rPr/{each}")) for each in ("vanish", "strike")):
            return ""
        case "f" if setting("type", "") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + lowered(part("sub")) + raised(part("sup"))
        case "sPre":
            return GAP + lowered(part("sub")) + raised(part("sup")) + part("e")
        case "limLow":
            return part("e") + lowered(part("lim"))
        case "limUpp":
            return part("e") + raised(part("lim"))
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{setting('chr', '∫')}{lowered(part('sub'))}{raised(part('sup'))} {part('e')}"
        case "d":
            inside = setting("sepChr", "|").join(map(word_equation, element.findall("e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "acc":
            return part("e") + setting("chr", "\u0302")
        case "bar":
            return part("e") + ("\u0305" if setting("pos", "") == "top" else "\u0332")
        case "m" | "eqArr" | "oMathPara" | "mr":
            return _listed(element, word_equation, ", " if element.tag == "mr" else "; ")
    return _in_a_row(element, word_equation)


def mathml(element: Element) -> str:
    def parts() -> list[str]:
        return [*map(mathml, element), "", "", ""]

    match element.tag:
        case "mi" | "mn" | "mo" | "mtext" | "ms":
            return _INVISIBLE_OPERATORS.sub("", "".join(element.itertext()).strip())
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
        case "mspace":
            return " "
        case "mfrac" if element.get("linethickness") in ("0", "0px", "0pt"):
            return _listed(element, mathml, "; ")
        case "mfrac":
            return _fraction(*parts()[:2])
        case "msup" | "mover":
            base, above, *_ = parts()
            return base + raised(above)
        case "msub" | "munder" | "msubsup" | "munderover":
            base, below, above, *_ = parts()
            return base + lowered(below) + raised(above)
        case "msqrt":
            return _root(_in_a_row(element, mathml), "")
        case "mroot":
            return _root(*parts()[:2])
        case "mfenced":
            inside = _listed(element, mathml, ", ")
            return element.get("open", "(") + inside + element.get("close", ")")
        case "mtable" | "mtr" | "mlabeledtr" | "mmultiscripts":
            return _listed(element, mathml, "; " if element.tag == "mtable" else ", ")
    return (element.text or "").strip() + _in_a_row(element, mathml)


def _in_a_row(element: Element, text_of: Callable[[Element], str]) -> str:
    """The children side by side. A space keeps 2½ from becoming 21/2, and ½x from 1/2x."""
    written: list[str] = []
    was_whole = False
    for child in element:
        if text := text_of(child):
            # Word may cut one number into several runs, so two runs are never set apart.
            is_whole = child.tag not in ("r", "mi", "mo", "ins")
            meet = written[-1][-1] + text[0] if written else ""
            if (is_whole or was_whole) and (
                meet.isdecimal() or (meet.isalnum() and "/" in written[-1] + text)
            ):
                written.append(" ")
            written.append(text)
            was_whole = is_whole
    return "".join(written)


def _listed(element: Element, text_of: Callable[[Element], str], separator: str) -> str:
    return separator.join(filter(None, map(text_of, element)))


def _fraction(above: str, below: str) -> str:
    return f"{_grouped(above)}/{_grouped(below)}"


def _root(under: str, degree: str) -> str:
    return f"{GAP}{raised(degree)}√{_grouped(under)}" if degree else f"√{_grouped(under)}"


def _grouped(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"
