"""A real Ray cluster against the local engine."""

import csv
import logging
import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import nsc
from nsc import sweep
from nsc.cli.launch import launch
from nsc.clouds.embeddings import embed
from nsc.errors import NSCError
from nsc.models.engines.cluster import RayEngine
from nsc.models.engines.local import LocalEngine
from nsc.models.engines.pool import Pool
from nsc.models.states import Question
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model, Trainer
from nsc.options.run import Options
from nsc.pages.explorer.build import Indexing, build_index
from nsc.text.passage import Passage
from tests.models import tiny

TERMS = ["food", "fruit", "apple", "pear", "tool", "hammer", "saw", "orange juice"]
CONTEXTS = Contexts(min=4, max=12)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Six files that share some sentences, so that merging has repeats to drop."""
    folder, random = tmp_path_factory.mktemp("corpus"), np.random.default_rng(0)
    words = ["red", "old", "small", "good", "plain", "heavy"]
    for number in range(6):
        picks = [(*random.choice(words, 2), random.choice(TERMS)) for _ in range(60)]
        text = "\n\n".join("We found the {} and {} {} there.".format(*pick) for pick in picks)
        (folder / f"{number}.txt").write_text(text)
    return folder


@pytest.fixture
def engine(cluster, tiny_model):
    return RayEngine(Model(tiny_model), Trainer(), cluster.address)


def replace_node(cluster, node):
    cluster.remove_node(node, allow_graceful=False)
    cluster.add_node()


def test_a_call_whose_node_is_killed_is_repeated_elsewhere(ray, cluster, tmp_path):
    mark = tmp_path / "node"

    def stall_the_first_time(number):
        node = ray.get_runtime_context().get_node_id()
        if not mark.exists():
            mark.with_suffix(".new").write_text(node)
            mark.with_suffix(".new").rename(mark)
            time.sleep(120)
        return number + 1, node

    with Pool(cluster.address, stall_the_first_time) as pool:
        assert pool.size == 2
        wait = pool.submit(1)
        deadline = time.monotonic() + 120
        while not mark.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        (doomed,) = (node for node in cluster.worker_nodes if node.node_id == mark.read_text())
        replace_node(cluster, doomed)
        value, node = wait()
    assert value == 2 and node != mark.read_text()


def test_values_keep_their_order_and_both_nodes_work(ray, cluster):
    def slower_first(number):
        time.sleep(1 / (number + 1))
        return np.full(100_000, number), ray.get_runtime_context().get_node_id()

    with Pool(cluster.address, slower_first) as pool:
        arrays, nodes = zip(*pool.map(range(12)), strict=True)
    assert [array[0] for array in arrays] == list(range(12))
    assert all(array.flags.writeable for array in arrays)
    assert set(nodes) == {node.node_id for node in cluster.worker_nodes}


def test_a_workers_warnings_and_errors_reach_the_user(cluster, caplog):
    def complain(error):
        logging.getLogger("nsc.worker").warning("Take care.")
        if error:
            raise error

    with Pool(cluster.address, complain) as pool:
        list(pool.map([None, None]))
        assert caplog.messages.count("Take care.") == 1
        with pytest.raises(NSCError, match=r"^Bad input; mend it\.$"):
            pool.submit(NSCError("Bad input; mend it."))()
        with pytest.raises(NSCError, match=r"^A Ray task failed \(no module\); .*resume\.$"):
            pool.submit(ImportError("no module"))()


def test_a_node_with_another_release_is_refused(cluster, monkeypatch):
    monkeypatch.setattr("nsc.models.engines.pool.__version__", "99")
    with Pool(cluster.address, abs) as pool, pytest.raises(NSCError, match="this machine has 99"):
        pool.submit(1)()


def test_the_scan_samples_the_same_contexts(engine, corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    job = Corpus(corpus.name), TERMS, CONTEXTS
    local = LocalEngine(engine.model, engine.trainer)
    assert engine.sample(*job, 3) == local.sample(*job, 3) != local.sample(*job, 4)


def test_a_corpus_without_text_is_refused(engine, tmp_path):
    (tmp_path / "blank.txt").write_text("\n\n")
    with pytest.raises(NSCError, match="holds no text"):
        engine.sample(Corpus(tmp_path), TERMS, CONTEXTS, 0)


def test_the_graph_is_the_local_engines(cluster, corpus, tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_model.parent)
    options = {"model": Path(tiny_model.name), "corpus": corpus, "contexts": CONTEXTS}
    engine = nsc.Engine("ray", address=cluster.address)
    spread = nsc.discover(TERMS, engine=engine, cache_dir=tmp_path / "ray", **options)
    local = nsc.discover(TERMS, cache_dir=tmp_path / "local", **options)
    assert spread.contexts == local.contexts and spread.coverage == local.coverage
    np.testing.assert_allclose(spread.scores, local.scores, atol=1e-3)
    assert list(spread.graph.edges) == list(local.graph.edges) != []


def test_the_chain_rule_gives_the_local_answers(cluster, tmp_path, passage):
    model = Model(tiny.save(tmp_path, tiny.network("GPT2LMHeadModel"), tiny.tokenizer(False)))
    questions = [Question([passage(f"the {{{term}}} is a {{}}")], [(8, 9, 10)]) for term in TERMS]
    spread, local = {}, {}
    RayEngine(model, Trainer(), cluster.address).continuations(questions, spread.__setitem__)
    LocalEngine(model, Trainer()).continuations(questions, local.__setitem__)
    assert list(spread) == list(range(len(TERMS)))
    np.testing.assert_allclose(list(spread.values()), list(local.values()), atol=1e-4)


def test_sentences_get_the_local_embeddings(cluster, tmp_path):
    engine = nsc.Engine("ray", address=cluster.address)
    spread = embed(TERMS, Options(cache_dir=tmp_path / "ray", engine=engine))
    np.testing.assert_allclose(spread, embed(TERMS, Options(cache_dir=tmp_path)), atol=1e-5)


def test_placing_gives_the_local_parents(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("nsc.placing.descriptions._COMPARED_AT_ONCE", 3)
    monkeypatch.setattr("nsc.placing.tuning._ROUNDS", 2)
    kinds, makes = ["lamp", "bowl", "door", "ring"], ["oak", "steel", "glass", "clay", "gold"]
    arcs = [(kind, f"{make} {kind}") for kind in kinds for make in makes]
    known = nsc.Taxonomy([*kinds, *(child for _, child in arcs)], arcs)
    terms, engine = (
        ["lantern", "dish", "gate", "iron ring"],
        nsc.Engine("ray", address=cluster.address),
    )
    with mock.patch.object(Pool, "submit", autospec=True, side_effect=Pool.submit) as submit:
        spread = nsc.place(terms, known, engine=engine, cache_dir=tmp_path / "ray").ranking
    # The embeddings go as lists of texts. The rest is two rounds of training, and the placing.
    shards = [call.args[1] for call in submit.call_args_list if isinstance(call.args[1], list)]
    assert {"oak lamp", "lantern"} <= {text for shard in shards for text in shard}
    assert submit.call_count - len(shards) == 2 * 4 + 2
    local = nsc.place(terms, known, cache_dir=tmp_path / "local").ranking
    assert spread.parents[:, :5].tolist() == local.parents[:, :5].tolist()
    np.testing.assert_allclose(spread.probabilities, local.probabilities, atol=1e-3)


def test_the_explorer_gets_the_local_clusters(cluster, corpus, tiny_model, tmp_path):
    def layer(engine):
        how = {"model": Model(tiny_model), "engine": engine, "cache_dir": tmp_path / engine.name}
        options = Options(corpus=Corpus(corpus), contexts=Contexts("corpus"), **how)
        return build_index(options, Indexing(layer=2, k=4))[0].layers[2]

    with mock.patch.object(Pool, "submit", autospec=True, side_effect=Pool.submit) as submit:
        spread = layer(nsc.Engine("ray", address=cluster.address))
    assert submit.called and spread.labels.tolist() == layer(nsc.Engine()).labels.tolist()


def test_a_sweep_gives_the_local_trials(cluster, tiny_model, tmp_path, monkeypatch):
    def trials(folder, *engine):
        keys = [f"model.name={tiny_model}", "cache_dir=cache", "n_trials=6", "heuristic=mean"]
        keys += [f"tracking.uri=sqlite:///{tmp_path}/mlflow.db", f"output_dir={folder}"]
        launch(sweep.main, [*keys, *engine])
        with Path(folder, "trials.tsv").open() as file:
            return list(csv.DictReader(file, delimiter="\t"))

    stray = Path("cache").absolute()  # in the folder where the workers started
    before = stray.exists()
    monkeypatch.chdir(tmp_path)
    local = trials("local")
    with mock.patch.object(Pool, "submit", autospec=True, side_effect=Pool.submit) as submit:
        spread = trials("spread", "engine=ray", f"engine.address={cluster.address}", "n_jobs=1")
    assert spread == local and submit.call_count == len(local) == 6
    assert stray.exists() == before


def test_a_node_killed_during_extraction_loses_nothing(cluster, engine, monkeypatch):
    monkeypatch.setattr("nsc.models.engines.cluster._MOST_CHARACTERS", 1)
    groups = [[Passage(f"the {term} is here", ((4, 4 + len(term)),))] for term in TERMS * 2]
    groups.insert(3, [])
    options = {"layers": [2], "head": False, "description": "Encoding"}
    spread, local = [], []

    def kill_at_the_first_group(index, states):
        if index == 0:
            cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        spread.append((index, states.spans[2]))

    engine.encode(groups, kill_at_the_first_group, **options)
    LocalEngine(engine.model, engine.trainer).encode(
        groups, lambda _, states: local.append(states.spans[2]), **options
    )
    assert [index for index, _ in spread] == list(range(len(groups)))
    for (_, ours), theirs in zip(spread, local, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
