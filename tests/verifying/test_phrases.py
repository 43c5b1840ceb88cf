"""Which of a source's phrases may stand in the place of a summary's, which is in [brackets]."""

import numpy as np
import pytest

from cpmi_fairseq.verifying.phrases import Phrases, same_facts, same_part


def allowed(marked, source):
    ours, theirs = Phrases([marked.replace("[", "").replace("]", "")]), Phrases([source])
    start = len(Phrases([marked.partition("[")[0]]).tokens)
    span = np.array([start, len(Phrases([marked.partition("]")[0]]).tokens)])
    is_same = np.array([[one.key == other.key for other in theirs.tokens] for one in ours.tokens])
    fits = same_facts(ours, theirs, span) | same_part(ours, theirs, span, is_same)
    return {theirs.wording.cut(range(*each)).text for each in theirs.spans[fits]}


@pytest.mark.parametrize(
    ("marked", "source", "expected"),
    [
        ("It was paid by [Ann Lee].", "The bill went to Dana Orwick in 2020.", {"Dana Orwick"}),
        ("It lasts [ten days].", "Use it for four weeks, or less.", {"four weeks"}),
        (
            "It opened on [June 14, 1946].",
            "It was out on May 29, 1943.",
            {"May 29", "May 29, 1943"},
        ),
        ("Staff [will] be sacked.", "Breaches may lead to dismissal.", {"may"}),
        ("A fault [was behind] the gap.", "A fault might explain the gap.", {"might explain"}),
        ("[Everyone] who came is in.", "Patients came.", set()),
        ("It has [decided] to close.", "They suggested closing or voted to.", {"voted"}),
        (
            "The depot logs [had] been lost.",
            "Depot logs depot logs may have been lost.",
            {"may have"},
        ),
        ("The [81-year-old] went home.", "She had five days of it.", set()),
        ("Take three doses, [unless it is hot].", "Call if your child vomits.", set()),
        ("Hours were [extended], it said.", "They brought the time to it.", {"time"}),
    ],
)
def test_only_a_phrase_of_its_kind_or_in_its_frame_may_replace_one(marked, source, expected):
    assert allowed(marked, source) == expected
