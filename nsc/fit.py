"""Fit heuristic=learned to your own relations, on any frozen text model.

Examples:
    python -m nsc.fit train=relations.tsv output_dir=mine
    python -m nsc.fit train=bansal/train.tsv model=roberta model.quantize=int8
"""

from omegaconf import DictConfig

from nsc.api.accounting import provenance_of
from nsc.cli.config import to_options
from nsc.cli.launch import launch, recorded, save_config
from nsc.clouds.gather import gather
from nsc.errors import NSCError
from nsc.evaluation.tree_files import read_training_trees

_WEIGHTS = "learned.safetensors"


def main(cfg: DictConfig) -> None:
    with recorded(cfg, "fit", [_WEIGHTS, "config.yaml"]) as (output, run):
        if cfg.train is None:
            raise NSCError("Give the relations to fit to, as in train=relations.tsv.")
        trees = read_training_trees(str(cfg.train))
        options = to_options(cfg, layer=-1)
        terms = sorted({term for arcs in trees for arc in arcs for term in arc})
        clouds = gather(terms, options)

        # Imported here, so that --help and bad input do not wait for torch.
        from nsc.fitting.training import fit

        rows = {term: row for row, term in enumerate(terms)}
        numbered = [[(rows[parent], rows[child]) for parent, child in arcs] for arcs in trees]
        fit(clouds, numbered, options.seed).save(output.staging / _WEIGHTS)
        save_config(cfg, output.staging)
        arcs = sum(map(len, trees))
        run.log_tags(provenance_of(clouds, options) | {"heuristic": "learned"})
        run.log_metrics({"trees": len(trees), "terms": len(terms), "arcs": arcs})
    print(f"Fitted to {arcs:,} relations. Use it with:")
    print(f"  heuristic=learned \"heuristic.weights='{output.path / _WEIGHTS}'\"")


if __name__ == "__main__":
    launch("fit", main)
