"""List what the cache holds, or prune it. Whatever is pruned is computed again when needed.

Examples:
    python -m nsc.cache
    python -m nsc.cache prune=states/gpt2
    python -m nsc.cache prune=all unused_days=30
"""

from datetime import datetime

import hydra
from omegaconf import DictConfig
from rich import box
from rich.console import Console
from rich.filesize import decimal
from rich.table import Table

from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.schema import CONF_DIR
from nsc.clouds.cache import Cache, disk_usage, prune


@hydra.main(config_path=str(CONF_DIR), config_name="cache", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    console = Console(highlight=False, markup=False)
    cache = Cache(cfg.cache_dir and str(cfg.cache_dir))
    if cfg.prune is not None:
        console.print(f"Freed {decimal(prune(cache, str(cfg.prune), cfg.unused_days))}.")
    parts = disk_usage(cache)
    table = Table("part", "entries", "size", "last used", box=box.SIMPLE_HEAD, pad_edge=False)
    for part, (entries, size, last_used) in parts.items():
        day = f"{datetime.fromtimestamp(last_used):%Y-%m-%d}"
        table.add_row(part, f"{entries:,}", decimal(size), day)
    if parts:
        console.print(table)
    total = sum(part.size for part in parts.values())
    console.print(f"{decimal(total)} in {cache.root}", soft_wrap=True)


if __name__ == "__main__":
    launch(main)
