import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from omegaconf import OmegaConf

import nsc
from nsc.clouds.cache import Cache

FIXTURES = Path(__file__).parents[1] / "fixtures"
ODD = ["=1+1", 'tab\there "quoted"', "<b>café</b>", "${oops}"]


@pytest.fixture(scope="module")
def result():
    rng = np.random.default_rng(0)
    states = {
        term: rng.normal(size=(size, 8)) * (np.arange(8) < axes)
        for term, size, axes in zip(ODD, (1100, 50, 50, 50), (8, 6, 4, 2), strict=True)
    }
    return nsc.discover(states, gold=[(ODD[0], ODD[1])], resamples=3)


def test_a_saved_result_opens_whole(result, tmp_path):
    result.save(tmp_path / "my résults")
    loaded = nsc.load(tmp_path / "my résults")
    for name in ("terms", "metrics", "baselines", "coverage", "gold", "config", "contexts"):
        assert getattr(loaded, name) == getattr(result, name)
    assert list(loaded.graph.edges(data=True)) == list(result.graph.edges(data=True))
    assert_array_equal(loaded.scores, result.scores)
    assert_array_equal(loaded.curve["objective"], result.curve["objective"])
    for term in ODD:
        assert_array_equal(loaded.conceptors[term].matrix, result.conceptors[term].matrix)
    loaded.save(tmp_path / "again")
    assert nsc.load(tmp_path / "again").metrics == result.metrics


def test_odd_terms_stay_text(result, tmp_path):
    result.save(tmp_path)
    coverage = pd.read_csv(tmp_path / "coverage.tsv", sep="\t")
    assert list(coverage.term) == ["'=1+1", *ODD[1:]]
    assert list(OmegaConf.load(tmp_path / "config.yaml").terms.list) == ODD
    with np.load(tmp_path / "scores.npz") as scores:
        assert list(scores["terms"]) == ODD
        assert_array_equal(scores["scores"], result.scores)


@pytest.mark.parametrize("name", ["result.json", "scores.npz", "clouds.safetensors"])
def test_a_damaged_folder_is_refused(tmp_path, name):
    folder = shutil.copytree(FIXTURES / "result-v1", tmp_path / "out")
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    with pytest.raises(nsc.NSCError, match="damaged"):
        nsc.load(folder)


def test_a_newer_version_is_refused(tmp_path):
    (tmp_path / "result.json").write_text(json.dumps({"format_version": 4}))
    with pytest.raises(nsc.NSCError, match="upgrade NSC"):
        nsc.load(tmp_path)


def test_version_1_results_open():
    loaded = nsc.load(FIXTURES / "result-v1")
    assert loaded.terms == ["space", "plane", "line"]
    assert list(loaded.graph.edges) == [("space", "plane"), ("plane", "line")]
    assert loaded.metrics["edge_f1"] == 1
    assert_allclose(loaded.conceptors["line"].matrix, np.diag([0.5, 0, 0]), atol=1e-12)


def test_version_1_cache_entries_open(tmp_path):
    cache = Cache(shutil.copytree(FIXTURES / "cache-v1", tmp_path / "cache"))
    entry = cache.read("states/example", "0" * 32 + "-8")
    assert_array_equal(entry.arrays["states"], [[1, 2], [3, 4]])
