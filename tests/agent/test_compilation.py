import os
import subprocess
import sys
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
