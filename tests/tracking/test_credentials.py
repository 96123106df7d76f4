import os
from pathlib import Path
from unittest.mock import patch

import pytest

import nsc
from nsc.cli.config import to_options
from nsc.cli.recording import output_dir, save_config
from nsc.options.credentials import KEPT, masked, masked_config, masked_message
from nsc.options.run import Options
from nsc.storage.run_config import to_config
from nsc.tracking.store import find_store
from tests.cli.tasks import launch_task

SECRET = "Xk7secret"


@pytest.fixture(autouse=True)
def no_known_secrets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ, {KEPT: ""}):
        yield


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        (f"http://ann:{SECRET}@host:5000/a", "http://ann:***@host:5000/a"),
        (
            f"postgresql+psycopg://a@b.org:p@/ {SECRET}@db/x",
            "postgresql+psycopg://a@b.org:***@db/x",
        ),
        (f"https://{SECRET}@host", "https://***@host"),
        (f"mysql://db/x?charset=utf8&pwd={SECRET}", "mysql://db/x?charset=utf8&pwd=***"),
        (f"ray://head:10001?a={SECRET}&b={SECRET}", "ray://head:10001?a=***&b=***"),
        (f"ann:{SECRET}@host:5000", "ann:***@host:5000"),
    ],
)
def test_every_kind_of_secret_is_masked(uri, shown):
    assert masked(uri) == masked(shown) == masked_config(uri) == shown
    assert masked_message(f"Cannot open '{uri}'.") == f"Cannot open '{shown}'."


@pytest.mark.parametrize(
    "text", ["postgresql://me@db:5432/x", "sqlite:///C:/a@b.db?mode=ro", "gpt2@main", "a?b=c"]
)
def test_other_text_is_left_alone(text):
    assert masked(text) == text


def test_a_concepts_uri_is_no_secret():
    config = {"terms": {"list": [{"id": "http://example.org/c?id=5"}]}}
    assert masked_config(config) == config


def test_a_secret_that_a_library_quotes_alone_is_masked():
    masked_config(f"postgresql://me:{SECRET}%21@db/x")
    assert masked_message(f"invalid port: '{SECRET}!'") == "invalid port: '***'"


@pytest.mark.parametrize("way", ["override", "dictionary", "file", "option", "variable"])
@pytest.mark.parametrize("many", [[], ["-m", "seed=0,1"]])
def test_no_file_or_message_holds_a_secret_however_it_is_given(way, many, capsys):
    uri = os.environ["MINE"] = f"http://ann:{SECRET}@127.0.0.1:1"
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/a.yaml").write_text(f"# @package _global_\ntracking:\n  uri: {uri}")
    argv = {
        "override": [f"tracking.uri={uri}"],
        "dictionary": [f"tracking={{uri:'{uri}'}}"],
        "file": ["--config", "mine/experiment/a.yaml"],
        "option": ["--config-dir", "mine", "experiment=a"],
        "variable": ["tracking.uri=${oc.env:MINE}"],
    }[way]
    argv += [*many, f"engine.address='ray://head?token={SECRET}'", "output_dir=out"]
    found = []

    def main(cfg):
        save_config(cfg, output_dir(cfg))
        found.append(find_store(cfg.tracking.uri).uri)

    launch_task(main, [*argv, "hydra.output_subdir=.hydra"])
    launch_task(main, [*argv, "--cfg", "all"])
    assert set(found) == {uri}
    files = {path: path.read_text() for path in Path("out").rglob("*.*") if path.is_file()}
    assert {"config.yaml", "overrides.yaml"} <= {path.name for path in files}
    assert [path for path, text in files.items() if SECRET in text] == []
    assert SECRET not in str(capsys.readouterr())


@pytest.mark.parametrize("value", [f"http://a:{SECRET}(é@h", f"http://a:b,{SECRET}@h"])
def test_a_refused_argument_is_not_repeated_with_its_secret(value, capsys):
    with pytest.raises(SystemExit):
        launch_task(print, [f"tracking.uri={value}"])
    assert "quote" in (line := capsys.readouterr().err) and SECRET not in line


def test_a_masked_uri_takes_its_secret_from_the_environment():
    with pytest.raises(nsc.NSCError, match="set MLFLOW_TRACKING_URI"):
        find_store("http://ann:***@host")
    os.environ["MLFLOW_TRACKING_URI"] = f"http://ann:{SECRET}@host"
    assert find_store("http://ann:***@host").uri == f"http://ann:{SECRET}@host"
    with pytest.raises(nsc.NSCError, match="lacks its secret"):
        find_store("http://ann:***@elsewhere")
    os.environ["MLFLOW_TRACKING_PASSWORD"] = SECRET
    assert find_store("http://bo:***@host").uri == "http://host"
    assert os.environ["MLFLOW_TRACKING_USERNAME"] == "bo"


def test_the_library_saves_no_secret_either(config):
    options = Options(engine=nsc.Engine("ray", address=f"ray://head?token={SECRET}"))
    address = to_config([], None, options)["engine"]["address"]
    assert address == "ray://head?token=***"
    assert (
        to_options(config("config", "engine=ray", f"engine.address='{address}'")).engine
        == options.engine
    )
