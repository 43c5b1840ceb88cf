"""A mail as its sender, recipients, date and subject, and then the body that a client shows."""

import email
import email.policy
import quopri
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.source_files import SourceFile, joined
from cpmi_fairseq.files.libraries import reading_as, unread_warnings
from cpmi_fairseq.files.markdown_writer import markdown_of, paragraphs
from cpmi_fairseq.files.packed import read_bytes
from cpmi_fairseq.files.web.reading import read_markup
from cpmi_fairseq.files.web.tree import decode_page

MAX_MAIL_BYTES = 64_000_000

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def read_mail(path: Path, name: object) -> SourceFile:
    raw = read_bytes(path, name, MAX_MAIL_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    with reading_as("a mail", name):
        message = email.message_from_bytes(
            b"\n".join(raw.splitlines()), policy=email.policy.default
        )
        heading = "\n".join(f"{each}: {message[each]}" for each in _HEADERS if message[each])
        if not heading:
            raise CpmiError(f"{name}: is not a mail, since it has no sender, date or subject")
        parts = list(_shown_parts(message))
        files = [SourceFile(heading), *(_body(each, name) for each in parts if _is_body(each))]
        attached = [_name_of(each) for each in parts if not _is_body(each)]
        is_markdown = any(each.is_markdown for each in files)
        texts = [_as_markdown(each) if is_markdown else each for each in files if each.text]
    warnings = [warning for each in files for warning in each.warnings]
    if attached:
        warnings.append(f"its attachments were not read ({', '.join(attached)})")
    if faults := {type(fault).__name__ for part in message.walk() for fault in part.defects}:
        warnings.append(f"it is damaged, so text may be missing ({', '.join(sorted(faults))})")
    return SourceFile(joined(texts), is_markdown=is_markdown, warnings=tuple(warnings))


def _shown_parts(part: Any) -> Iterator[Any]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
    elif part.get_content_subtype() == "alternative":
        # The last is the richest, and the plain one may lack its tables and its struck text.
        choices = [list(_shown_parts(each)) for each in part.iter_parts()]
        readable = [each for each in choices if any(map(_is_body, each))]
        yield from (readable or choices)[-1]
    else:
        for each in part.iter_parts():
            yield from _shown_parts(each)


def _is_body(part: Any) -> bool:
    return part.get_content_type() in ("text/plain", "text/html") and not part.is_attachment()


def _name_of(part: Any) -> str:
    return " ".join((part.get_filename() or part.get_content_type()).split())


def _body(part: Any, name: object) -> SourceFile:
    charset = part.get_content_charset()
    text = decode_page(_content(part), name, charset and f"text/html; charset={charset}")
    if part.get_content_subtype() == "html":
        return read_markup(text, name)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if str(part.get_param("format")).lower() == "flowed":
        # A space at a line's end marks a break that the sender's program made.
        between = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<!^--) \n(?=.)(?:>+ ?)?", between, text, flags=re.MULTILINE)
    unread = Counter({"characters that are not valid in its charset": text.count("\ufffd")})
    return SourceFile(text.strip(), warnings=unread_warnings(unread))


def _content(part: Any) -> bytes:
    if str(part["Content-Transfer-Encoding"]).strip().lower() != "quoted-printable":
        return bytes(part.get_payload(decode=True))
    # A server may pad the ends of lines with spaces, which Python's decoder trips over.
    del part["Content-Transfer-Encoding"]
    return quopri.decodestring(re.sub(rb"=[ \t]+\n", b"=\n", part.get_payload(decode=True)))


def _as_markdown(file: SourceFile) -> SourceFile:
    return file if file.is_markdown else SourceFile(markdown_of(paragraphs(file.text)))
