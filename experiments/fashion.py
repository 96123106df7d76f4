"""Does an image model's geometry recover the groups of Fashion-MNIST (Xiao et al. 2017, MIT)?

The ten classes come with the data; the three groups above them are model-labelled. The data is
where Debian's dataset-fashion-mnist puts it, unless +data= names another folder of the same files.

Example:
    python -m experiments.fashion +split=t10k
"""

import gzip
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra
import numpy as np
from omegaconf import DictConfig
from PIL import Image

from experiments.study import arguments, save_rows
from nsc.api import pipeline
from nsc.api.run_metrics import run_metrics
from nsc.cli.config import terms_and_gold, to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded
from nsc.cli.schema import CONF_DIR
from nsc.clouds.extraction import model_info
from nsc.clouds.gather import gather_layers
from nsc.errors import NSCError
from nsc.graph.solve import solve
from nsc.options.contexts import Corpus
from nsc.scoring.score import score
from nsc.scoring.spectral import SPECTRAL

# In the order of the data's labels.
FOLDERS = (
    "clothing/tops/t-shirt",
    "clothing/trousers",
    "clothing/tops/pullover",
    "clothing/dress",
    "clothing/tops/coat",
    "footwear/sandal",
    "clothing/tops/shirt",
    "footwear/sneaker",
    "bag",
    "footwear/ankle boot",
)
IMAGES_A_CLASS = 128


def write_folders(data: Path, split: str, target: Path, count: int = IMAGES_A_CLASS) -> None:
    def read(name: str, header: int) -> np.ndarray:
        file = data / f"{split}-{name}-ubyte.gz"
        if not file.is_file():
            raise NSCError(f"{file} is missing; install dataset-fashion-mnist, or give +data=.")
        return np.frombuffer(gzip.decompress(file.read_bytes()), np.uint8, offset=header)

    images, labels = read("images-idx3", 16).reshape(-1, 28, 28), read("labels-idx1", 8)
    for label, folder in enumerate(FOLDERS):
        (target / folder).mkdir(parents=True, exist_ok=True)
        for number in np.flatnonzero(labels == label)[:count]:
            Image.fromarray(images[number]).save(target / folder / f"{number}.png")


@hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    with recorded(cfg, "fashion") as (output, run):
        folder = output.staging
        data = Path(cfg.get("data", "/usr/share/datasets/fashion-mnist"))
        write_folders(data, cfg.get("split", "t10k"), folder / "images")
        options = replace(to_options(cfg), corpus=Corpus(folder / "images"), modality="image")
        terms, gold = terms_and_gold(cfg, options)
        assert gold
        depth = model_info(options).depth
        by_layer = gather_layers(terms, options, [round(depth * k / 3) for k in (1, 2, 3)])
        rows = []
        for layer, clouds in by_layer.items():
            for heuristic in ("auto", *SPECTRAL, "cosine", "random"):
                varied: dict[str, Any] = {"heuristic": heuristic, "layer": layer}
                chosen = replace(options, **varied)
                solution = solve(score(clouds, chosen), clouds.terms, chosen)
                metrics = run_metrics(solution, clouds.words, gold, chosen, clouds)
                run.log_metrics({f"{heuristic}/{layer}/{k}": v for k, v in metrics.items()})
                rows.append(varied | metrics)
        save_rows(folder / "fashion.tsv", rows)
        pipeline.run(terms, gold, options).save(folder)
        print(f"Files: {output.path}")


if __name__ == "__main__":
    launch(main, arguments())
