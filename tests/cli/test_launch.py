import logging
import multiprocessing
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from nsc import cache, run
from nsc.__main__ import VERBS
from nsc.__main__ import main as nsc_command
from nsc.cli.config import to_options
from nsc.cli.overrides import _parse, _quoted
from nsc.cli.recording import output_dir
from nsc.cli.schema import CONF_DIR
from nsc.errors import NSCError
from tests.cli.tasks import configs, launch_task


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refusal(capsys, *argv, main=output_dir, status=1):
    with pytest.raises(SystemExit) as stopped:
        launch_task(main, argv)
    assert stopped.value.code == status
    (line,) = capsys.readouterr().err.splitlines()
    return line


def save(path, *argv):
    (cfg,) = configs(*argv)
    Path(path).parent.mkdir(exist_ok=True)
    OmegaConf.save(cfg, path)
    return cfg


def test_hydra_leaves_nothing_behind_and_stays_in_the_folder(tmp_path):
    places = []
    launch_task(lambda cfg: places.append(Path.cwd()), ["-m", "layer=1,2"])
    assert places == [tmp_path, tmp_path]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("argv", "advice"),
    [
        (["heuristic=medain"], "median"),
        (["-m", "heuristic=mean,medain"], "heuristic=medain is unknown"),
        (["apperture=2"], "did you mean aperture?"),
        (["pooling=last"], "did you mean model.pooling?"),
        (["model=org/bert"], "model.name=org/bert"),
        (["corpus=books"], "corpus.path=books"),
        (["contexts.min=few"], "contexts.min is not valid"),
        (["~nothing"], "The key nothing is unknown"),
        (["layer=4,8"], "add -m"),
        (["corpus.path=café"], "\"corpus.path='café'\""),
        (["corpus.path=my", "books"], "quote a value that holds a space"),
        (["--layer", "8"], "key=value"),
        (["hydra.run.dri=out"], "hydra.run.dri"),
        (["-m", "hydra/launcher=mine"], "hydra/launcher/mine"),
        (["-m", "hydra.job.name=a,b"], "give it one value"),
        (["-m", "layer=1,2", "hydra.sweep.subdir=same"], "two jobs one folder"),
        (["terms.list=" + "[" * 3000 + "]" * 3000], "nested too deeply"),
        (["-m", "aperture=interval(1,2)"], "nsc.sweep"),
        (["aperture=${nowhere}"], "nowhere"),
        (["--config", "missing.yaml"], "missing.yaml"),
    ],
)
def test_bad_arguments_get_one_line_with_the_fix(capsys, argv, advice):
    assert advice in refusal(capsys, *argv)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("aé ,'\"\\$=()[]#!~", min_size=1))
def test_the_advised_quoting_gives_the_value_back(value):
    (argument,) = shlex.split(_quoted(f"corpus.path={value}"))
    assert _parse(argument).value() == value


def test_an_experiment_is_added_and_taken_away_as_in_other_hydra_projects():
    assert configs("+experiment=thesis")[0].aperture == 20
    assert configs("experiment=null") == configs("~experiment") == configs()
    Path("mine.yaml").write_text("defaults: [experiment: thesis]")
    assert configs("--config", "mine.yaml")[0].aperture == 20
    assert configs("--config", "mine.yaml", "~experiment") == configs()


def test_each_run_gets_a_new_folder(tmp_path):
    first, second = (output_dir(cfg) for cfg in configs() + configs())
    assert first != second
    assert first.parent == second.parent == tmp_path / "outputs"


def test_each_job_gets_a_subfolder_of_the_given_one(tmp_path):
    jobs = configs("heuristic=mean,median", "-m", "layer=4,8", "seed=1", "output_dir=out")
    assert [str(output_dir(cfg).relative_to(tmp_path)) for cfg in jobs] == [
        "out/0-heuristic-mean-layer-4",
        "out/1-heuristic-mean-layer-8",
        "out/2-heuristic-median-layer-4",
        "out/3-heuristic-median-layer-8",
    ]
    assert [(cfg.heuristic.name, cfg.layer) for cfg in jobs][1:3] == [("mean", 8), ("median", 4)]


def test_hydras_own_keys_place_and_multiply_the_jobs(tmp_path):
    def folders(*argv):
        return [str(output_dir(cfg).relative_to(tmp_path)) for cfg in configs(*argv)]

    assert folders("hydra.run.dir=at/${layer}", "layer=3") == ["at/3"]
    assert folders("hydra.run.dir=at", "output_dir=${hydra:runtime.output_dir}") == ["at"]
    assert folders("hydra.run.dir=.", "output_dir=out") == ["out"]
    many = ["hydra.mode=MULTIRUN", "+hydra.sweeper.params.layer='1,2'", "hydra.sweep.dir=all"]
    assert folders(*many) == ["all/0-layer-1", "all/1-layer-2"]
    assert folders(*many, "hydra.sweep.subdir=n${hydra.job.num}") == ["all/n0", "all/n1"]
    assert [cfg.seed for cfg in configs(*many, "seed=${hydra:job.num}")] == [0, 1]


def test_hydra_sets_the_jobs_folder_and_environment_when_asked(tmp_path):
    seen = []
    argv = ["output_dir=out", "hydra.job.chdir=true", "+hydra.job.env_set.MINE=yes"]
    launch_task(lambda c: seen.extend([Path.cwd(), output_dir(c), os.getenv("MINE")]), argv)
    assert seen == [tmp_path / "out", tmp_path / "out", "yes"]


def test_a_command_is_a_hydra_program_without_the_launcher_too(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["cache", "cache_dir=mine"])
    cache.main()
    assert "mine" in capsys.readouterr().out


def test_a_file_in_the_place_of_the_folder_is_refused(capsys):
    Path("out").write_text("mine")
    assert "is a file" in refusal(capsys, "output_dir=out/here", main=run.main.__wrapped__)


def test_an_edit_during_a_multirun_does_not_reach_later_jobs():
    option = Path("mine/solver/brief.yaml")
    option.parent.mkdir(parents=True)
    option.write_text("{name: anneal, steps: 7, schedule: linear}")
    steps = []

    def edit(cfg):
        steps.append(cfg.solver.steps)
        option.write_text("{name: anneal, steps: 99, schedule: linear}")

    argv = ["-m", "--config-dir", "mine", "solver=brief", "seed=0,1"]
    launch_task(edit, argv)
    launch_task(edit, argv)
    assert steps == [7, 7, 99, 99]


def test_a_multirun_leaves_a_users_file_of_hydras_name():
    Path("out").mkdir()
    Path("out/multirun.yaml").write_text("mine")
    configs("-m", "seed=0,1", "output_dir=out")
    assert [(p.name, p.read_text()) for p in Path("out").iterdir()] == [("multirun.yaml", "mine")]


def test_a_job_under_joblib_can_start_workers_of_its_own():
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    folder = Path.cwd()

    def main(cfg):
        spawn = multiprocessing.get_context("spawn")
        worker = spawn.Process(target=os.mkdir, args=[folder / f"by{cfg.seed}"])
        worker.start()
        worker.join()

    launch_task(main, ["-m", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "seed=0,1"])
    assert sorted(path.name for path in folder.glob("by*")) == ["by0", "by1"]


def test_one_bad_job_does_not_stop_the_others(capsys):
    done = []

    def main(cfg):
        if cfg.layer == 99:
            raise NSCError("No such layer.")
        done.append(cfg.layer)

    with pytest.raises(SystemExit) as stopped:
        launch_task(main, ["-m", "layer=99,1"])
    assert (done, stopped.value.code) == ([1], 1)
    assert "1 of 2 jobs failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    "flags",
    [
        ["--config", "out/config.yaml"],
        ["--config", "out"],
        ["--config-dir", "out", "--config-name", "config"],
        ["--config-path", "out"],
    ],
)
def test_a_saved_config_runs_again_in_a_new_folder(flags):
    saved = save("out/config.yaml", "experiment=thesis", "layer=3", "output_dir=out")
    saved.output_dir = None
    assert configs(*flags) == [saved]


def test_overrides_on_a_saved_config_act_as_on_the_first_command():
    first = ["contexts.max=9", "solver.steps=5", "model.pooling=last", "aperture=3"]
    further = ["heuristic=median", "contexts=frames", "model=roberta", "objective=published"]
    save("out/config.yaml", *first)
    assert configs("--config", "out", *further, "seed=4") == configs(*first, *further, "seed=4")


def test_a_list_chosen_now_replaces_the_saved_file_of_terms():
    save("out/config.yaml", "terms.file=mine.txt")
    (cfg,) = configs("--config", "out", "terms=everyday")
    assert (cfg.terms.name, cfg.terms.file) == ("everyday", None)


def test_a_short_file_is_filled_with_the_defaults_and_checked(capsys):
    Path("short.yaml").write_text("objective: published\nsolver: {steps: 5}")
    assert configs("--config", "short.yaml") == configs("objective=published", "solver.steps=5")
    Path("short.yaml").write_text("solver: {stepz: 5}")
    assert "did you mean solver.steps?" in refusal(capsys, "--config", "short.yaml")


@pytest.mark.parametrize(
    "defaults",
    [
        "[config, override solver: tree, override /objective: published, shared, _self_]",
        "[solver: tree, objective: published, shared]",
    ],
)
@pytest.mark.parametrize("name", ["config", "mine"])
def test_a_config_of_the_users_has_a_defaults_list(defaults, name):
    Path("conf").mkdir()
    Path("conf/shared.yaml").write_text("seed: 5\nlayer: 2")
    Path(f"conf/{name}.yaml").write_text(f"defaults: {defaults}\nlayer: 3\noutput_dir: out")
    same = ["solver=tree", "objective=published", "seed=5", "layer=3", "output_dir=out"]
    assert configs("--config-dir", "conf", "--config-name", name) == configs(*same)
    assert configs("--config", f"conf/{name}.yaml", "solver=exact")[0].solver.name == "exact"


def test_a_copy_of_conf_runs_and_an_edit_that_would_be_hidden_is_refused(capsys):
    shutil.copytree(CONF_DIR, "conf")
    assert configs("--config-path", "conf", "experiment=thesis") == configs("experiment=thesis")
    Path("conf/model/bert.yaml").write_text("pooling: last")
    assert "bert.yaml is hidden" in refusal(capsys, "--config-path", "conf")


def test_a_tilde_gives_a_key_its_default_again():
    keys = ["layer=3", "corpus.path=books", "contexts.min=2", "solver=tree", "objective=published"]
    save("out/config.yaml", *keys, "objective.abstraction=9", "seed=7")
    removed = ["~layer", "~corpus", "~contexts.min", "~solver", "~objective.abstraction"]
    assert configs("--config", "out", *removed) == configs("objective=published", "seed=7")


def test_an_objectives_name_never_comes_with_anothers_weights(capsys):
    assert configs("objective.name=published") == configs("objective=published") != configs()
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/a.yaml").write_text("# @package _global_\nobjective: {name: published}")
    assert "override /objective" in refusal(capsys, "--config-dir", "mine", "experiment=a")


def test_an_old_spelling_is_read_from_a_saved_config_only(config):
    Path("old.yaml").write_text("senses: none")
    assert configs("--config", "old.yaml") == configs()
    with pytest.raises(NSCError, match="senses=none is unknown"):
        to_options(config("config", "senses=none"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_in_one_line(capsys, number):
    line = refusal(capsys, main=lambda cfg: signal.raise_signal(number), status=130)
    assert line.startswith("Interrupted")


def test_a_bug_keeps_its_trace():
    with pytest.raises(ZeroDivisionError):
        launch_task(lambda cfg: 1 / 0, [])


def test_warnings_reach_the_console(capsys):
    launch_task(lambda cfg: logging.getLogger("nsc.text").warning("Mind %s.", "this"), [])
    assert capsys.readouterr().err == "Warning: Mind this.\n"


def test_help_of_every_verb_is_light():
    script = (
        "import sys; from nsc.__main__ import VERBS, main\n"
        "for verb in VERBS: sys.argv[1:] = [verb, '--help']; main()\n"
        "assert not {'torch', 'transformers', 'mlflow', 'optuna'} & set(sys.modules)"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment)
    assert done.returncode == 0, done.stderr.decode()
    for verb in VERBS:
        assert f"usage: nsc {verb} " in done.stdout.decode()


def test_a_misspelt_verb_gets_the_near_one(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["nsc", "swep"])
    with pytest.raises(SystemExit, match=r"did you mean sweep\?"):
        nsc_command()
