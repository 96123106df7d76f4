from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from nsc.__main__ import VERBS
from nsc.cli.as_typed import is_text, typed_override, typed_yaml
from nsc.cli.overrides import _parse
from nsc.tracking.entries import flatten
from tests.cli.tasks import configs

WORDS = ["3.10", "1_1_1", "null", "1e3", "007", "true", "no", "NaN", "+5", "1:30", "0x1F", "12"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_command_line_keeps_names_and_still_reads_numbers():
    words = f"terms.list=[{', '.join(WORDS)}]"
    (cfg,) = configs(words, "output_dir=2026_01", "id_prefix=1.10", "aperture=1e1", "sheet=2024")
    assert cfg.terms.list == WORDS
    assert (cfg.output_dir, cfg.id_prefix, cfg.sheet) == ("2026_01", "1.10", "2024")
    assert cfg.aperture == 10
    assert [c.id_prefix for c in configs("-m", "id_prefix=1.10,null,1.1")] == ["1.10", None, "1.1"]


@pytest.mark.parametrize(
    ("override", "value"),
    [
        ("terms.list=null", None),
        ("terms.list=[{label:3.10,id:null}]", [{"label": "3.10", "id": None}]),
        ("terms={list:[1.10, 2.10],count:1_0}", {"list": ["1.10", "2.10"], "count": 10}),
        ("gold.list=[[1.0,1.10],'a,1.10']", [[1.0, "1.10"], "a,1.10"]),
        ("terms.list=[a:1.10,b\\,1.10,1.10 c]", ["a:1.10", "b,1.10", "1.10 c"]),
        ("search.aperture=[0.10,1e3]", [0.1, 1000]),
    ],
)
def test_only_words_of_text_are_quoted(override, value):
    assert _parse(typed_override(override)).value() == value


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.from_regex(r"[01][01._e+x-]{0,4}|NULL|True|on|inf", fullmatch=True), max_size=3))
def test_any_word_comes_back_from_both_grammars(words):
    listed = f"[{', '.join(words)}]"
    assert list(map(str, _parse(typed_override(f"terms.list={listed}")).value())) == words
    assert list(map(str, OmegaConf.create(typed_yaml(f"runs: {listed}")).runs)) == words


def test_a_config_file_keeps_names():
    lines = [f"terms: {{list: [{', '.join(WORDS)}], file: null}}", "language: no", "aperture: 1e1"]
    Path("mine.yaml").write_text("\n".join([*lines, "id_prefix: &same 1.10", "sheet: *same"]))
    (cfg,) = configs("--config", "mine.yaml")
    assert (cfg.terms.list, cfg.terms.file, cfg.aperture) == (WORDS, None, 10)
    assert (cfg.language, cfg.id_prefix, cfg.sheet) == ("no", "1.10", "1.10")


def test_an_option_file_is_refused_with_the_quoting(capsys):
    option = Path("mine/terms/releases.yaml")
    option.parent.mkdir(parents=True)
    option.write_text("name: releases\nlist: [3.9, 3.10]")
    with pytest.raises(SystemExit):
        configs("--config-dir", "mine", "terms=releases")
    assert "releases.yaml, line 2" in capsys.readouterr().err
    option.write_text("name: releases\nlist: [3.9, '3.10']")
    assert configs("--config-dir", "mine", "terms=releases")[0].terms.list == ["3.9", "3.10"]


def test_every_key_without_a_default_is_known_as_text_or_not(config):
    others = {
        "port",
        "k",
        "lists",
        "holdout",
        "n_jobs",
        "senses",
        "gold.complete",
        "benchmark.limit",
    }
    others |= {"model.quantize", "model.dtype", "model.device_map"}
    others |= {"solver.steps", "heuristic._target_", "search.correlation", "search.relatedness"}
    for verb in VERBS:
        values = flatten(OmegaConf.to_container(config("config" if verb == "run" else verb)))
        assert {k for k, v in values.items() if v in (None, []) and not is_text(k)} <= others
