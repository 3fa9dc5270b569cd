import random

import gymnasium
import numpy as np
import pytest

import tutelage
from tutelage.language import AdviceError

CATCH = "catch: IF spin > 0 THEN Right ELSE Left END"


class Dice(gymnasium.Env):
    """Shows a throw of the global generators, and pays for naming its parity."""

    observation_space = gymnasium.spaces.Discrete(6)
    action_space = gymnasium.spaces.Discrete(2)
    metadata = {"render_modes": ["ansi"]}  # noqa: RUF012

    def __init__(self, render_mode=None, blind=False):
        self.render_mode, self.blind = render_mode, blind

    def reset(self, *, seed=None, options=None):
        np.random.seed(seed)
        random.seed(seed)
        self.left, self.face = 8, 0
        return 0, {"left": 8}

    def step(self, action):
        reward = float(action == self.face % 2)
        self.left, self.face = self.left - 1, (np.random.randint(6) + random.randrange(6)) % 6
        return self.face, reward, self.left == 0, False, {"left": self.left, "words": "ignored"}

    def render(self):
        if self.blind:
            raise RuntimeError("no screen")
        return f"face {self.face}"


def episode(spectator):
    moments = [spectator.step()]
    while not moments[-1].ending:
        moments.append(spectator.step())
    return moments


def learned(agent):
    return {name: array.tobytes() for name, array in agent.learner.arrays().items()}


@pytest.mark.parametrize("make", [lambda: "CartPole-v1", lambda: Dice, Dice])
def test_watching_changes_nothing_that_training_learns(make):
    plain = tutelage.Agent(make())
    plain.learn(600)
    watched = tutelage.Agent(make())
    spectator, seen = watched.spectator(), []
    for _ in range(6):
        watched.learn(100, override=spectator.override)
        seen += [spectator.step() for _ in range(5)]
    assert sum(moment is not None for moment in seen) >= 10
    assert learned(watched) == learned(plain)
    assert watched.episodes.tolist() == plain.episodes.tolist()


def test_it_plays_the_episode_that_evaluation_does_and_shows_each_name():
    agent = tutelage.Agent("CartPole-v1", advice=f"{CATCH} LET leaning = angle > 0")
    moments = episode(agent.spectator())
    assert agent.eval_steps == len(moments) - 1
    assert moments[-1].total == agent.evaluate(1).mean
    for moment in moments[:-1]:
        _, _, angle, spin = moment.sight.observation
        assert (moment.values["spin"], moment.values["leaning"]) == (spin, angle > 0)
        assert moment.explanation.rules == {"catch": ("Right" if spin > 0 else "Left",)}
        assert moment.picture.shape == (400, 600, 3)


def test_names_from_python_and_from_memory_are_shown_too():
    @tutelage.let
    def pair(face):
        return [face, 2 * face]

    agent = tutelage.Agent(Dice, advice=[pair, "REMEMBER high = obs WHEN obs > 2"])
    high = 0
    for moment in episode(agent.spectator()):
        face = moment.values["obs"]
        high = face if face > 2 else high
        assert (moment.values["pair"].tolist(), moment.values["high"]) == ([face, 2 * face], high)
    assert high


def test_advice_shows_from_the_next_step_and_an_episode_can_start_again():
    agent = tutelage.Agent("MountainCar-v0")
    spectator = agent.spectator()
    first = spectator.step()
    agent.advise("NEVER Left; NEVER Right")
    second = spectator.step()
    assert (second.episode, second.step, second.explanation.action) == (1, 1, 1)
    spectator.restart(again=True)
    assert spectator.step().values == first.values
    spectator.restart()
    assert spectator.step().values != first.values


def test_a_rehearsal_finds_where_a_rule_would_have_applied_and_gives_nothing():
    def parity(face):
        return face % 2

    agent = tutelage.Agent(Dice, advice=parity)
    spectator = agent.spectator()
    sights = [moment.sight for moment in episode(spectator)[:-1]]
    faces = [int(sight.observation[0]) for sight in sights]
    text = 'up: IF obs > previous(obs) AND info["left"] > 1 THEN 1 END'
    expected = [
        (i, ("1",), faces[i] % 2 == 1) for i in range(1, len(faces) - 1) if faces[i] > faces[i - 1]
    ]
    assert expected
    assert spectator.rehearse(text, "draft", sights).rules == {"up": expected}
    place, message = spectator.rehearse("IF 1 / obs > 0 THEN 1 END", "draft", sights).fault
    assert (place, "division by zero" in message) == (0, True)
    with pytest.raises(AdviceError, match="Did you mean"):
        spectator.rehearse("IF osb > 0 THEN 1 END", "draft", sights)
    assert len(agent.history) == 1


def test_an_environment_that_cannot_render_still_shows_its_values():
    seeing = tutelage.Agent(Dice).spectator()
    blind = tutelage.Agent(Dice, env_args={"blind": True}).spectator()
    assert (seeing.step().picture, seeing.notice) == ("face 0", None)
    moment = blind.step()
    assert (moment.picture, moment.values) == (None, {"obs": 0})
    assert "no screen" in blind.notice


def test_one_that_cannot_be_copied_shows_a_training_episode():
    agent = tutelage.Agent(Dice(render_mode="ansi"))
    spectator = agent.spectator()
    assert spectator.step() is None
    agent.learn(40, override=spectator.override)
    moments = list(iter(spectator.step, None))
    assert [moment.step for moment in moments] == list(range(8))
    assert all(moment.picture == f"face {moment.values['obs']:g}" for moment in moments)
    paid = sum(moment.explanation.action == moment.values["obs"] % 2 for moment in moments)
    assert (paid, agent.eval_steps) == (agent.episodes["return"][0], 0)


def test_of_several_environments_it_plays_one_more_or_else_shows_the_first():
    made = tutelage.Agent("tutelage/Pengo-v0", envs=2).spectator()
    assert (made.override, made.step().picture.ndim) == (None, 3)

    agent = tutelage.Agent(gymnasium.make_vec("CartPole-v1", 3, "sync"))
    spectator = agent.spectator()
    spectator.step()
    agent.learn(300, override=spectator.override)
    steps = [moment.step for moment in iter(spectator.step, None)]
    assert steps == list(range(len(steps)))
    assert len(steps) in agent.episodes["length"]


def test_a_fault_ends_the_watched_episode_and_not_the_watching():
    spectator = tutelage.Agent(Dice, advice="IF 1 / obs > 0 THEN 1 END").spectator()
    assert "division by zero" in spectator.step().ending
    assert spectator.step().episode == 2
