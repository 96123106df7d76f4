"""See what a model's layers encode: cluster every word of a text, and browse the clusters.

Examples:
    python -m nsc.explore
    python -m nsc.explore corpus.path=book.txt
    python -m nsc.explore corpus.path=book.txt layer=[3,6,9] k=30 port=8000
    python -m nsc.explore corpus.path=book.txt layer=9 serve=false output_dir=out
    python -m nsc.explore index.path=out
"""

from contextlib import nullcontext, suppress
from pathlib import Path

import hydra
from omegaconf import DictConfig

from nsc.cli.config import as_dict, to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded, save_config
from nsc.cli.schema import CONF_DIR
from nsc.errors import NSCError, require_flag
from nsc.pages.explorer.build import SAMPLE_TEXT, Indexing, build_index, index_metrics, save_index
from nsc.pages.explorer.index import Index, read_index
from nsc.pages.explorer.routes import explorer_app
from nsc.pages.server import address, listen, quiet_server
from nsc.text.corpus import fingerprint


@hydra.main(config_path=str(CONF_DIR), config_name="explore", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    require_flag("serve", cfg.serve)
    if cfg.index.path is not None and (cfg.corpus.path is not None or not cfg.serve):
        raise NSCError("index.path opens a finished index; give it without corpus.path or serve.")
    # The port is taken first, so that a busy one is reported before the long work.
    with listen(cfg.port) if cfg.serve else nullcontext() as listener:
        saved = cfg.index.path
        index = _build(cfg) if saved is None else read_index(Path(str(saved)).expanduser())
        if listener:
            server = quiet_server(explorer_app(index))
            with suppress(KeyboardInterrupt):
                print(f"The explorer is at {address(listener)} (Ctrl-C stops it).", flush=True)
                server.run([listener])


def _build(cfg: DictConfig) -> Index:
    with recorded(cfg, "explore", ["index.npz", "clusters.tsv", "config.yaml"]) as (output, run):
        sample = {} if cfg.corpus.path else {"corpus": SAMPLE_TEXT}
        options = to_options(cfg, contexts="corpus", layer="auto", **sample)
        indexing = Indexing(layer=as_dict(cfg)["layer"], k=cfg.k, restarts=cfg.restarts)
        index, seconds = build_index(options, indexing)
        save_index(index, output.staging)
        save_config(cfg, output.staging)
        assert options.corpus
        run.log_tags(
            {
                "model": index.model,
                "model_revision": index.revision,
                "corpus_fingerprint": fingerprint(options.corpus),
            }
        )
        run.log_metrics(index_metrics(index) | {f"seconds/{s}": t for s, t in seconds.items()})
    print(
        f"{index.title}: {len(index.text):,} words and marks, clustered at layer "
        f"{', '.join(map(str, index.layers))} of {index.model}.\nThe index is in {output.path}"
    )
    return index


if __name__ == "__main__":
    launch(main)
