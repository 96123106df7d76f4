"""A small fixed sample of the published test lists, so that no change quietly undoes a figure."""

from pathlib import Path

import pytest

import nsc
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import measure
from nsc.options.run import Options

LISTS = Path(__file__).parents[2] / "experiments" / "data" / "common_test.tsv"


@pytest.fixture(scope="module")
def figures():
    benchmark = read_benchmark("trees", LISTS, limit=6)
    clouds = gather(benchmark.terms, Options())
    return lambda heuristic: measure(
        predict(benchmark, clouds, Options(heuristic=heuristic, solver="tree"))
    )


@pytest.mark.parametrize(
    ("heuristic", "edge_f1"),
    [
        ("containment", 0.66),
        (nsc.Heuristic("containment", evidence="conceptor"), 0.54),
        ("mean", 0.54),
    ],
)
def test_the_sample_keeps_its_accuracy(figures, heuristic, edge_f1):
    assert figures(heuristic)["edge_f1"] >= edge_f1 > figures("cosine")["edge_f1"] + 0.1
