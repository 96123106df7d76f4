"""Find the concept graph of a list of terms.

Examples:
    python -m nsc.run
    python -m nsc.run heuristic=median layer=8 aperture=1
    python -m nsc.run terms.file=terms.txt corpus.path=books/ gold.file=gold.tsv output_dir=out
    python -m nsc.run -m heuristic=mean,median,sign_ratio layer=4,8,12
"""

from omegaconf import DictConfig

from nsc.api import pipeline
from nsc.cli.config import as_dict, terms_and_gold, to_options
from nsc.cli.console import show
from nsc.cli.launch import launch, recorded
from nsc.storage.run_folder import FILES, write


def main(cfg: DictConfig) -> None:
    names = [*FILES, *(["parents.tsv"] if cfg.constraints.taxonomy else [])]
    names += ["proposals.tsv"] if cfg.propose else []
    with recorded(cfg, "run", names) as (output, run):
        options = to_options(cfg)
        terms, gold = terms_and_gold(cfg, options)
        result = pipeline.run(terms, gold, options)
        result.config = as_dict(cfg) | {"objective": result.config["objective"]}
        write(result, output.staging)
        run.log_result(result)
    show(result, output.path)


if __name__ == "__main__":
    launch("config", main)
