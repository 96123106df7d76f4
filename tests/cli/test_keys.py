import pytest
from openpyxl import Workbook

import nsc
from nsc import evaluate, sweep
from nsc.cli.config import terms_and_gold, to_options
from nsc.cli.launch import launch
from nsc.options.run import Options


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_sheet_chooses_the_terms_of_a_workbook(config):
    book = Workbook()
    book.remove(book.active)
    for title, terms in {"2024": ["owl", "bird"], "1.10": ["saw", "tool"]}.items():
        sheet = book.create_sheet(title)
        for term in ["term", *terms]:
            sheet.append([term])
    book.save("terms.xlsx")

    def read(sheet):
        cfg = config("config", "terms.file=terms.xlsx", f"sheet={sheet}")
        return list(terms_and_gold(cfg, to_options(cfg))[0])

    assert (read("2024"), read("1.10")) == (["owl", "bird"], ["saw", "tool"])
    with pytest.raises(nsc.NSCError, match="choose one of"):
        read("1.1")


@pytest.mark.parametrize("module", [evaluate, sweep])
def test_a_command_that_measures_refuses_to_propose(module, capsys):
    with pytest.raises(SystemExit):
        launch(module.main, ["propose=true"])
    assert "only nsc.run takes it" in capsys.readouterr().err


@pytest.mark.parametrize("spelling", ["English", "EN", "eng"])
def test_english_has_one_name_in_commands_and_in_the_library(config, spelling):
    assert to_options(config("config", f"language={spelling}")).language == "en"
    assert Options(language=spelling) == Options(language="en") != Options(language="DE")
