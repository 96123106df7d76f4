from pathlib import Path

import numpy as np
import pytest

from nsc.errors import NSCError
from nsc.pages.explorer import index as module
from nsc.pages.explorer.analysis import Analysis
from nsc.pages.explorer.index import read_index, write_index
from tests.pages.explorer.counting import random_index

FIXTURE = Path(__file__).parents[2] / "fixtures" / "explorer-index-v1.npz"


def test_round_trip(tmp_path):
    index = random_index(0, content="Café <b> 白鲸 swims. It dives, far down.")
    write_index(index, tmp_path / "index.npz")
    opened = read_index(tmp_path)
    assert opened.text.forms == index.text.forms
    for number, layer in index.layers.items():
        assert opened.layers[number].labels.tolist() == layer.labels.tolist()
        assert opened.layers[number].arcs == layer.arcs


def test_version_1_opens():
    index = read_index(FIXTURE)
    assert index.text.sentences == ("The old whale dived.", "The ship sank.")
    assert index.layers[9].arcs == ((0, 1, 0.5),)
    words = Analysis(index.text, index.layers[9]).clusters[1]["words"]
    assert [word["text"] for word in words] == ["whale", "ship"]


def test_a_newer_version_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(module, "VERSION", 2)
        write_index(random_index(0), tmp_path / "index.npz")
    with pytest.raises(NSCError, match="version 2"):
        read_index(tmp_path)


@pytest.mark.parametrize("content", [b"", b"some text", FIXTURE.read_bytes()[:300]], ids=len)
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "index.npz").write_bytes(content)
    with pytest.raises(NSCError, match=r"index\.npz is damaged"):
        read_index(tmp_path)


def test_a_missing_file_or_another_archive_is_named(tmp_path):
    with pytest.raises(NSCError, match="Cannot read"):
        read_index(tmp_path)
    np.savez(tmp_path / "scores.npz", scores=np.eye(2))
    with pytest.raises(NSCError, match="no explorer index"):
        read_index(tmp_path / "scores.npz")
