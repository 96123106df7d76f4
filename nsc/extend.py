"""Place new terms in an existing taxonomy, or measure how well that works on it.

Examples:
    python -m nsc.extend taxonomy=UAT.rdf terms.file=new.txt output_dir=out
    python -m nsc.extend taxonomy=products.txt terms.file=new.xlsx corpus.path=reports/
    python -m nsc.extend taxonomy=UAT.rdf holdout=200
"""

import hydra
from omegaconf import DictConfig

from nsc.cli.extending import extend
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.schema import CONF_DIR


@hydra.main(config_path=str(CONF_DIR), config_name="extend", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    extend(cfg)


if __name__ == "__main__":
    launch(main)
