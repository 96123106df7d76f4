"""`python -m nsc.explore` with the real default model, cache and MLflow store."""

import csv
import signal
import subprocess
import sys
import urllib.request

import numpy as np
import pytest

from nsc.clouds.cache import Cache
from nsc.clouds.extraction import Extraction, model_info
from nsc.models.engines.local import LocalEngine
from nsc.options.model import Model, Trainer
from nsc.options.run import Options
from nsc.pages.explorer.build import SAMPLE_TEXT, Indexing
from nsc.pages.explorer.states import TextStates
from nsc.pages.explorer.text import split_text
from nsc.pages.server import listen

MODEL = Model("google-bert/bert-base-cased", pooling="last")


@pytest.fixture
def passes(monkeypatch):
    """The sentences and layers of each pass of the model."""
    seen, encode = [], LocalEngine.encode

    def watched(self, groups, sink, **options):
        seen.append(([passage.text for group in groups for passage in group], options["layers"]))
        encode(self, groups, sink, **options)

    monkeypatch.setattr(LocalEngine, "encode", watched)
    return seen


def states_of(content, cache):
    extraction = Extraction(
        LocalEngine(MODEL, Trainer()), model_info(Options(model=MODEL)), Cache(cache)
    )
    return TextStates(split_text(content), extraction)


def test_a_words_state_is_its_last_subwords_in_the_whole_sentence(tmp_path):
    import torch
    from transformers import AutoModel, AutoTokenizer

    sentence = "Queequeg harpooned it."
    inputs = AutoTokenizer.from_pretrained(MODEL.name)(sentence, return_tensors="pt")
    with torch.no_grad():
        model = AutoModel.from_pretrained(MODEL.name, num_hidden_layers=3)
        plain = model(**inputs).last_hidden_state[0]
    lasts = [inputs.word_to_tokens(word).end - 1 for word in range(4)]
    assert lasts[0] > 1
    states = states_of(f"Call me. {sentence}", tmp_path).at(3)
    np.testing.assert_allclose(states[3:], plain[lasts], atol=1e-4)


def test_a_sentence_past_the_models_length_gets_a_state_for_every_word(tmp_path):
    states = states_of("Queequeg " * 200 + "slept", tmp_path).at(1)
    assert states.shape == (201, 768)
    assert np.abs(states[-1] - states[-2]).max() > 1


def test_the_built_in_text_gives_names_a_cluster(sample_index):
    text, labels = sample_index.text, sample_index.layers[9].labels
    clara, peter, boat = (
        set(labels[text.words == text.vocabulary[word]]) for word in ("clara", "peter", "boat")
    )
    assert clara & peter
    assert not boat & (clara | peter)


def test_the_run_is_logged_with_its_files(sample_index, workspace):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{workspace / 'mlflow.db'}")
    experiment = client.get_experiment_by_name("nsc").experiment_id
    run = client.search_runs(
        [experiment], order_by=["start_time ASC"], filter_string="params.k = '20'"
    )[0]
    assert run.info.status == "FINISHED"
    assert run.data.tags["model_revision"] == sample_index.revision
    assert run.data.metrics["layer_9/inertia"] == sample_index.layers[9].inertia
    files = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert files == {"index.npz", "clusters.tsv", "config.yaml"}
    with (workspace / "sample" / "clusters.tsv").open(encoding="utf-8") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["layer"] == "9"]
    assert [int(row["occurrences"]) for row in rows] == np.bincount(
        sample_index.layers[9].labels
    ).tolist()


def test_one_layer_or_another_k_never_runs_the_model_again(sample_index, run_explore, passes):
    alone = run_explore("alone", "layer=-4", "k=20")
    assert list(alone.layers) == [9]
    assert alone.layers[9].labels.tolist() == sample_index.layers[9].labels.tolist()
    assert alone.layers[9].arcs == sample_index.layers[9].arcs
    assert run_explore("coarse", "layer=9", "k=4").layers[9].k == 4
    assert not passes


def test_an_interrupted_pass_resumes_and_a_damaged_or_edited_chunk_is_redone(
    tmp_path, monkeypatch, passes
):
    monkeypatch.setattr("nsc.pages.explorer.states._TYPICAL_SENTENCES", 4)
    content = SAMPLE_TEXT.read_text(encoding="utf-8")[:1500]
    whole = states_of(content, tmp_path / "whole")
    whole.fill([1, 2])
    assert [layers for _, layers in passes] == [[1, 2]]

    write, written = Cache.write, []

    def dying(*arguments):
        if len(written) == 5:
            raise KeyboardInterrupt
        written.append(write(*arguments))

    with monkeypatch.context() as patch, pytest.raises((KeyboardInterrupt, SystemExit)):
        patch.setattr(Cache, "write", dying)
        states_of(content, tmp_path / "cut").fill([1, 2])
    resumed = states_of(content, tmp_path / "cut")
    resumed.fill([1, 2])
    assert 0 < len(passes[2][0]) < len(passes[0][0])
    next((tmp_path / "cut").rglob("*-2.safetensors")).write_bytes(b"cut short")
    np.testing.assert_allclose(resumed.at(2), whole.at(2), atol=1e-4)

    states_of("A new first line.\n\n" + content, tmp_path / "whole").fill([1, 2])
    assert 0 < len(passes[-1][0]) < len(passes[0][0]) / 2


def test_fewer_distinct_words_than_k_works_with_a_warning(run_explore, tmp_path, capsys):
    (tmp_path / "short.txt").write_text("Yes yes no.")
    index = run_explore("short", f"corpus.path={tmp_path / 'short.txt'}", "layer=1")
    assert index.layers[1].k == 3
    assert "too few distinct words for k=50" in capsys.readouterr().err


def test_bad_input_gets_one_line_before_the_model_runs(run_explore, tmp_path, capsys, passes):
    (tmp_path / "empty.txt").write_text(" \n")
    with listen(0) as taken:
        port = taken.getsockname()[1]
        for overrides, reason in [
            ([f"corpus.path={tmp_path / 'empty.txt'}"], "holds no words"),
            ([f"corpus.path={tmp_path / 'absent.txt'}"], "does not exist"),
            (["layer=[3,13]"], "13"),
            (["layer=[]"], "layer=[] is not valid"),
            (["k=101"], "at most 100"),
            (["serve=true", f"port={port}"], f"Port {port} is busy"),
            ([f"index.path={tmp_path}"], "opens a finished index"),
        ]:
            with pytest.raises(SystemExit) as stopped:
                run_explore("refused", *overrides)
            message = capsys.readouterr().err
            assert stopped.value.code
            assert reason in message
            assert len(message.splitlines()) == 1
    assert not passes


@pytest.mark.parametrize(
    ("layer", "layers"), [("auto", [3, 6, 9, 12]), ("all", [*range(13)]), ([9, -4, 0], [0, 9])]
)
def test_layers(layer, layers):
    assert Indexing(layer=layer).layers(model_info(Options(model=MODEL))) == layers


def test_it_prints_its_address_serves_and_stops_cleanly(sample_index, workspace):
    command = [sys.executable, "-m", "nsc.explore", f"index.path={workspace / 'sample'}", "port=0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert sample_index.title in direct.open(f"{url}api/index").read().decode()
        finally:
            server.send_signal(signal.SIGINT)
        assert server.communicate() == ("", "")
        assert server.returncode == 0
