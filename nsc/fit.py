"""Fit heuristic=learned to your own relations, on any frozen text model.

Examples:
    python -m nsc.fit train=relations.tsv output_dir=mine
    python -m nsc.fit train=thesaurus.rdf
    python -m nsc.fit train=bansal/train.tsv model=roberta model.quantize=int8
"""

from omegaconf import DictConfig

from nsc.api.accounting import provenance_of
from nsc.cli.config import to_options
from nsc.cli.launch import launch, recorded, save_config
from nsc.clouds.gather import gather, with_extras
from nsc.clouds.sources import in_context, meanings, topics
from nsc.errors import NSCError
from nsc.fitting.courses import read_course

_WEIGHTS = "learned.safetensors"


def main(cfg: DictConfig) -> None:
    with recorded(cfg, "fit", [_WEIGHTS, "config.yaml"]) as (output, run):
        if cfg.train is None:
            raise NSCError("Give the relations to fit to, as in train=relations.tsv.")
        options = to_options(cfg, layer=-1)
        definitions = None if cfg.definitions is None else str(cfg.definitions)
        course, concepts = read_course(str(cfg.train), definitions, cfg.language, cfg.encoding)
        clouds = gather({str(row): concept for row, concept in enumerate(concepts)}, options)
        clouds = with_extras(clouds, (meanings.NAME, in_context.NAME, topics.NAME), options)

        # Imported here, so that --help and bad input do not wait for torch.
        from nsc.fitting.training import fit

        fitted, _ = fit(clouds, [course], options.seed)
        fitted.save(output.staging / _WEIGHTS)
        save_config(cfg, output.staging)
        arcs = sum(map(len, course.trees))
        run.log_tags(provenance_of(clouds, options) | {"heuristic": "learned"})
        run.log_metrics({"trees": len(course.trees), "terms": len(set(concepts)), "arcs": arcs})
    print(f"Fitted to {arcs:,} relations. Use it with:")
    print(f"  heuristic=learned \"heuristic.weights='{output.path / _WEIGHTS}'\"")


if __name__ == "__main__":
    launch("fit", main)
