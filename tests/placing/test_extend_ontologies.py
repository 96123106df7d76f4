"""The command gives an ontology back with the new term and nothing else changed."""

import gzip
from difflib import ndiff

import pytest

import nsc
from nsc import extend
from nsc.cli.launch import launch


@pytest.mark.parametrize("suffix", [".rdf.gz", ".n3", ".obo.gz", ".graphml.gz"])
def test_an_ontology_gains_only_the_new_term_s_lines(goods, tmp_path, suffix):
    file, out = goods.write(tmp_path / f"goods{suffix}"), tmp_path / "out"
    launch(extend.main, [f"taxonomy={file}", "terms.list=[peach]", f"output_dir={out}"])
    written = nsc.read_taxonomy(out / f"taxonomy{suffix}")
    assert set(written.graph.edges) == {*goods.graph.edges, ("fruit", "peach")}
    unpack = gzip.decompress if suffix.endswith(".gz") else bytes
    before, after = (unpack(own.read_bytes()).decode() for own in (file, out / f"taxonomy{suffix}"))
    changes = [line[0] for line in ndiff(before.splitlines(), after.splitlines())]
    assert "-" not in changes and 2 <= changes.count("+") <= 12
