"""`--envs`: copies of an environment, each in a process of its own."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import pytest

import tutelage
from tests.agent.envs import Masked, assert_same_run
from tutelage import Agent, TutelageError

TRACED = """
import os
from pathlib import Path
from coin import Coin


class Traced(Coin):
    def __init__(self, dies_at=None, licences=99):
        super().__init__()
        self.dies_at = dies_at
        Path(f"made-{os.getpid()}").touch()
        if len(list(Path().glob("made-*"))) > licences:
            raise RuntimeError("no licence is free")

    def step(self, action):
        if self.steps == 20:
            Path(f"stepped-{os.getpid()}").touch()
        if self.steps == self.dies_at:
            os._exit(9)
        return super().step(action)
"""


@pytest.fixture(autouse=True)
def no_process_is_left():
    Path("traced.py").write_text(TRACED)
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


def steppers():
    return {int(file.name.partition("-")[2]) for file in Path().glob("stepped-*")}


def test_a_users_file_trains_in_other_processes_and_resumes_so(cli):
    cli("train traced.py:Traced --envs 3 --advice right.advice --steps 300 --out run")
    assert len(steppers() - {os.getpid()}) == 3
    assert cli("resume run --env traced.py:Traced --steps 300 --json").json["steps"] == 600
    assert len(steppers() - {os.getpid()}) == 6
    assert cli("eval run --env traced.py:Traced --json").json["mean"] == 10
    assert "the 3 environments" in cli("resume run --env traced.py:Traced --envs 2", status=2).err


def test_processes_learn_as_one_process_would():
    def in_turn():
        return gymnasium.vector.SyncVectorEnv([Masked] * 2, autoreset_mode="Disabled")

    with Agent(Masked, envs=2) as pooled, Agent(in_turn) as plain:
        pooled.learn(200)
        plain.learn(200)
        assert_same_run(pooled, plain)


@pytest.mark.parametrize(
    "env", ["Pendulum-v1", "tutelage/Pengo-v0", "minigrid:MiniGrid-Empty-5x5-v0"]
)
def test_an_id_keeps_its_names_and_time_limit(env):
    with Agent(env, envs=2) as pooled, Agent(env) as single:
        pooled.learn(20)
        pooled.save("run")
        assert [name.name for name in pooled.book.names] == [n.name for n in single.book.names]
        assert pooled.world.time_limit == single.world.time_limit
    with tutelage.load("run", env) as loaded:
        assert loaded.learn(20).steps == 40


@pytest.mark.filterwarnings("ignore:.*ERROR")
@pytest.mark.parametrize(
    "env", ["coin.py:Coin --env-arg fails_at=30", "traced.py:Traced --env-arg dies_at=30"]
)
def test_the_run_is_saved_when_a_worker_fails(cli, env):
    assert "The run is saved" in cli(f"train {env} --envs 2 --out run", status=1).err
    assert 50 < tutelage.load("run").steps < 70


def test_refusals(cli):
    line = "train traced.py:Traced --env-arg licences=2 --envs 3"
    assert "leave out --envs" in cli(line, status=1).err
    assert "takes no argument" in cli("train coin.py:Coin --env-arg a=1 --envs 2", status=2).err
    with pytest.raises(TutelageError, match="already made"):
        Agent(Masked(), envs=2)
    with pytest.raises(TutelageError, match="vector environment already"):
        Agent(lambda: gymnasium.make_vec("CartPole-v1", 2), envs=2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_saves(number):
    line = "-m tutelage train traced.py:Traced --envs 2 --steps 1e9 --out run --json"
    with subprocess.Popen(
        [sys.executable, *line.split()], stdout=subprocess.PIPE, start_new_session=True
    ) as process:
        while len(steppers()) < 2 and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, number)
        assert json.load(process.stdout)["interrupted"]
    assert process.returncode == 130
