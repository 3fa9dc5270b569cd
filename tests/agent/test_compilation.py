import os
import subprocess
import sys
import time
from pathlib import Path

import tutelage

DRAW = """
import tutelage.agent.notices
from tutelage.draws import below, new_stream
print(below(new_stream(1), 1))
"""


def draw(cache, scratch):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(cache), "TMPDIR": str(scratch)}
    command = [sys.executable, "-c", DRAW]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_compilation_is_announced_once_and_only_when_it_happens(tmp_path):
    first, second = draw(tmp_path, tmp_path), draw(tmp_path, tmp_path)
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")
    assert first.stdout == second.stdout == "0\n"


def test_a_read_only_installation_with_no_cache_folder_works(tmp_path):
    (tmp_path / "file").touch()
    assert draw(tmp_path / "file" / "cache", tmp_path).stdout == "0\n"
    assert not list(Path(tutelage.__file__).parent.rglob("*.nbi"))
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_kernels_that_have_long_gone_unused_are_removed(tmp_path):
    draw(tmp_path, tmp_path)
    (used,) = (root := tmp_path / "tutelage").iterdir()
    old, recent, foreign = root / ("a" * 16), root / ("b" * 16), root / "notes"
    for folder, days in ((old, 31), (recent, 29), (foreign, 31), (used, 29)):
        (folder / "part").mkdir(parents=True)
        os.utime(folder, (time.time() - days * 86_400,) * 2)
    assert draw(tmp_path, tmp_path).stderr == ""
    assert set(root.iterdir()) == {used, recent, foreign}
    assert time.time() - used.stat().st_mtime < 86_400
