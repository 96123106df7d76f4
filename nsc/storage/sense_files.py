"""The files of `nsc.senses`."""

from pathlib import Path

from nsc.clouds.senses import WordSenses, project
from nsc.files import write_table, write_text
from nsc.pages.report.senses_page import render_senses


def save_senses(senses: WordSenses, folder: Path) -> None:
    plane = project(senses.cloud.states).round(4).tolist()
    cloud = senses.cloud
    write_table(
        folder / "senses.tsv",
        ("sense", "rank", "x", "y", "context"),
        (
            (name, rank, *plane[row], cloud.contexts[row])
            for name, rows in zip(senses.names, senses.members, strict=True)
            for rank, row in enumerate(rows, 1)
        ),
    )
    write_text(folder / "senses.html", render_senses(senses))
