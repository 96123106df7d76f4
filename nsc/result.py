"""What `nsc.discover` returns, and the folder that it is saved as."""

from pathlib import Path

from nsc.files import write_text
from nsc.findings import Findings
from nsc.saving import storage


class Result(Findings):
    """A concept graph with its scores, conceptors, contexts and metrics."""

    def save(self, folder: str | Path) -> None:
        """Write the files of a run, which `nsc.load` reads back."""
        from nsc.report.page import render_report

        folder = Path(folder).expanduser()
        storage.write(self, folder)
        write_text(folder / "report.html", render_report(self))

    def __repr__(self) -> str:
        return f"<nsc.Result: {len(self.terms)} terms, {self.graph.number_of_edges()} arcs>"


def load(folder: str | Path) -> Result:
    """Open a saved result, or the output folder of a run."""
    return Result(**storage.read(Path(folder).expanduser()))
