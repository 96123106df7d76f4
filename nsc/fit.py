"""Fit heuristic=learned to your own relations, or for another sentence encoder or language.

Examples:
    python -m nsc.fit train=relations.tsv output_dir=mine
    python -m nsc.fit train=thesaurus.rdf
    python -m nsc.fit train=bansal/train.tsv model.quantize=int8 lists=5000
"""

import hydra
from omegaconf import DictConfig

from nsc.cli.config import to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded, save_config
from nsc.cli.schema import CONF_DIR
from nsc.errors import NSCError, require_integer
from nsc.training.files import read_branches

_WEIGHTS = "learned.safetensors"


@hydra.main(config_path=str(CONF_DIR), config_name="fit", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    with recorded(cfg, "fit", [_WEIGHTS, "config.yaml"]) as (output, run):
        if cfg.train is None:
            raise NSCError("Give the relations to fit to, as in train=relations.tsv.")
        options = to_options(cfg, layer=-1)
        definitions = None if cfg.definitions is None else str(cfg.definitions)
        if cfg.lists is not None:
            require_integer("lists", cfg.lists, least=8)
        branches = read_branches(str(cfg.train), definitions, options)

        # Imported here, so that --help and bad input do not wait for torch.
        from nsc.training.fitting import fit_to_branches

        weights = fit_to_branches(branches, options, lists=cfg.lists, log=run.log_metrics)
        weights.save(output.staging / _WEIGHTS)
        save_config(cfg, output.staging)
        terms = {concept for branch in branches for concept in branch.concepts}
        run.log_tags({"heuristic": "learned", "sentence_model": weights.encoder})
        run.log_metrics({"trees": len(branches), "terms": len(terms)})
    print(f"Fitted to the relations of {len(terms):,} terms. Use it with:")
    print(f"  heuristic=learned \"heuristic.weights='{output.path / _WEIGHTS}'\"")


if __name__ == "__main__":
    launch(main)
