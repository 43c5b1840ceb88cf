"""Subtitles give speakers' turns, and a mail gives its message."""

from email.message import EmailMessage

import pytest

HEADING = "From: Zoë <zoe@example.org>\nTo: jo@example.org\nSubject: The café's roof"
BODY = "Our price for replacing all the slates of the café’s roof is £12,400, scaffolding included."


def vtt(*cues):
    timed = (
        f"id-{n}\n00:{n:02}.000 --> 00:{n:02}.900 align:start\n{cue}" for n, cue in enumerate(cues)
    )
    return "\n\n".join(["WEBVTT", "NOTE Not spoken", *timed])


def srt(*cues):
    timed = (f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{cue}" for n, cue in enumerate(cues))
    return "\n\n".join(timed)


def mail():
    message = EmailMessage()
    for line in HEADING.split("\n"):
        name, message[name] = line.split(": ")
    return message


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("kind", "cues", "turns"),
    [
        (
            vtt,
            [
                "<v Ana Ruiz>We move</v>",
                "<v Ana Ruiz>in\n1999</v>",
                "<v.loud Bo>R&amp;D?\n<v Cy>No.",
            ],
            "Ana Ruiz: We move in 1999\nBo: R&D?\nCy: No.",
        ),
        (
            vtt,
            ["<v Ana>I will.", "So will I.", "<v Ana>Good."],
            "Ana: I will.\nSo will I.\nAna: Good.",
        ),
        (vtt, ["Ana: We move", "Ana: at 10:30.", "Bo: Good."], "Ana: We move at 10:30.\nBo: Good."),
        (
            vtt,
            ["we<00:00:00.500><c> move</c>", "we move\nin<00:00:01.500><c> May</c>", "in May"],
            "we move in May",
        ),
        (
            srt,
            ["ANA: <i>One thing</i>", "is sure: 3 < 5 > 2, in", "1999", "{\\an8}BO: No.", "No."],
            "ANA: One thing is sure: 3 < 5 > 2, in 1999\nBO: No. No.",
        ),
        (srt, ["- How cold?\n- It is", "-5 today.", ">> Oh."], "How cold?\nIt is -5 today.\nOh."),
    ],
)
def test_cues_become_turns(read_whole, kind, cues, turns, line_end):
    file = read_whole(f"a.{kind.__name__}", "\ufeff" + kind(*cues).replace("\n", line_end))
    assert (file.text, file.is_markdown, file.warnings) == (turns, False, ())


def test_a_cue_that_is_skipped_is_counted(read_whole):
    file = read_whole("a.vtt", vtt("One.", "Two.").replace("00:01.000", "00:01"))
    assert (file.text, file.warnings) == (
        "One.",
        ("cues whose times are faulty were not read (1)",),
    )


@pytest.mark.parametrize("charset", ["utf-8", "windows-1252"])
@pytest.mark.parametrize("encoding", ["quoted-printable", "base64", "8bit"])
def test_a_plain_mail(read_whole, charset, encoding):
    message = mail()
    message.set_content(f"# 1\n\n{BODY}", charset=charset, cte=encoding)
    file = read_whole("a.eml", bytes(message))
    assert (file.text, file.is_markdown) == (f"{HEADING}\n\n# 1\n\n{BODY}", False)
    assert not file.warnings


def test_the_html_body_is_read_and_attachments_are_named(read_whole):
    message = mail()
    message.set_content("It costs 1200 for 105 slates.")
    message.add_alternative("<p>It costs <s>1</s>200 for 10<sup>5</sup> slates.", subtype="html")
    message.add_attachment("Not the body.", filename="terms.txt")
    message.add_attachment(mail())
    message.add_attachment("# 2 follows.", disposition="inline")
    file = read_whole("a.eml", bytes(message))
    body = "It costs 200 for 10⁵ slates.\n\n\\# 2 follows."
    assert (file.text, file.is_markdown) == (HEADING.replace("<", "\\<") + f"\n\n{body}", True)
    assert file.warnings == ("its attachments were not read (terms.txt, message/rfc822)",)


@pytest.mark.parametrize("line_end", ["\r", "\r\n", "  \n"])
def test_soft_breaks_with_any_line_end(read_whole, line_end):
    content = f"Subject: A\nContent-Transfer-Encoding: quoted-printable\n\n=C2=A312={line_end}00 é"
    assert read_whole("a.eml", content).text == "Subject: A\n\n£1200 é"


def test_stray_spaces_in_subtitles(read_whole):
    content = vtt("<v\xa0Ana\xa0Ruiz>One.", "<v Ana Ruiz>Two.").replace("\n\n", "\n \n")
    assert read_whole("a.vtt", content).text == "Ana Ruiz: One. Two."


def test_flowed_lines_are_joined(read_whole):
    content = "Subject: A\nContent-Type: text/plain; format=flowed\n\nIt \ncosts £5.\n> Is \n> it?"
    assert read_whole("a.eml", content).text == "Subject: A\n\nIt costs £5.\n> Is it?"


def test_a_mail_that_was_cut_says_so(read_whole):
    message = mail()
    message.set_content(BODY * 9)
    message.make_mixed()
    (warning,) = read_whole("a.eml", bytes(message)[:-200]).warnings
    assert "is damaged, so text may be missing" in warning
