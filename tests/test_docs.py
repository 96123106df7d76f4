"""The manual's commands and examples work, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from nsc.__main__ import VERBS
from nsc.cli.launch import launch
from nsc.tracking.entries import flatten
from tests.chat.stand_in import knowing, serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^(?:python -m nsc\.|nsc )(\w+)(.*)", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def having(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def start(verb, arguments):
    module = import_module(f"nsc.{verb}")
    launch(module.main, arguments)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@having("python")
def test_python_examples_run(page):
    exec("\n".join(blocks(page, "python")), {})


@having("(?:sh|text)")
def test_every_command_composes(page, capsys):
    for verb, rest in COMMAND.findall("\n".join(blocks(page, "(?:sh|text)")).replace("\\\n", "")):
        assert verb in VERBS
        arguments = shlex.split(rest, comments=True)
        # These name files that an earlier command wrote; the tutorial's test runs their like.
        if verb not in ("compare", "review") and "--config" not in arguments:
            start(verb, ["--cfg", "job", *arguments])
            assert ":" in capsys.readouterr().out


def test_the_tutorial_runs_from_top_to_bottom():
    script = "".join(blocks(ROOT / "docs/tutorial.md", "sh"))
    with serving() as server:
        server.model = knowing({"owl": "bird", "bird": "animal"})
        for line in re.sub(r"chat\.url=\S+", f"chat.url={server.url}", script).splitlines():
            verb, rest = command.groups() if (command := COMMAND.match(line)) else (None, "")
            if verb in ("run", "sweep"):
                start(verb, shlex.split(rest))
            elif verb not in ("ui", "review"):
                subprocess.run(line.replace("python", sys.executable, 1), shell=True, check=True)
    assert "chat_trust" in Path("draft/result.json").read_text()
    assert "bird\towl" in Path("first/graph.tsv").read_text()
    assert "owl\t9\t9\tboth" in Path("second/coverage.tsv").read_text()
    assert "G1\tG2" in Path("draft/graph.tsv").read_text()
    assert Path("compared/compare.html").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/(\w+\.md)", PAGES[0].read_text()))
    assert linked == {page.name for page in PAGES[1:]}


def test_every_key_of_a_run_is_explained(config):
    from omegaconf import OmegaConf

    text = (ROOT / "docs/configuration.md").read_text()
    keys = flatten(OmegaConf.to_container(config("config")))
    assert [key for key in keys if f"`{key.removesuffix('.name')}`" not in text] == []


def test_the_published_overlap_with_the_fitted_pairs_is_the_true_one(shared_data):
    from nsc.evaluation.benchmark_files import read_benchmark

    def true(name, fold):
        pairs = read_benchmark("pairs", shared_data / f"hypernymy/{name}.tsv", fold=fold).pairs
        return {(pair.parent, pair.child) for pair in pairs if pair.grade > 0}

    fitted = true("wbless", "val") | true("bless", "val")
    text = " ".join((ROOT / "docs/accuracy.md").read_text().split())
    for name in ("WBLESS", "BiBLESS", "BLESS"):
        assert re.search(rf"\b{len(true(name.lower(), 'auto') & fitted)} of {name}'s", text)
