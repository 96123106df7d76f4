"""Train the shipped ranker of lists, record it in MLflow, and write it into the package.

The model reads some 33,000 terms first, which takes most of a CPU hour, once.

Examples:
    python -m experiments.ranker_weights +data=../shared/data
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import hydra
from omegaconf import DictConfig

from experiments.ranker_data import Source, sources
from nsc import Heuristic, Model
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded
from nsc.cli.schema import CONF_DIR
from nsc.options.run import Options
from nsc.scoring.ranker.weights import SHIPPED
from nsc.training.examples import featured
from nsc.training.fitting import Sources, fit_ranker

OPTIONS = Options(model=Model(quantize="int8"), heuristic=Heuristic("learned"))
LISTS, RATE = 32_000, 4e-3
# With a smaller share, that a list has readings would tell the network that it is WordNet's.
_READ_SHARE = 0.45


def with_features(found: Sequence[Source], options: Options) -> Sources:
    parts = []
    for one in found:
        read = one.share * (_READ_SHARE if one.read and one.unread else bool(one.read))
        parts.append((read, [*featured(one.read, options, read=True)]))
        parts.append((one.share - read, [*featured(one.unread, options, read=False)]))
    return [(share, branches) for share, branches in parts if branches]


@hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    options = replace(OPTIONS, seed=cfg.seed)
    with recorded(cfg, "fit") as (output, run):
        training, validation = (with_features(part, options) for part in sources(Path(cfg.data)))
        lists = cfg.get("lists", LISTS)
        weights = fit_ranker(
            training, validation, options, lists=lists, rate=RATE, log=run.log_metrics
        )
        weights.save(output.staging / "learned.safetensors")
        weights.save(SHIPPED)


if __name__ == "__main__":
    launch(main)
