"""Freeing the pages of weights that have been packed."""

import mmap
import sys

import pytest
import torch

from cpmi_fairseq.core.memory import release_mapped

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux frees pages")


def test_only_whole_pages_of_a_file_within_the_span_are_freed(tmp_path):
    page = mmap.PAGESIZE
    (tmp_path / "my weights").write_bytes(bytes(5 * page))
    mapped = torch.from_file(str(tmp_path / "my weights"), size=5 * page, dtype=torch.uint8)
    own = torch.ones(5 * page, dtype=torch.uint8)
    mapped.fill_(1)
    release_mapped((each.data_ptr() + page // 2, 3 * page) for each in (mapped, own))
    # A freed page is read from the file again.
    assert mapped.view(5, page).sum(1).tolist() == [page, 0, 0, page, page]
    assert own.all()
