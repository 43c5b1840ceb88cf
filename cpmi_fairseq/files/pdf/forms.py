"""What was filled in on a page: form fields, ticked boxes, and text typed over the page."""

import ctypes
import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from cpmi_fairseq.files.pdf.characters import runs_on
from cpmi_fairseq.files.pdf.geometry import Box, PrintedWord, text_of, usual_size
from cpmi_fairseq.files.pdf.lines import rows_by_place, rows_of, words_of
from cpmi_fairseq.files.typography import EMPTY_BOX, TICKED_BOX, check_box


class FormField(NamedTuple):
    text: str
    box: Box


def fields_on(pdf: Any, number: int, printed: list[PrintedWord]) -> list[FormField]:
    """The page's filled fields. This flattens them into the page, so call it last."""
    from pypdfium2 import raw

    with closing(pdf[number]) as page:
        stored = list(_stored_fields(page, pdf.formenv))
        if not stored:
            return []
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    # A field may store 0.05 and show 5%. What it shows is what flattening adds to the page.
    known = {(run.text, round(run.left), round(run.baseline)) for run in printed}
    with closing(pdf[number]) as page:
        runs = runs_on(page)
    added = [run for run in runs if (run.text, round(run.left), round(run.baseline)) not in known]
    fields = []
    for text, box in stored:
        inside = [run for run in added if box.holds(*run.box.turned(-run.angle).centre)]
        shown = " ".join(text_of(words_of(row)) for row in rows_of(inside)).replace("_", "")
        if text not in (TICKED_BOX, EMPTY_BOX) and "".join(shown.split()) not in "".join(
            text.split()
        ):
            text = shown
        if text.strip():
            fields.append(FormField(" ".join(re.sub("[\0-\x1f]", " ", text).split()), box))
    return fields


def _stored_fields(page: Any, form: Any) -> Iterator[FormField]:
    from pypdfium2 import raw

    kinds = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
    unseen, rect = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW, raw.FS_RECTF()
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, at)
        if raw.FPDFAnnot_GetSubtype(note) in kinds and not raw.FPDFAnnot_GetFlags(note) & unseen:
            raw.FPDFAnnot_GetRect(note, rect)
            box = Box.from_pdf(rect.left, rect.bottom, rect.right, rect.top)
            yield FormField(_value(note, form), box)
        raw.FPDFPage_CloseAnnot(note)


def _value(note: Any, form: Any) -> str:
    from pypdfium2 import raw

    def entry(key: bytes) -> str:
        return _string(raw.FPDFAnnot_GetStringValue, note, key)

    if raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_FREETEXT:
        return entry(b"Contents")
    # Pages that were copied out of a form keep their fields, with no form to ask about them.
    kind = raw.FPDFAnnot_GetFormFieldType(form, note) if form else -1
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) or (
        kind < 0 and entry(b"AS")
    ):
        return check_box((entry(b"AS") or entry(b"V")) not in ("", "Off"))
    if kind < 0:
        return entry(b"V")
    if kind == raw.FPDF_FORMFIELD_LISTBOX:
        options = range(raw.FPDFAnnot_GetOptionCount(form, note))
        return " ".join(
            check_box(raw.FPDFAnnot_IsOptionSelected(form, note, at))
            + " "
            + _string(raw.FPDFAnnot_GetOptionLabel, form, note, at)
            for at in options
        )
    if raw.FPDFAnnot_GetFormFieldFlags(form, note) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, note)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def add_fields(rows: list[list[PrintedWord]], fields: list[FormField], angle: int) -> None:
    """Put each field into the line that it stands on, or else under the nearest line above it."""
    size = usual_size([run for row in rows for run in row])
    if 8 * len(fields) > len(rows):  # A form's labels are drawn in any order.
        rows[:] = rows_by_place([run for row in rows for run in row])
    turned = (FormField(text, box.turned(angle)) for text, box in fields)
    for text, box in sorted(turned, key=lambda field: (field.box.top, field.box.left)):
        baseline = box.centre[1] + 0.3 * size
        word = PrintedWord(
            text, box.left, box.right, baseline, size, after_space=True, angle=angle, is_entry=True
        )

        def distance(row: list[PrintedWord], box: Box = box) -> float:
            across = max(0, row[0].left - box.right, box.left - row[-1].right)
            return across + abs(row[0].box.centre[1] - min(box.centre[1], box.top + size))

        if level := [row for row in rows if box.top < row[0].box.centre[1] < box.bottom]:
            row = min(level, key=distance)
            for run in row:
                if run.gap_to(word) < 0:  # The blank that the field is written on.
                    run.text = re.sub(r"[_.]{4,}", "", run.text)
            word = replace(word, baseline=row[0].baseline, size=row[0].size)
            row.insert(sum(run.left < box.left for run in row), word)
            row[:] = [run for run in row if run.text]
        else:
            above = [at for at, row in enumerate(rows) if row[0].baseline < box.bottom]
            rows.insert(min(above, key=lambda at: distance(rows[at]), default=-1) + 1, [word])
