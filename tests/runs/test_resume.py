"""A run that stops and goes on is the run that never stopped."""

import shutil
import signal
import subprocess
import sys

import gymnasium
import pytest
from gymnasium.wrappers import TransformObservation

import tutelage
from tests.agent.envs import PERFECT, Alternate, Drift, Unseeded, assert_same_run, every_learner
from tutelage import Agent, Interrupted, MissingCodeError, TutelageError
from tutelage.agent import playing, session


@every_learner
@pytest.mark.parametrize("env", ["CartPole-v1", "tutelage/CartPole-v0"])
def test_stopping_and_resuming_equals_one_long_run(learner, env, tmp_path, caplog):
    def begin():
        agent = Agent(env, learner=learner, advice="IF previous(obs[3]) > 0 THEN 1 END")
        agent.advise("LET lean = obs[2] + obs[3]; IF lean < 0 THEN 0 END", at=900)
        return agent

    whole = begin()
    whole.learn(2000, target=501)
    begin().learn(703, target=501, out=tmp_path)
    for steps in (600, 697):
        tutelage.load(tmp_path).learn(steps, target=501, out=tmp_path)
    resumed = tutelage.load(tmp_path)
    assert_same_run(resumed, whole)
    assert (resumed.history, resumed.evaluations) == (whole.history, whole.evaluations)
    assert resumed.eval_steps == whole.eval_steps
    assert "fresh episode" not in caplog.text


def test_replaying_brings_back_a_controller_that_arrived_in_mid_episode(tmp_path):
    whole, parted = Agent(Drift), Agent(Drift)
    for agent in (whole, parted):
        agent.advise(Alternate(), at=303)
    whole.learn(900)
    parted.learn(310, out=tmp_path)
    resumed = tutelage.load(tmp_path, Drift, functions=[Alternate()])
    resumed.learn(590)
    assert_same_run(resumed, whole)


def test_an_episode_that_cannot_be_replayed_starts_afresh_and_says_so(tmp_path, caplog):
    Agent(Unseeded).learn(30, out=tmp_path)
    robot = Unseeded()
    resumed = tutelage.load(tmp_path, robot)
    resumed.learn(20)
    assert "fresh episode" in caplog.text
    assert resumed.episodes[["step", "length"]].tolist() == [(20, 20), (50, 20)]
    assert robot.steps == 20


def test_saving_and_training_from_python_keep_the_curve_up_to_date(tmp_path):
    agent, curve = Agent(Drift), tmp_path / "curve.png"
    agent.learn(40)
    agent.save(tmp_path)
    saved = curve.read_bytes()
    assert saved.startswith(b"\x89PNG")
    agent.learn(40, out=tmp_path)
    assert curve.read_bytes() != saved


def test_a_moved_or_copied_run_works_whatever_its_path(tmp_path):
    first = tmp_path / "données v1.2" / "run.1"
    Agent("CartPole-v1").learn(100, out=first)
    moved = first.rename(tmp_path / "é .bak")
    copied = shutil.copytree(moved, tmp_path / "copy")
    for path, steps in ((moved, 10), (copied, 20)):
        tutelage.load(path).learn(steps, out=path)
        assert tutelage.load(path).steps == 100 + steps


def test_a_loaded_run_changes_on_disk_only_when_asked(tmp_path):
    Agent("CartPole-v1", discount=0.9, env_args={"max_episode_steps": 5}).learn(50, out=tmp_path)
    agent = tutelage.load(tmp_path)
    agent.learn(50)
    assert (agent.settings.discount, set(agent.episodes["length"])) == (0.9, {5})
    assert tutelage.load(tmp_path).steps == 50


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_between_steps_and_loses_nothing(number, tmp_path):
    class Signalling(Drift):
        def step(self, action):
            if self.steps == 45:
                signal.raise_signal(number)
            return super().step(action)

    handler = signal.getsignal(number)
    with pytest.raises(Interrupted) as raised:
        Agent(Signalling).learn(10**9, out=tmp_path)
    assert signal.getsignal(number) is handler
    resumed, whole = tutelage.load(tmp_path, Drift), Agent(Drift)
    assert resumed.steps == raised.value.outcome.steps
    resumed.learn(100)
    whole.learn(resumed.steps)
    assert_same_run(resumed, whole)


def test_a_signal_cuts_a_check_short_and_the_resumed_run_repeats_it(tmp_path, monkeypatch):
    monkeypatch.setattr(playing, "PULSE", -1.0)
    made = []

    class Signalling(Drift):
        def __init__(self):
            super().__init__()
            made.append(self)

        def step(self, action):
            if self is not made[0] and self.steps == 30:
                signal.raise_signal(signal.SIGINT)
            return super().step(action)

    with pytest.raises(Interrupted) as raised:
        Agent(Signalling).learn(1000, target=0, eval_schedule="suite", out=tmp_path)
    assert (raised.value.outcome.eval_steps, raised.value.outcome.reached) == (31, False)
    outcome = tutelage.load(tmp_path, Drift).learn(1000, target=0, eval_schedule="suite")
    assert (outcome.steps, outcome.reached) == (500, True)


def test_checkpoints_are_written_while_training(tmp_path, monkeypatch):
    assert session.CHECKPOINT_PERIOD < 60
    monkeypatch.setattr(session, "CHECKPOINT_PERIOD", 0.0)
    saved = []

    def look(progress):
        saved.append((tutelage.load(tmp_path).steps, progress.steps))
        return False

    Agent("CartPole-v1").learn(out=tmp_path, callback=look)
    assert saved[0][0] == saved[0][1] > 0


def test_a_second_process_is_refused_and_a_killed_one_leaves_a_run_that_resumes(tmp_path):
    code = """if True:
        import sys, tutelage.agent.session
        tutelage.agent.session.CHECKPOINT_PERIOD = 0
        tutelage.Agent("CartPole-v1").learn(out=sys.argv[1], callback=lambda _: print(flush=True))
    """
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], stdout=subprocess.PIPE) as other:
        try:
            assert other.stdout.readline()
            with pytest.raises(TutelageError, match="Another process"):
                tutelage.load(tmp_path).learn(10, out=tmp_path)
        finally:
            other.kill()
    agent = tutelage.load(tmp_path)
    steps = agent.steps
    agent.learn(10, out=tmp_path)
    assert tutelage.load(tmp_path).steps == steps + 10 > 10


def test_an_environment_with_other_spaces_is_refused(tmp_path):
    Agent("CartPole-v1").save(tmp_path)
    with pytest.raises(TutelageError, match="another observation space"):
        tutelage.load(tmp_path, gymnasium.make("Acrobot-v1"))


def test_the_refusal_names_the_part_of_a_large_space_that_differs(tmp_path):
    def plant(zones):
        sizes = {f"sensor_{number}": 2 for number in range(8)} | {"zones": zones}
        space = gymnasium.spaces.Dict({k: gymnasium.spaces.Discrete(n) for k, n in sizes.items()})
        return TransformObservation(Drift(), lambda _: dict.fromkeys(sizes, 0), space)

    Agent(plant(3)).save(tmp_path)
    with pytest.raises(TutelageError, match=r'run: obs\["zones"\].*2\.0.*\n.*now: .*3\.0'):
        tutelage.load(tmp_path, plant(4))


@pytest.mark.parametrize("name", ["{file}:Mine", "mine_for_{case}:Mine-v0"])
def test_opening_a_run_runs_no_code_that_it_names(name, tmp_path, monkeypatch):
    case = "file" if "file" in name else "module"
    file, run = tmp_path / f"mine_for_{case}.py", tmp_path / "run"
    name = name.format(file=file, case=case)
    file.write_text(
        "import gymnasium\nfrom tests.agent.envs import Drift as Mine\n"
        + ("gymnasium.register('Mine-v0', Mine)" if case == "module" else "")
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(gymnasium.envs.registration, "registry", dict(gymnasium.registry))
    Agent(name, advice=PERFECT).save(run)
    sys.modules.pop(file.stem, None)
    file.write_text("raise SystemExit('this file was run')")

    agent = tutelage.load(run)
    assert agent.predict([0, 0.5])[0] == 1
    for use in (agent.evaluate, lambda: agent.learn(1)):
        with pytest.raises(MissingCodeError) as raised:
            use()
        assert raised.value.env == name
    agent.save(tmp_path / "again")
    assert tutelage.load(tmp_path / "again", Drift).learn(5).steps == 5


def test_a_run_asks_for_its_functions(tmp_path):
    def steer(observation):
        return 2

    Agent(Drift, advice=steer).save(tmp_path)
    with pytest.raises(MissingCodeError, match=r"env=\.\.\., functions=\[steer\]") as raised:
        tutelage.load(tmp_path)
    assert raised.value.functions == ("test_resume.py:steer",)
    agent = tutelage.load(tmp_path, functions=[steer])
    assert agent.predict([0, 0])[0] == 2
    assert not agent.advise(steer)


def test_lanes_of_a_compiled_world_train_as_python_steps_them_and_resume(tmp_path, caplog):
    def lanes():
        return gymnasium.make_vec("tutelage/CartPole-v0", 3, max_episode_steps=25)

    advice = "IF previous(obs[3]) > 0 THEN 1 END"
    whole, stepped, parted = (Agent(lanes, learner="ppo", advice=advice) for _ in range(3))
    whole.learn(1500)
    stepped.learn(1500, override=lambda percept, action: None)
    parted.learn(700, out=tmp_path)
    resumed = tutelage.load(tmp_path, lanes)
    resumed.learn(1500 - resumed.steps)
    assert whole.world.compiled
    assert whole.episodes["length"].max() == 25
    assert_same_run(stepped, whole)
    assert_same_run(resumed, whole)
    assert "fresh episode" not in caplog.text
    assert whole.evaluate(6).episodes == 6
