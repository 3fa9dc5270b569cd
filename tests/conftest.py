"""Settings for every test, and the `cli` fixture."""

import json
import os
import shlex
from typing import NamedTuple

import pytest

# Tests run side by side and without a screen. These are read as the libraries load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """`cli("train CartPole-v1", status=0)` runs a command line in this process, in `tmp_path`."""
    from tutelage.cli import run

    monkeypatch.chdir(tmp_path)

    def invoke(line, status=0):
        capsys.readouterr()
        result = Result(run(shlex.split(line, comments=True)), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return invoke
