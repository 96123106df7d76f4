"""Browse and compare runs in the MLflow UI, served to this machine only.

nsc ui                                 the runs in ./mlruns
nsc ui port=5050 tracking.uri=old/mlruns
"""

import hydra
from omegaconf import DictConfig

from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.schema import CONF_DIR
from nsc.tracking.server import serve
from nsc.tracking.store import find_store, require_server


@hydra.main(config_path=str(CONF_DIR), config_name="ui", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    store = find_store(cfg.tracking.uri)
    if store.is_server:
        require_server(store)
        print(f"The tracking server has its own UI: open {store}")
        return
    try:
        with serve(store, cfg.port) as server:
            print(f"The runs of {store} are at {server.page(str(cfg.tracking.experiment))}")
            print("Press Ctrl-C to stop.", flush=True)
            server.wait()
    except KeyboardInterrupt:
        print("Stopped.")


if __name__ == "__main__":
    launch(main)
