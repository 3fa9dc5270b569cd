"""Plans through the agent and the commands."""

import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import tutelage
from tests.agent.envs import Drift, Masked, assert_same_run
from tests.plans.test_sharsha import BALANCE
from tutelage import Agent, TutelageError

NAMES = "LET time = obs[0]; LET lean = obs[1]; ACTION Any = (0 OR 1 OR 2);"
FOLLOW = "(follow () :requires ((bind ?lean (lean))) :means ((Any)))"
DICEY = """(p () :requires ((category ?c (> (angle) 0))) :means ((Left) (if (chance 0.5) (q))))
(q () :requires ((bind ?s (spin))) :means ((Left) (Right)))"""


def actions(episodes):
    return np.array([[action for _, action in episode] for episode in episodes if episode])


@pytest.mark.parametrize("env", ["CartPole-v1", "tutelage/CartPole-v0"])
def test_a_resumed_run_is_one_long_run(env, tmp_path):
    whole, first = (Agent(env, plan=DICEY, seed=3) for _ in range(2))
    for agent in (whole, first):
        agent.advise("IF steps_since(Left) < 2 AND angle > 0 THEN NEVER Left END", at=900)
    whole.learn(1500)
    first.learn(707)
    first.evaluate(2)
    first.explain([0, 0, 0.1, 0])
    first.save(tmp_path / "run")
    resumed = tutelage.load(tmp_path / "run")
    resumed.learn(793)
    assert_same_run(whole, resumed)
    assert whole.evaluate(3) == resumed.evaluate(3)


def test_masks_and_never_rules_bind_the_plan():
    episodes = []
    agent = Agent(lambda: Masked(episodes=episodes), advice=NAMES, plan=FOLLOW, exploration=1)
    agent.advise("IF time >= 10 THEN NEVER 0 END")
    agent.learn(400)
    agent.evaluate(3)
    taken = actions(episodes)
    assert (set(taken[:, :10].ravel()), set(taken[:, 10:].ravel())) == ({0, 1, 2}, {1, 2})
    explanation = agent.explain([12, 0.5], action_masks=[1, 1, 0])
    assert (explanation.action, explanation.forbidden) == (1, ("0", "2"))


def test_with_no_action_the_agent_takes_any_allowed_one_and_says_so(caplog):
    episodes = []
    plan = "(p () :objective ((>= (time) 10)) :means ((action 1)))"
    agent = Agent(lambda: Drift(episodes=episodes), advice=NAMES + "NEVER 0", plan=plan)
    agent.learn(200)
    taken = actions(episodes)
    assert (set(taken[:, :10].ravel()), set(taken[:, 10:].ravel())) == ({1}, {1, 2})
    assert "no action on 100 of 200 steps" in caplog.text
    assert "no action on 20 of 40 steps" in agent.check(2)[0]
    assert [entry.name for entry in agent.explain([15, 0]).stack] == ["p"]


def test_explain_shows_the_stack_that_predict_follows():
    agent = Agent("CartPole-v1", plan=DICEY)
    assert "untried" in str(agent.explain([0, 0, 0, 0]))
    agent.learn(3000)
    names = set()
    for observation in np.random.default_rng(0).normal(0, 0.1, (40, 4)):
        explanation = agent.explain(observation)
        stack = explanation.stack
        assert explanation.action == agent.predict(observation)[0]
        assert stack[-1].name == ["Left", "Right"][explanation.action]
        assert stack[0].bound == {"?c": observation[2] > 0}
        for entry, chosen in pairwise(stack):
            assert chosen.value == max(value for _, value in entry.options)
        names.add(tuple(entry.name for entry in stack))
    assert {("p", "Left"), ("p", "q", "Right")} <= names


def test_sampled_predictions_stay_within_the_plan():
    agent = Agent(Drift, advice=NAMES, plan="(p () :means ((action 0) (action 2)))")
    assert {agent.predict([0, 0], deterministic=False)[0] for _ in range(300)} == {0, 2}


def test_chance_differs_between_test_episodes_that_start_alike():
    plan = "(p () :objective ((if (chance 0.5) (Right) (Up))))"
    assert Agent("CliffWalking-v1", plan=plan).evaluate(20, max_steps=1).stderr > 0


def test_vector_environments_learn_lane_by_lane():
    env = gymnasium.vector.SyncVectorEnv([Drift] * 4)
    agent = Agent(env, advice=NAMES, plan=FOLLOW, discount=0.5)
    agent.learn(4000)
    assert agent.evaluate(8).mean > 17


class Zones(Drift):
    action_space = spaces.MultiDiscrete([2, 3], start=[0, -1])

    def step(self, action):
        return super().step(int(list(action) == [1, -1]))


def test_compound_actions():
    plan = "(p () :requires ((category ?up (> (obs1) 0))) :means ((Off) (action 1 -1)))"
    agent = Agent(Zones, advice="LET obs1 = obs[1]; ACTION Off = [0, 0]", plan=plan, discount=0)
    agent.learn(200)
    assert [agent.predict([0, x])[0].tolist() for x in (-1, 1)] == [[0, 0], [1, -1]]


@pytest.mark.parametrize(
    ("advice", "words"),
    [
        ("IF lean > 0 THEN 1 END", "suggests an action"),
        (lambda obs: 1, "suggests an action"),
        ("LET lean = obs[0]", "cannot be redefined"),
    ],
)
def test_advice_that_would_change_the_plan_is_refused(advice, words):
    agent = Agent(Drift, advice=NAMES, plan=FOLLOW)
    for at in (None, 100):
        with pytest.raises(TutelageError, match=words):
            agent.advise(advice, at=at)
    assert (len(agent.history), agent.pending) == (1, ())


def counting(requires, means):
    return f"(p () :means ((up 0))) (up (?n) :requires ({requires}) :means ({means}))"


@pytest.mark.parametrize(
    ("plan", "words"),
    [
        (counting("", "(up ?n)"), "deeper than the limit"),
        (counting("(< ?n 40)", "(up (+ ?n 1))" * 2), "operations"),
        (counting("(bind ?a 1) (bind ?b 2)", "(if (< ?n 95) (up (+ ?n 1)) (Left))"), "numbers"),
        ("(p () :means ((action (+ 5 (angle)))))", "does not have"),
    ],
)
def test_a_cycle_that_cannot_finish_names_its_place(plan, words):
    agent = Agent("tutelage/CartPole-v0", plan=plan)
    calls = agent.learn, agent.evaluate, agent.check, lambda _: agent.predict([0, 0, 0, 0])
    for call in calls:
        with pytest.raises(TutelageError, match=rf"plan:1:\d+: .*{words}"):
            call(1)


def test_a_category_with_endless_values_is_stopped():
    categories = "(category ?a (angle)) (category ?s (spin))"
    agent = Agent(
        "tutelage/CartPole-v0", plan=counting(categories, "(Left) (Right)"), trace_decay=0
    )
    with pytest.raises(TutelageError, match="no room for more"):
        agent.learn(2_000_000)


def test_wrong_arguments_are_refused():
    for options, words in [
        ({"plan": "balance.plan"}, "pass Path"),
        ({"plan": Path("no such.plan")}, "Cannot read"),
        ({"plan": BALANCE, "learner": "ppo"}, "learned by sharsha"),
        ({"learner": "sharsha"}, "Give a plan"),
        ({"plan": BALANCE, "exploration": 2}, "at most 1"),
        ({"advice": BALANCE}, "--plan"),
    ]:
        with pytest.raises(TutelageError, match=words):
            Agent("CartPole-v1", **options)


def test_an_agent_without_a_plan_loads_no_compiler_and_no_kernel_for_plans():
    script = "import sys, tutelage; tutelage.Agent('CartPole-v1').learner; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    found = {name for name in loaded.stdout.split() if ".plans." in name or ".sharsha." in name}
    assert found == {"tutelage.plans.layout", "tutelage.learners.sharsha.state"}


def test_the_commands(cli):
    Path("names.advice").write_text("LET lean = angle + spin")
    plan = "(p () :requires ((bind ?l (lean))) :means ((Left) (Right)\n(if (> ?l 99) (Left))))"
    Path("a.plan").write_text(plan + "\n(spare ())")
    checked = cli("check a.plan names.advice --env CartPole-v1 --json").json
    assert (checked["pairs"], checked["pairs_exact"]) == (3, True)
    assert "`spare` (a.plan, line 3) is never called" in checked["warnings"][0]
    assert "`Left` (a.plan, line 2) was never an option" in checked["warnings"][1]
    assert "a.plan:1:28" in cli("check a.plan --env CartPole-v1", status=2).err

    given = "CartPole-v1 --advice names.advice --plan a.plan"
    at_random = cli(f"try {given} --episodes 20 --json").json["mean"]
    cli(f"train {given} --steps 2000 --out run")
    Path("a.plan").rename("b.plan")
    assert cli("resume run --steps 3000 --json").json["steps"] == 5000
    assert cli("eval run --episodes 5 --json").json["mean"] > 3 * at_random

    given = given.replace("a.plan", "b.plan")
    compared = cli(f"compare {given} --steps 400 --seeds 2 --workers 1 --episodes 1 --json").json
    assert "whether the plan helped" in compared["verdict"]
    assert compared["training_return"]["gain"]["value"] != 0


@pytest.mark.parametrize("name", ["rows", "counts", "parts", "traces"])
def test_saved_indices_that_point_outside_the_arrays_are_refused(name):
    trained, fresh = (Agent("CartPole-v1", plan=BALANCE) for _ in range(2))
    trained.learn(30)
    arrays = trained.learner.arrays()
    with pytest.raises(ValueError, match="points outside"):
        fresh.learner.restore(arrays | {name: arrays[name] + 2**40})
