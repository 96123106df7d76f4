"""Reproduce the thesis: both graphs, the score curve, the spectrum and both failure modes.

Its own set-up takes hours on a CPU, so two cheaper ones each keep half of it. `wide` keeps the
300 characters a side, on at most contexts.max contexts. `deep` keeps full-rank clouds, on six
words a side. With contexts.max=null, `wide` is the published set-up.

Example:
    python -m experiments.thesis 'corpus.path="data/*/*.txt.gz"'
"""

from dataclasses import replace

import hydra
from omegaconf import DictConfig

from experiments.study import arguments, save_figure, save_rows
from experiments.thesis import figures, measures
from experiments.thesis.cases import SetUp
from nsc.cli.config import to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded
from nsc.cli.schema import CONF_DIR

DEFAULTS = ("experiment=thesis", "contexts=corpus", "contexts.min=64", "contexts.max=100")


@hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    with recorded(cfg, "thesis") as (output, run):
        folder = output.staging
        wide = to_options(cfg)
        deep = replace(wide, contexts=replace(wide.contexts, max=1024, window=6, unit="words"))
        set_ups = [
            SetUp.gather(name, options) for name, options in (("deep", deep), ("wide", wide))
        ]
        quotas = [row for set_up in set_ups for row in measures.quotas(set_up)]
        directions = [row for set_up in set_ups for row in measures.directions(set_up)]
        graphs = [row for set_up in set_ups for row in measures.graphs(set_up)]
        save_rows(folder / "quotas.tsv", quotas)
        save_rows(folder / "directions.tsv", directions)
        save_rows(folder / "graphs.tsv", graphs)
        for set_up in set_ups:
            save_figure(folder / f"graphs-{set_up.name}.png", figures.graphs(set_up))
            save_figure(folder / f"failures-{set_up.name}.png", figures.failures(set_up))
            save_figure(folder / f"curves-{set_up.name}.png", figures.curve_and_spectrum(set_up))
        run.log_metrics(
            {f"{r['set-up']}/{r['list']}/{r['weights']}/edge_f1": r["edge F1"] for r in graphs}
        )
        print(f"Files: {output.path}")


if __name__ == "__main__":
    launch(main, arguments(*DEFAULTS))
