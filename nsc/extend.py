"""Place new terms in an existing taxonomy, or measure how well that works on it.

Examples:
    python -m nsc.extend taxonomy=UAT.rdf terms.file=new.txt output_dir=out
    python -m nsc.extend taxonomy=products.txt terms.file=new.xlsx corpus.path=reports/
    python -m nsc.extend taxonomy=UAT.rdf holdout=200
"""

from omegaconf import DictConfig

from nsc.cli.extending import extend
from nsc.cli.launch import launch


def main(cfg: DictConfig) -> None:
    extend(cfg)


if __name__ == "__main__":
    launch("extend", main)
