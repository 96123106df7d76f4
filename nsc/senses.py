"""Split a word's contexts into its senses, and list the most typical contexts of each.

Examples:
    python -m nsc.senses term=plant corpus.path=books/
    python -m nsc.senses term=plant corpus.path=books/ k=3 output_dir=out
    python -m nsc.senses 'term="hot dog"' corpus.path=books/ layer=8
"""

from dataclasses import replace
from pathlib import Path

import hydra
from omegaconf import DictConfig
from rich.console import Console
from rich.text import Text

from nsc.api.find_senses import find_senses
from nsc.cli.config import to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded, save_config
from nsc.cli.schema import CONF_DIR
from nsc.clouds.senses import WordSenses
from nsc.errors import NSCError
from nsc.storage.sense_files import save_senses


@hydra.main(config_path=str(CONF_DIR), config_name="senses", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    with recorded(cfg, "senses", ["senses.tsv", "senses.html", "config.yaml"]) as (output, run):
        term = "" if cfg.term is None else str(cfg.term).strip()
        if not term or not cfg.corpus.path:
            raise NSCError("Give a word and a corpus, as in term=plant corpus.path=books/.")
        options = to_options(cfg)
        options = replace(options, contexts=replace(options.contexts, name="corpus"))
        senses = find_senses(term, cfg.k, options)
        save_senses(senses, output.staging)
        save_config(cfg, output.staging)
        run.log_tags(senses.provenance)
        run.log_metrics(
            {
                "senses": len(senses.members),
                "contexts": len(senses.cloud.states),
                "occurrences": senses.occurrences,
            }
        )
    _show(senses, output.path)


def _show(senses: WordSenses, folder: Path) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    described = zip(senses.labels, senses.members, senses.telling_words(), strict=True)
    for label, rows, words in described:
        size = f"  {len(rows)} of {len(senses.cloud.states)} contexts"
        near = f", often with {', '.join(words)}" if words else ""
        console.print(Text.assemble("\n", (label, "bold"), size, near))
        for before, word, after in map(senses.context, rows[:3]):
            console.print(Text.assemble("  ", before, (word, "bold"), after))
    if senses.note:
        console.print(f"\n{senses.note}")
    console.print(f"\nFiles: {folder}\nPage:  {folder / 'senses.html'}")


if __name__ == "__main__":
    launch(main)
