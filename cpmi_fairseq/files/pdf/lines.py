"""Words and lines from runs of characters, with their superscripts and subscripts.

PDFium's own line ends will not do: it runs closely set lines together, and splits words at kerning.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from cpmi_fairseq.files.pdf.characters import NARROWEST_SPACE, UNREADABLE
from cpmi_fairseq.files.pdf.geometry import Phrase, PrintedLine, PrintedWord, text_of
from cpmi_fairseq.files.typography import CHECK_BOXES, lowered, raised

BULLET = re.compile(f"[•◦▪●○■‣∙·⁃➢►{UNREADABLE}]")
NUMBER = re.compile(r"\d{1,3}[.)]")
LETTER = re.compile(r"\(?([a-z]|[ivx]{1,5})[.)]|\((\d{1,2}|[A-Z])\)")
NOTE_MARK = re.compile(r"[⁰¹²³⁴-⁹*∗†‡]+|\^\(\w+\)")
FIGURE = re.compile(r"\W*\d[\d\W]*")
_PREFIX = re.compile(f"{BULLET.pattern}|[$£€]")
_LABEL = re.compile(
    "|".join(each.pattern for each in (NUMBER, LETTER, NOTE_MARK))
    + rf"|[-–o{CHECK_BOXES}]|\[\w+\]|\d+(\.\d+)+\.|.*:"
)


def rows_of(runs: Sequence[PrintedWord]) -> list[list[PrintedWord]]:
    """The runs in the order of drawing, grouped into the lines that they stand on."""
    rows: list[list[PrintedWord]] = []
    host = None
    for run in runs:
        if host is None or not _continues(host, run):
            rows.append([])
            host = run
        elif run.size > 0.9 * host.size or host.gap_to(run) > 3 * host.size:
            host = run
        rows[-1].append(run)
    return rows


def rows_by_place(runs: Sequence[PrintedWord]) -> list[list[PrintedWord]]:
    """The runs in lines from the top down, whatever the order in which they were drawn."""
    rows: list[list[PrintedWord]] = []
    for run in sorted(runs, key=lambda run: run.baseline):
        if not rows or run.baseline - rows[-1][0].baseline > run.size / 2:
            rows.append([])
        rows[-1].append(run)
    return [sorted(row, key=lambda run: run.left) for row in rows]


def _continues(host: PrintedWord, run: PrintedWord) -> bool:
    is_drop_cap = host.size > 2 * run.size and run.left < host.right + run.size
    is_askew = abs(run.baseline - host.baseline) > 0.6 * max(host.size, run.size)
    return host.is_level_with(run) and not is_askew and not (is_drop_cap and len(host.text) > 1)


def words_of(row: list[PrintedWord]) -> list[PrintedWord]:
    """One line's runs, joined where they touch."""
    words: list[PrintedWord] = []
    for run in _with_scripts(row):
        last = words[-1] if words else None
        if last and not run.after_space and _touches(last, run):
            body = max(last, run, key=lambda word: word.size)
            left, right = min(last.left, run.left), max(last.right, run.right)
            text, space = last.text + run.text, last.after_space
            words[-1] = replace(body, text=text, left=left, right=right, after_space=space)
        else:
            words.append(run)
    return words


def _touches(word: PrintedWord, following: PrintedWord) -> bool:
    is_overprinted = following.left < word.right - 0.5 * word.size < following.right
    two_numbers = word.text[-1].isdigit() and following.text[0].isdigit()
    if two_numbers and (is_overprinted or abs(word.baseline - following.baseline) > 1):
        return False
    is_box = word.text in CHECK_BOXES or following.text in CHECK_BOXES
    return not is_box and word.gap_to(following) < NARROWEST_SPACE * max(word.size, following.size)


def _with_scripts(row: list[PrintedWord]) -> list[PrintedWord]:
    """The line's runs, with those that are raised or lowered spelt as scripts."""
    if all(run.baseline == row[0].baseline for run in row):
        return row
    shifts: list[int] = []
    hosts: list[PrintedWord] = []
    for at, run in enumerate(row):
        host = run
        if at and row[at - 1].gap_to(run) < 0.6 * hosts[-1].size and _shift(run, hosts[-1]):
            host = hosts[-1]
        else:  # A note's own mark stands before its text.
            larger = (each for each in row[at + 1 : at + 4] if run.size < 0.9 * each.size)
            host = next((each for each in larger if run.gap_to(each) < 2 * each.size), run)
        shifts.append(_shift(run, host))
        hosts.append(host if shifts[-1] else run)

    runs: list[PrintedWord] = []
    for shift, group in groupby(range(len(row)), shifts.__getitem__):
        places = list(group)
        parts, host = [row[at] for at in places], hosts[places[0]]
        if not shift:
            runs += parts
            continue
        text = parts[0].text + "".join(
            " " * (not _touches(before, part)) + part.text for before, part in pairwise(parts)
        )
        above = row[places[0] - 1]
        script = replace(parts[0], right=parts[-1].right, baseline=host.baseline)
        is_stacked = places[0] and shifts[places[0] - 1] > 0 and above.right > script.left + 1
        if is_stacked and above.left > host.right + 0.08 * host.size:
            runs[-1].text += "⁄"
        runs.append(replace(script, text=raised(text) if shift > 0 else lowered(text)))
    return runs


def _shift(run: PrintedWord, host: PrintedWord) -> int:
    """1 if `run` is a superscript to `host`, -1 if it is a subscript, and otherwise 0."""
    rise = (host.baseline - run.baseline) / host.size
    if host.size / 2.5 < run.size < 0.9 * host.size:
        return (rise > 0.15) - (rise < -0.07)
    is_raised = (
        rise > 0.2 and run.size <= host.size and host.gap_to(run) < NARROWEST_SPACE * host.size
    )
    return int(is_raised and run.text.isdigit())


def phrases_of(words: list[PrintedWord], has_spaces: bool) -> list[Phrase]:
    """One line's words, cut at the gaps that may part the columns of a table.

    `has_spaces` says that the file stores its spaces, as all but TeX's tend to. In such a file,
    even a narrow gap without a space parts two columns.
    """
    gaps = [before.gap_to(word) / max(before.size, word.size) for before, word in pairwise(words)]
    widest_space = 0.8 if has_spaces else 0.9
    if gaps and is_prose(words):
        # Justifying widens every space of a line alike, though TeX adds more after a full stop.
        if len(gaps) > 1 and is_evenly_spaced(words):
            return [words]
        if not has_spaces and 0.4 < min(gaps) < 0.85:
            widest_space = 3 * min(gaps)
    phrases = [[words[0]]]
    for gap, word in zip(gaps, words[1:], strict=True):
        is_wide = gap > (0.2 if has_spaces and not word.after_space else widest_space)
        if is_wide and not (len(phrases[-1]) == 1 and _PREFIX.fullmatch(phrases[-1][0].text)):
            phrases.append([])
        phrases[-1].append(word)
    return phrases


def is_prose(words: list[PrintedWord]) -> bool:
    return sum(word.text[0].islower() for word in words) > len(words) / 2


def is_evenly_spaced(words: list[PrintedWord]) -> bool:
    gaps = [before.gap_to(word) for before, word in pairwise(words)]
    return bool(gaps) and max(gaps) < 1.1 * min(gaps) + 1


def has_columns(line: PrintedLine) -> bool:
    """Whether the line has a wide gap, other than one after a marker, a number or a label."""
    if len(line.phrases) != 2:
        return len(line.phrases) > 2
    label = text_of(line.phrases[0])
    is_bold = all(phrase[0].is_bold for phrase in line.phrases)
    numbers_heading = is_bold and re.match(r"[\dA-Z][\d.]* [^\W\d]", line.text)
    return not (_LABEL.fullmatch(label) or (numbers_heading and " " not in label))
