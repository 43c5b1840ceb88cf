"""The processor, the detector and repair, with only the packages that the manual names."""

import re
import subprocess
import sys
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cpmi_fairseq.detection.weights import TIERS, Weights
from tests.conftest import ROOT

PROGRAM = """
import sys

sys.modules.update(dict.fromkeys({absent!r}))  # Importing any of these now fails.
import transformers
from cpmi_fairseq import CpmiLogitsProcessor, Detector, Repairer

model = transformers.AutoModelForSeq2SeqLM.from_pretrained({folder!r})
tokenizer = transformers.AutoTokenizer.from_pretrained({folder!r})
rule = CpmiLogitsProcessor(model, tokenizer, ["the river"], tau=0, name_penalty=1, max_len=4)
assert rule.trace(model.generate(**rule.inputs, logits_processor=[rule]))[0].gated[0]

source = "The council closed the old bridge on Monday."
repaired = Repairer.load("fast").repair(source, "The council closed the old bridge in Birmingham.")
assert repaired.changes and "Birmingham" not in repaired.summary
"""


def needed_by(*names):
    found, waiting = set(), list(names)
    while waiting:
        name = canonicalize_name(waiting.pop())
        if name not in found:
            found.add(name)
            requirements = map(Requirement, metadata.requires(name) or ())
            waiting += [
                r.name for r in requirements if not r.marker or r.marker.evaluate({"extra": ""})
            ]
    return found


def test_they_need_only_what_the_manual_installs(family, hub_model):
    weights = Weights.read(TIERS["fast"])
    hub_model(weights.model, revision=weights.revision)
    manual = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    present = needed_by(*re.search(r"pip install (torch .*) &&", manual)[1].split()) | {
        "cpmi-fairseq"
    }
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if not present & set(map(canonicalize_name, owners)) and module.isidentifier()
        if not module.startswith("_")
    ]
    assert "fairseq" in absent
    program = PROGRAM.format(absent=absent, folder=str(family("t5").folder))
    subprocess.run([sys.executable, "-c", program], check=True)
