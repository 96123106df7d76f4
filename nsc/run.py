"""Find the concept graph of a list of terms.

Examples:
    python -m nsc.run
    python -m nsc.run heuristic=median layer=8 aperture=1
    python -m nsc.run terms.file=terms.txt corpus.path=books/ gold.file=gold.tsv output_dir=out
    python -m nsc.run -m heuristic=mean,median,sign_ratio layer=4,8,12
"""

import gc
from typing import TYPE_CHECKING

from nsc.tracking.recorder import standing_by
from nsc.tracking.runs import kept_in

if TYPE_CHECKING:
    from omegaconf import DictConfig

_OBJECTS_A_COLLECTION = 200_000


def main(cfg: "DictConfig") -> None:
    # Imported here, so that the recorder starts first.
    from nsc.api import pipeline
    from nsc.cli.config import as_dict, terms_and_gold, to_options
    from nsc.cli.console import show
    from nsc.cli.launch import claimed, logged
    from nsc.storage.run_folder import FILES, write

    names = [*FILES, *(["parents.tsv"] if cfg.constraints.taxonomy else [])]
    names += ["proposals.tsv"] if cfg.propose else []
    with claimed(cfg, "run", names) as output, logged(cfg, "run") as run:
        options = to_options(cfg)
        terms, gold = terms_and_gold(cfg, options)
        result = pipeline.run(terms, gold, options)
        result.config = as_dict(cfg) | {"objective": result.config["objective"]}
        write(result, output.staging)
        files = output.commit()
        show(result, output.path)
        with kept_in(output.path):
            run.log_result(result)
            run.log_files(files)


if __name__ == "__main__":
    # Most objects are the libraries' own and last to the end, so collecting finds little.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    with standing_by():
        from nsc.cli.launch import launch

        launch("config", main)
    gc.freeze()
