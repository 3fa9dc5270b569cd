"""The shipped names against the environments themselves, and the suite's files on top of them."""

import tomllib
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from tests.language.playing import Player
from tutelage.circuit.wiring import wire
from tutelage.language import Book, read_advice
from tutelage.names import shipped_names
from tutelage.worlds import open_world

SUITE = Path(__file__).parents[2] / "benchmarks" / "suite"
TASKS = tomllib.loads((SUITE / "tasks.toml").read_text())


def shipped(env_id):
    return Book(open_world(env_id).schema).add(shipped_names(env_id), shipped=True)


@pytest.mark.parametrize(
    "env_id",
    ["Acrobot-v1", "Blackjack-v1", "CartPole-v1", "CliffWalking-v1", "CliffWalkingSlippery-v1",
     "FrozenLake-v1", "FrozenLake8x8-v1", "LunarLander-v3", "MountainCar-v0", "Taxi-v4",
     "tutelage/CartPole-v0", "tutelage/Pengo-v0"],
)  # fmt: skip
def test_every_action_has_a_shipped_name(env_id):
    book = shipped(env_id)
    assert all(book.action_name(slot).isidentifier() for slot in range(book.schema.first_slots[-1]))


def test_other_environments_have_none():
    assert shipped_names(None) == shipped_names("Mine-v0") == ""


def test_taxis_names_decode_as_taxi_does():
    taxi, player = gym.make("Taxi-v4").unwrapped, Player(shipped("Taxi-v4"))
    for state in range(500):
        assert list(player.see(state).features().values()) == list(taxi.decode(state))


@pytest.mark.parametrize("task", TASKS)
def test_the_suite_loads_and_agrees_with_the_shipped_names(task):
    base = shipped(TASKS[task]["env"])
    named = base.add(read_advice(SUITE / task / "names.advice"))
    suites = {name.name: name.meaning for name in named.names if not name.shipped}
    assert all(suites[name.name] == name.meaning for name in base.names)
    for kind in ("rough", "wrong", "mixed"):
        text = read_advice(SUITE / task / f"{kind}.advice")
        assert len(wire(named.add(text)).book.rules) == text.count("END;")


@pytest.mark.parametrize(
    ("condition", "sensors", "weight", "bias"),
    [
        ("An Obstacle IS (NextTo ∧ East)", np.s_[0, 0, 2], 8, -4),
        ("No Wall IS (NextTo ∧ South)", np.s_[3, 0, 3], -8, 4),
        ("A Food IS (North ∧ Near)", np.s_[1, :2, 0], 32, -4),
        ("An Enemy IS Near", np.s_[:, :2, 1], 32, -4),
        ("An Enemy IS (West ∧ {Medium ∨ Far})", np.s_[2, 2:, 1], 64, -4),
        ("Many Enemy ARE (¬ East)", np.s_[1:, :, 1], 6.7, -4),
    ],
)
def test_pengos_fuzzy_terms_are_weighted_sums_of_its_sensors(condition, sensors, weight, bias):
    player = Player(shipped("tutelage/Pengo-v0").add(f"IF {condition} THEN DoNothing END"))
    observation = np.random.default_rng(0).random((4, 4, 6))
    (margin,) = player.see(*observation.ravel()).reading.margins
    assert margin == pytest.approx(weight * observation[sensors].sum() + bias)
