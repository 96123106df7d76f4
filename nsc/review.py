"""Correct a graph in the browser, and download the result in any taxonomy format.

Each decision is saved in the folder's decisions.tsv, so a review can be stopped and taken up again.

Examples:
    python -m nsc.review out
    python -m nsc.review out port=8000 follow=false
    python -m nsc.run terms.file=more_terms.txt constraints.decisions=out/decisions.tsv
"""

import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import hydra
from omegaconf import DictConfig

from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.overrides import key_of, spelt
from nsc.cli.schema import CONF_DIR
from nsc.errors import NSCError, require_flag
from nsc.files import literal
from nsc.pages.review.extensions import with_whole_taxonomy
from nsc.pages.review.routes import review_app
from nsc.pages.review.session import Review
from nsc.pages.server import address, listen, quiet_server
from nsc.result import ResultData
from nsc.storage.output_folder import hold
from nsc.storage.run_folder import read
from nsc.tracking.reviews import record_review


@hydra.main(config_path=str(CONF_DIR), config_name="review", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    require_flag("follow", cfg.follow)
    if cfg.folder is None:
        raise NSCError("Give the folder to review, as in `python -m nsc.review out`.")
    folder = Path(cfg.folder).expanduser().absolute()
    with listen(cfg.port) as listener:
        result = ResultData(**read(folder, clouds=False))
        with hold(folder):
            review = Review(with_whole_taxonomy(result, folder), folder, follow=cfg.follow)
            for misfit in review.now.decided.misfits:
                print(f"Warning: {review.path.name}: {misfit}", file=sys.stderr)
            record = partial(record_review, cfg.tracking.uri, cfg.tracking.experiment)
            server = quiet_server(review_app(review, record))
            with suppress(KeyboardInterrupt):
                print(f"The review is at {address(listener)} (Ctrl-C stops it).", flush=True)
                server.run([listener])


def start(argv: Sequence[str] | None = None) -> None:
    launch(main, argv, plain=_with_folder)


def _with_folder(arguments: list[str]) -> list[str]:
    """A multirun may name its folders after their settings, so a folder's name may hold `=`."""
    overrides = [
        f"folder={spelt(literal(text))}" if "=" not in text or Path(text).is_dir() else text
        for text in arguments
    ]
    if list(map(key_of, overrides)).count("folder") > 1:
        raise NSCError("Give one folder to review, as in `python -m nsc.review out`.")
    return overrides


if __name__ == "__main__":
    start()
