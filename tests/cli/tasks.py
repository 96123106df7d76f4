"""Launching a plain function with the config of nsc.run."""

import hydra

from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.schema import CONF_DIR


def launch_task(task, argv):
    @hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
    @job
    def main(cfg):
        task(cfg)

    launch(main, argv)


def configs(*argv):
    seen = []
    launch_task(seen.append, argv)
    return seen
