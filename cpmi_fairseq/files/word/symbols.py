"""Text in the fonts Symbol and Wingdings, where the letter m is μ and þ is a ticked box."""

from xml.etree.ElementTree import Element

from cpmi_fairseq.files.typography import EMPTY_BOX, TICKED_BOX

UNKNOWN = "\ufffd"


def _codes(first: int, characters: str) -> dict[int, str]:
    return dict(enumerate(characters, start=first))


_FONTS = {
    "symbol": {
        **_codes(0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"),
        **_codes(0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"),
        **_codes(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…"),
        **_codes(0xC4, "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    },
    "wingdings": {
        **dict.fromkeys((0x78, 0xFD, 0xFE), TICKED_BOX),
        **dict.fromkeys((0x6F, 0x70, 0x71, 0x72, 0xA8), EMPTY_BOX),
        **dict.fromkeys((0x6C, 0x9F, 0xA7), "•"),
        **{0x20: " ", 0x4A: "☺", 0x4C: "☹", 0xDF: "←", 0xE0: "→", 0xE8: "→", 0xFB: "✗", 0xFC: "✓"},
    },
    "wingdings 2": {
        **dict.fromkeys((0x51, 0x52, 0x53, 0x54), TICKED_BOX),
        **{0x20: " ", 0x2A: EMPTY_BOX, 0xA3: EMPTY_BOX, 0x4F: "✗", 0x50: "✓"},
    },
    "wingdings 3": {0x20: " "},
    "webdings": {0x20: " "},
}


def in_font(text: str, fonts: Element | None) -> str:
    """What `text` shows in the font that a `sym` or an `rFonts` element names."""
    name = "" if fonts is None else fonts.get("font") or fonts.get("ascii", "")
    if (font := _FONTS.get(name.lower())) is None:
        return text
    # Word stores these characters either as they are or in the private block F0.
    return "".join(
        font.get(ord(each) & 0xFF, UNKNOWN) if ord(each) >> 8 in (0, 0xF0) else each
        for each in text
    )
