"""What only a real process shows: file descriptors, signals and imports."""

import json
import signal
import subprocess
import sys

import pytest

import tutelage

COMMAND = [sys.executable, "-m", "tutelage"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_json_stays_one_object_though_the_environment_prints(stop):
    line = "train coin.py:Coin --env-arg noisy=true --steps 1e9 --out run --json"
    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, *line.split()], stdout=pipe, stderr=pipe, text=True) as child:
        try:
            noise = (text for text in child.stderr if text.startswith("noise"))
            assert [next(noise), next(noise)] == ["noise from Python\n", "noise from C\n"]
            child.send_signal(stop)
            out, err = child.communicate(timeout=120)
        finally:
            child.kill()
    assert child.returncode == 130
    assert "Traceback" not in err
    assert json.loads(out)["steps"] == tutelage.load("run").steps >= 50


def test_help_loads_no_compiler_and_no_plotting():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "Usage" in result.stdout
    assert "tutelage.cli.training" in imported
    assert not imported & {"numba", "scipy", "matplotlib"}
