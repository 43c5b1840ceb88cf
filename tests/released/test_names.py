"""Every released module, function, class and argument is still where it was."""

import importlib
import inspect
import json
from functools import reduce
from pathlib import Path

import pytest

RELEASED = json.loads((Path(__file__).with_name("v1") / "names.json").read_text())


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_module_keeps_its_names_and_their_arguments(path):
    module = importlib.import_module(path)
    for entry in RELEASED[path]:
        name, _, arguments = entry.rstrip(")").partition("(")
        found = reduce(getattr, name.split("."), module)
        if arguments:
            now = [each for each in inspect.signature(found).parameters if each != "self"]
            assert [each for each in now if each in arguments.split()] == arguments.split(), entry


def test_a_former_path_gives_the_same_module_and_not_a_copy():
    from cpmi_fairseq.metrics.detection import records as former

    from cpmi_fairseq.detection import records

    assert former is records
