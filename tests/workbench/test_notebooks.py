from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"


@pytest.mark.parametrize(("name", "pictures"), [("algebra", 3), ("layers", 1)])
def test_the_notebook_runs_and_shows_its_pictures(name, pictures, tmp_path):
    book = nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)
    NotebookClient(book, timeout=None, startup_timeout=600).execute(cwd=tmp_path)
    outputs = [output for cell in book.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == pictures
