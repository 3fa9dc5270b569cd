import errno
import json
import os
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from tutelage.runs.episodes import EpisodeLog
from tutelage.runs.folder import RunError, RunFolder, Snapshot


def snapshot(episodes):
    log = EpisodeLog()
    for episode in range(1, episodes + 1):
        log.add(10 * episode, episode / 3, 10)
    arrays = {"weights": np.arange(6.0).reshape(2, 3).T, "count": np.array(episodes)}
    advice = [{"text": "# <b>é</b>, [red]\n"}]
    return Snapshot({"seed": 1}, {"episodes": episodes}, advice, arrays, log)


def save(folder, episodes):
    with folder.claimed():
        folder.write(snapshot(episodes))
    return folder


def files(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def test_what_is_written_is_read(tmp_path):
    save(save(RunFolder(tmp_path), 2), 3)
    read, written = RunFolder(tmp_path).read(), snapshot(3)
    assert (read.setup, read.progress) == (written.setup, written.progress)
    assert read.advice == written.advice == json.loads((tmp_path / "advice.json").read_text())
    np.testing.assert_equal(read.arrays, written.arrays)
    assert read.episodes.table().tolist() == [(10, 1 / 3, 10), (20, 2 / 3, 10), (30, 1.0, 10)]
    assert (tmp_path / "episodes.csv").read_text().startswith("step,return,length\n10,0.333")


def test_a_run_from_before_its_setup_gained_a_key_can_be_saved_again(tmp_path):
    save(RunFolder(tmp_path), 2)
    folder = RunFolder(tmp_path)
    folder.read()
    with folder.claimed():
        folder.write(replace(snapshot(3), setup={"seed": 1, "newer": "its default"}))
    assert RunFolder(tmp_path).read().episodes.count == 3


def test_equal_runs_are_equal_bytes(tmp_path):
    save(save(RunFolder(tmp_path / "a"), 1), 3)
    save(RunFolder(tmp_path / "b"), 3)
    assert files(tmp_path / "a") == files(tmp_path / "b")


def test_a_new_run_overwrites_nothing(tmp_path):
    save(RunFolder(tmp_path / "run"), 1)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("keep")
    for name, message in (("run", "already holds a run"), ("mine", "not an empty folder")):
        before = files(tmp_path / name)
        with pytest.raises(RunError, match=message):
            save(RunFolder(tmp_path / name), 2)
        assert files(tmp_path / name) == before
    for path in ("mine/notes.txt", "mine/notes.txt/run"):
        with pytest.raises(RunError, match=r"notes\.txt"):
            save(RunFolder(tmp_path / path), 2)


def test_a_run_that_another_has_moved_on_is_not_overwritten(tmp_path):
    first, second = save(RunFolder(tmp_path), 1), RunFolder(tmp_path)
    second.read()
    with first.claimed(), pytest.raises(RunError, match="Another process"):
        save(second, 5)
    save(first, 2)
    with pytest.raises(RunError, match="has changed"):
        save(second, 5)
    assert RunFolder(tmp_path).read().episodes.count == 2


@pytest.mark.parametrize(("failing_sync", "kept"), [(0, 2), (1, 2), (2, 5)])
def test_a_full_disk_at_any_point_of_a_save_leaves_a_run_that_opens(
    failing_sync, kept, tmp_path, monkeypatch
):
    folder, syncs = save(RunFolder(tmp_path), 2), iter(range(10))

    def sync(descriptor):
        if next(syncs) == failing_sync:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - 4)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(OSError, match="No space"):
        save(folder, 5)
    reopened = RunFolder(tmp_path)
    assert reopened.read().episodes.count == kept
    save(reopened, 7)
    assert RunFolder(tmp_path).read().episodes.table()["step"].tolist() == list(range(10, 80, 10))


@pytest.mark.parametrize("name", ["run.json", "checkpoint.safetensors", "episodes.csv"])
def test_damage_anywhere_is_refused(name, tmp_path):
    save(RunFolder(tmp_path), 2)
    file = tmp_path / name
    good = file.read_bytes()
    flips = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(len(good))]
    for damaged in [b"", b"[]", good[: len(good) // 2], *flips]:
        file.write_bytes(damaged)
        with pytest.raises(RunError):
            RunFolder(tmp_path).read()
    file.unlink()
    with pytest.raises(RunError):
        RunFolder(tmp_path).read()


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    with pytest.raises(RunError, match="Upgrade"):
        RunFolder(tmp_path).read()


def test_a_long_log_does_not_stay_in_memory():
    log = EpisodeLog()
    tracemalloc.start()
    for episode in range(60_000):
        log.add(10**12 + episode, 1 / 3, 10**6)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 100_000 < 2_000_000 < log.size
    assert len(log.table()) == 60_000
