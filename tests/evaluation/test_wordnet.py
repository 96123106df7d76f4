from pathlib import Path

import pytest

from nsc.errors import NSCError
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.wordnet import subtrees

WORDNET = Path("/usr/share/wordnet")


def synset(offset, lemma, *pointers):
    listed = "".join(f"{symbol} {target:08} n 0000 " for symbol, target in pointers)
    return f"{offset:08} 06 n 02 {lemma} 0 other 0 {len(pointers):03} {listed}| a gloss\n"


def test_parts_hang_from_their_whole_without_kinds_or_instances(tmp_path):
    leaves = ["bumper", "horn", "hinge", "taxi"]
    (tmp_path / "data.noun").write_text(
        "  1 The licence\n"
        + synset(1, "car", *(("%p", offset) for offset in range(2, 7)), ("~", 8))
        + synset(2, "roof")
        + synset(3, "car_door", ("%p", 7), ("#p", 1))
        + synset(4, "Detroit", ("@i", 8))
        + "".join(synset(offset, lemma) for offset, lemma in enumerate(leaves, 5))
    )
    (arcs,) = subtrees(tmp_path, "part_of").values()
    wanted = {("car", part) for part in ("roof", "car door", "bumper", "horn")}
    assert set(arcs) == wanted | {("car door", "hinge")}


def test_a_damaged_database_is_refused_with_its_line(tmp_path):
    (tmp_path / "data.noun").write_text(synset(1, "car") + "00000002 06 n 01 roof 0 002 @\n")
    with pytest.raises(NSCError, match="line 2"):
        subtrees(tmp_path, "is_a")
    with pytest.raises(NSCError, match="wordnet-base"):
        subtrees(tmp_path / "absent", "is_a")


@pytest.mark.skipif(not WORDNET.is_dir(), reason="Debian's wordnet-base is not installed")
def test_tuning_and_testing_share_no_term():
    tuned, tested = (
        read_benchmark("wordnet", WORDNET, relation="part_of", limit=40, tuning=tuning, seed=seed)
        for seed, tuning in enumerate((True, False))
    )
    assert (len(tuned.trees), tuned.fold, tested.fold) == (40, "val", "test")
    assert set(tuned.terms).isdisjoint(tested.terms)
