import os
import time
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import nsc
from nsc import cache as command
from nsc.cli.launch import launch
from nsc.clouds.cache import Cache, Entry, disk_usage, prune
from nsc.files import digest
from nsc.models.engines.local import LocalEngine

SMALL = nsc.Model("sentence-transformers/all-MiniLM-L6-v2")
TERMS = ["tool", "hammer", "saw"]


@pytest.fixture
def encoded(monkeypatch):
    """The passages that really reach the model."""
    seen, encode = [], LocalEngine.encode

    def spy(self, groups, *args, **kwargs):
        seen.extend(passage.text for group in groups for passage in group)
        encode(self, groups, *args, **kwargs)

    monkeypatch.setattr(LocalEngine, "encode", spy)
    return seen


@pytest.fixture
def discover(tmp_path):
    (tmp_path / "nouns.txt").write_text("river\nidea\ncoat\nteacher\nmetal\nsong\n")
    text = "".join(f"On day {i} we lent the {term} out.\n\n" for i in range(12) for term in TERMS)
    (tmp_path / "book.txt").write_text(text)
    options = {
        "model": SMALL,
        "corpus": tmp_path / "book.txt",
        "contexts": nsc.Contexts(reference=tmp_path / "nouns.txt"),
        "cache_dir": tmp_path / "cache",
        "resamples": 0,
    }
    return lambda terms=TERMS, **changes: nsc.discover(terms, **options | changes)


def test_only_what_changes_a_state_runs_the_model(discover, encoded):
    first = discover()
    assert encoded
    encoded.clear()
    assert_array_equal(discover().scores, first.scores)
    discover(heuristic="median", aperture=3, objective=nsc.Objective(arc_density=0.2))
    discover(heuristic="frequency", correlation="centered", solver="tree")
    assert not encoded

    discover([*TERMS, "chisel"])
    assert encoded
    assert all("chisel" in text for text in encoded)

    for change in ({"layer": 1}, {"model": replace(SMALL, pooling="last")}):
        encoded.clear()
        discover(**change)
        assert any("hammer" in text for text in encoded)


def test_an_edited_corpus_is_read_again(discover, tmp_path):
    assert discover().coverage[1].occurrences == 12
    with (tmp_path / "book.txt").open("a") as book:
        book.write("Two more hammers came.")
    assert discover().coverage[1].occurrences == 13


def test_truncated_entries_are_rebuilt(discover, tmp_path):
    expected = discover().scores
    for number, path in enumerate(sorted((tmp_path / "cache").rglob("*.safetensors"))):
        os.truncate(path, [0, 20, path.stat().st_size - 1][number % 3])
    assert_allclose(discover().scores, expected, atol=1e-4)


def test_strided_arrays_come_back_as_they_were(tmp_path):
    array = np.arange(12.0).reshape(3, 4).T[::2]
    Cache(tmp_path).write("kind", "key", Entry({"a": array}, {"term": "café"}))
    entry = Cache(tmp_path).read("kind", "key")
    assert_array_equal(entry.arrays["a"], array)
    assert entry.meta == {"term": "café"}


def test_list_and_prune(tmp_path, capsys):
    cache = Cache(tmp_path)
    for kind, key in (("states/a", 1), ("states/a", 2), ("states/b", 3)):
        cache.write(kind, digest(key), Entry({"x": np.zeros(100)}))
    foreign = tmp_path / "v1" / "model.safetensors"
    foreign.write_bytes(b"the user's")
    os.utime(cache.path("states/a", digest(1)), (0, time.time() - 40 * 86_400))

    assert prune(cache, "all", 30) > 800
    assert {part: use.entries for part, use in disk_usage(cache).items()} == {
        "states/a": 1,
        "states/b": 1,
    }
    launch(command.main, [f"cache_dir={tmp_path}", "prune=states/b"])
    printed = capsys.readouterr().out
    assert "states/a" in printed
    assert "states/b" not in printed
    prune(cache, "all", 0)
    assert not disk_usage(cache)
    assert foreign.exists()
