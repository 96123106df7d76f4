"""Find the concept graph of a list of terms.

Examples:
    python -m nsc.run
    python -m nsc.run heuristic=median layer=8 aperture=1
    python -m nsc.run terms.file=terms.txt corpus.path=books/ gold.file=gold.tsv output_dir=out
    python -m nsc.run terms.file=terms.txt chat.url=http://127.0.0.1:11434/v1 chat.model=NAME
    python -m nsc.run -m heuristic=mean,median,sign_ratio layer=4,8,12
"""

import gc

import hydra
from omegaconf import DictConfig

from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import claimed, tracked
from nsc.cli.schema import CONF_DIR

_OBJECTS_A_COLLECTION = 200_000


@hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    # Imported here, so that --help and a mistyped key do not wait for them.
    from nsc.api import pipeline
    from nsc.cli.config import as_dict, terms_and_gold, to_chat, to_options
    from nsc.cli.console import show
    from nsc.storage.run_folder import FILES, write

    names = [*FILES, *(["parents.tsv"] if cfg.constraints.taxonomy else [])]
    names += ["proposals.tsv"] if cfg.propose else []
    with claimed(cfg, "run", names) as output, tracked(cfg, "run") as run:
        options = to_options(cfg, chat=to_chat(cfg))
        terms, gold = terms_and_gold(cfg, options)
        result = pipeline.run(terms, gold, options)
        result.config = as_dict(cfg) | {"objective": result.config["objective"]}
        show(result)
        write(result, output.staging)
        files = output.commit()
        print(f"Files:  {output.path}\nReport: {output.path / 'report.html'}", flush=True)
        run.log_result(result)
        run.log_files(files)


if __name__ == "__main__":
    # Most objects are the libraries' own and last to the end, so collecting finds little.
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    launch(main)
    gc.freeze()
