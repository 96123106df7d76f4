import json
import os
import signal
from pathlib import Path

import pytest

from nsc.errors import NSCError
from nsc.storage.output_folder import LISTING, claim, claim_for_jobs, hold, settle

OLD = {"a.tsv": "old", "b.tsv": "old", "c.tsv": "old"}
NEW = {"b.tsv": "new", "c.tsv": "new", "d.tsv": "new"}


def save(folder, files, command="run", **options):
    with claim(folder, command, files, **options) as output:
        for name, text in files.items():
            (output.staging / name).write_text(text)
        return output.commit()


def visible(folder):
    return {file.name: file.read_text() for file in folder.glob("[!.]*") if file.is_file()}


def test_a_result_replaces_the_earlier_one_and_nothing_else(tmp_path):
    save(tmp_path, OLD)
    (tmp_path / "decisions.tsv").write_text("mine")
    assert save(tmp_path, NEW) == [tmp_path / name for name in NEW]
    assert visible(tmp_path) == NEW | {"decisions.tsv": "mine"}
    assert [file.name for file in tmp_path.glob(".*")] == [LISTING]


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir, lambda path: path.symlink_to("nowhere")])
def test_what_is_in_the_way_is_refused_before_the_work(tmp_path, make):
    make(tmp_path / "b.tsv")
    with pytest.raises(NSCError, match=r"b\.tsv is not part of"), claim(tmp_path, "run", NEW):
        pytest.fail("the work began")
    assert [file.name for file in tmp_path.iterdir()] == ["b.tsv"]


def test_a_file_saved_during_the_work_is_not_replaced(tmp_path):
    with pytest.raises(NSCError, match="not part of"), claim(tmp_path, "run", NEW) as output:
        (output.staging / "b.tsv").write_text("new")
        (tmp_path / "b.tsv").write_text("mine")
    assert visible(tmp_path) == {"b.tsv": "mine"}


def test_an_edited_file_is_never_replaced(tmp_path):
    save(tmp_path, OLD)
    before = (tmp_path / "b.tsv").stat()
    (tmp_path / "b.tsv").write_text("own")
    os.utime(tmp_path / "b.tsv", ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(NSCError, match=r"b\.tsv has changed"), claim(tmp_path, "run", NEW):
        pytest.fail("the work began")
    assert visible(tmp_path) == OLD | {"b.tsv": "own"}
    (tmp_path / "b.tsv").write_text("old")
    save(tmp_path, NEW)
    assert visible(tmp_path) == NEW


def test_an_edited_file_is_never_removed_and_may_be_an_input(tmp_path, caplog):
    save(tmp_path, OLD)
    (tmp_path / "a.tsv").write_text("mine")
    for _ in range(2):
        save(tmp_path, NEW, inputs=[tmp_path / "a.tsv"])
    assert visible(tmp_path) == NEW | {"a.tsv": "mine"}
    assert caplog.text.count("a.tsv has changed") == 1


def test_an_edit_during_the_work_is_kept(tmp_path):
    save(tmp_path, OLD)
    with pytest.raises(NSCError, match="has changed"), claim(tmp_path, "run", NEW) as output:
        (output.staging / "b.tsv").write_text("new")
        (tmp_path / "b.tsv").write_text("mine")
    assert visible(tmp_path) == OLD | {"b.tsv": "mine"}


def test_files_with_no_checksum_are_moved_aside_once(tmp_path, caplog):
    save(tmp_path, OLD)
    listing = {"format_version": 1, "command": "run", "files": list(OLD), "lasting": []}
    (tmp_path / LISTING).write_text(json.dumps(listing))
    (tmp_path / "earlier-1").write_text("mine")
    for _ in range(2):
        save(tmp_path, NEW)
    assert visible(tmp_path) == NEW | {"earlier-1": "mine"}
    assert visible(tmp_path / "earlier-2") == OLD
    assert caplog.text.count("moved to") == 1 and "earlier-2" in caplog.text


@pytest.mark.parametrize("name", ["a.tsv", "b.tsv"])
def test_an_input_is_neither_removed_nor_replaced(tmp_path, name):
    save(tmp_path / "out", OLD)
    (tmp_path / "link").symlink_to(tmp_path / "out" / name)
    with pytest.raises(NSCError, match=f"{name} is an input"):
        save(tmp_path / "out", NEW, inputs=["~nobody-here", "x" * 5000, tmp_path / "link"])
    assert visible(tmp_path / "out") == OLD


def test_a_folder_serves_one_command_at_a_time_and_one_kind_of_result(tmp_path):
    with hold(tmp_path), pytest.raises(NSCError, match="Another NSC command"):
        save(tmp_path, OLD)
    save(tmp_path, OLD, "sweep")
    with pytest.raises(NSCError, match=r"results of nsc sweep"):
        save(tmp_path, {"e.tsv": ""})
    for name in OLD:
        (tmp_path / name).unlink()
    save(tmp_path, NEW)


def test_a_multirun_takes_only_a_folder_of_the_same_jobs(tmp_path):
    for job in ("0-layer-1", "1-layer-2"):
        save(tmp_path / job, OLD)
    with claim_for_jobs(tmp_path, ["0-layer-1", "1-layer-2", "2-layer-3"]):
        pass
    with pytest.raises(NSCError, match="1-layer-2"), claim_for_jobs(tmp_path, ["0-layer-1"]):
        pass
    with pytest.raises(NSCError, match="nsc run"), claim_for_jobs(tmp_path / "0-layer-1", []):
        pass
    with pytest.raises(NSCError, match="multirun"):
        save(tmp_path, NEW)
    save(tmp_path, {"compare.html": ""}, "compare")


def test_failed_work_leaves_no_folder(tmp_path):
    with pytest.raises(ZeroDivisionError), claim(tmp_path / "a" / "b", "run") as output:
        (output.staging / "a.tsv").write_text(str(1 / 0))
    assert not list(tmp_path.iterdir())


def test_a_lasting_file_outlives_failures_and_commits(tmp_path):
    with pytest.raises(KeyboardInterrupt), claim(tmp_path, "sweep") as output:
        output.lasting("study.db").write_text("trials")
        raise KeyboardInterrupt
    for _ in range(2):
        with claim(tmp_path, "sweep", ["study.db"]) as output:
            assert output.lasting("study.db").read_text() == "trials"
    assert visible(tmp_path) == {"study.db": "trials"}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 3}, "upgrade NSC"), ({"files": {"../mine.txt": None}}, "damaged")],
)
def test_a_list_that_cannot_be_trusted_is_refused(tmp_path, change, message):
    save(tmp_path, OLD)
    listing = tmp_path / LISTING
    listing.write_text(json.dumps(json.loads(listing.read_text()) | change))
    with pytest.raises(NSCError, match=message):
        save(tmp_path, NEW)


def killed_at(step, folder):
    """Whether a process that saves was killed before its `step`-th change to the folder."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] != 0
    changes = iter(range(1000))

    def fatal(change):
        def checked(*args, **kwargs):
            if next(changes) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return change(*args, **kwargs)

        return checked

    try:
        for name in ("rename", "replace", "unlink", "rmdir", "mkdir"):
            setattr(os, name, fatal(getattr(os, name)))
        save(folder, NEW)
    finally:
        os._exit(0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_kill_at_any_step_leaves_the_old_result_or_the_new(tmp_path):
    outcomes = []
    while True:
        folder = tmp_path / str(len(outcomes))
        save(folder, OLD)
        killed = killed_at(len(outcomes), folder)
        assert len(set(visible(folder).values())) <= 1
        settle(folder)
        outcomes.append(visible(folder))
        save(folder, OLD)
        assert {file.name for file in folder.iterdir()} == {*OLD, LISTING}
        if not killed:
            break
    turn = outcomes.index(NEW)
    assert turn > 2 and outcomes == [OLD] * turn + [NEW] * (len(outcomes) - turn)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_an_edit_after_a_kill_at_any_step_is_kept(tmp_path):
    for step in range(100):
        folder = tmp_path / str(step)
        save(folder, OLD)
        killed = killed_at(step, folder)
        (folder / "b.tsv").write_text("mine")
        settle(folder)
        assert "mine" in [file.read_text() for file in folder.rglob("b.tsv")]
        if not killed:
            break
