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

from omegaconf import DictConfig

from nsc.cli.arguments import parse_arguments
from nsc.cli.failures import plain_failures
from nsc.cli.launch import launch
from nsc.errors import NSCError, require_flag
from nsc.output_folder import hold
from nsc.pages.review.extensions import with_whole_taxonomy
from nsc.pages.review.routes import review_app
from nsc.pages.review.session import Review
from nsc.pages.server import address, listen, quiet_server
from nsc.result import Result
from nsc.storage.run_folder import read
from nsc.tracking.reviews import record_review


def main(cfg: DictConfig, arguments: Sequence[str] = ()) -> None:
    require_flag("follow", cfg.follow)
    named = [*arguments, *([] if cfg.folder is None else [str(cfg.folder)])]
    if len(named) != 1:
        raise NSCError("Give one folder to review, as in `python -m nsc.review out`.")
    folder = Path(named[0]).expanduser().absolute()
    with listen(cfg.port) as listener:
        result = Result(**read(folder, clouds=False))
        with hold(folder):
            review = Review(with_whole_taxonomy(result, folder), folder, follow=cfg.follow)
            for misfit in review.now.decided.misfits:
                print(f"Warning: {review.path.name}: {misfit}", file=sys.stderr)
            record = partial(record_review, cfg.tracking.uri, cfg.tracking.experiment)
            server = quiet_server(review_app(review, record))
            with suppress(KeyboardInterrupt):
                print(f"The review is at {address(listener)} (Ctrl-C stops it).", flush=True)
                server.run([listener])


def start(argv: Sequence[str]) -> None:
    """A multirun names its folders after their settings, so a folder's name may hold `=` too."""
    with plain_failures():
        plain = parse_arguments(argv).overrides
    folders = [text for text in plain if "=" not in text or Path(text).is_dir()]
    launch("review", lambda cfg: main(cfg, folders), [text for text in argv if text not in folders])


if __name__ == "__main__":
    start(sys.argv[1:])
