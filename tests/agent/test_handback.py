"""Rules handed back: what they say, that they load again, and what finding them costs."""

import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import SyncVectorEnv
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agent.envs import Alternate, Drift, Masked, assert_same_run, every_learner
from tutelage import Agent, TutelageError
from tutelage.agent.handback.boundaries import roundest

EXAMPLES = Path(__file__).parents[2] / "examples"
NAMES = """
LET heat = obs[0]; LET load = obs[1]; LET noise = obs[2];
ACTION Wait = 0; ACTION Cool = 1; ACTION Shed = 2; ACTION Halt = 3;
"""
ADVICE = """
cool: IF heat > 100 AND noise > 0 THEN Cool END
panic: IF load < 0 THEN Halt END
IF heat > 5000 THEN Wait END
safe: IF  heat < -900 THEN NEVER Cool END
"""


def best(observation):
    heat, load, _ = observation
    return 1 if heat > 400 else 2 if load > 0 else 0


class Plant(gymnasium.Env):
    """Pays 1 for `best`, ten times an episode. Its numbers have very different units."""

    observation_space = spaces.Box(-np.inf, np.inf, (3,), np.float64)
    action_space = spaces.Discrete(4)

    def __init__(self):
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observe(), {}

    def step(self, action):
        reward = self.reward(action)
        self.time, self.steps = self.time + 1, self.steps + 1
        return self.observe(), reward, self.time == 10, False, {}

    def reward(self, action):
        return float(action == best(self.state))

    def observe(self):
        self.state = self.np_random.uniform(-1, 1, 3) * [1000, 1e-4, 1]
        return self.state


def by_label(result):
    return {rule.label: rule for rule in result.rules}


@pytest.fixture(scope="module")
def trained():
    agent = Agent(Plant, advice=[NAMES, ADVICE], discount=0.1)
    agent.learn(4000)
    return agent


@pytest.fixture(scope="module")
def handed(trained):
    return trained.rules(steps=10_000)


def test_a_threshold_moves_and_a_needless_condition_goes(handed):
    rule = by_label(handed)["cool"]
    threshold = re.fullmatch(r"cool: IF heat > (\d+) THEN Cool END", rule.text)
    assert rule.status == "refined"
    assert 350 <= int(threshold[1]) <= 450
    assert "# Was: cool: IF heat > 100 AND noise > 0 THEN Cool END" in handed


def test_a_wrong_rule_is_marked_and_an_idle_one_kept(handed):
    assert "\n# Overruled: panic: IF load < 0 THEN Halt END\n" in handed
    assert "\nrule_3: IF heat > 5000 THEN Wait END;\n" in handed


def test_never_is_unchanged(handed):
    assert by_label(handed)["safe"].status == "constraint"
    assert "\nsafe: IF  heat < -900 THEN NEVER Cool END;\n" in handed


def test_new_rules_cover_what_no_rule_did(handed):
    new = " ".join(rule.text for rule in handed.rules if rule.status == "new")
    assert {"load", "Shed", "Wait"} <= set(new.split())
    assert "obs" not in new


def test_the_file_alone_does_what_it_says(handed, trained):
    fresh = Agent(Plant, advice=handed)
    assert handed.original.mean < 4 < 9 < handed.alone.mean
    assert fresh.try_advice(100).mean == pytest.approx(handed.alone.mean, abs=0.4)
    assert trained.evaluate(100).mean == pytest.approx(handed.agent.mean, abs=0.4)
    states = np.random.default_rng(0).uniform(-1, 1, (1000, 3)) * [1000, 1e-4, 1]
    same = fresh.predict(states)[0] == trained.predict(states)[0]
    assert same.mean() == pytest.approx(handed.match, abs=0.04)


def test_moves_are_in_the_users_units(trained):
    moves = [move for rule in trained.report(100).rules for move in rule.thresholds]
    (move,) = (move for move in moves if "heat > 100" in move.written)
    assert (move.label, move.refined) == ("cool", f"heat > {100 + move.shift:g}")
    assert 200 <= move.shift <= 400


def test_the_limit_counts_every_rule_but_never_stays(trained):
    result = trained.rules(2, steps=400)
    labels = [rule.label for rule in Agent(Plant, advice=result).book.rules]
    assert len(labels) == 2
    assert "safe" in labels
    assert "# Left out, for want of room: rule_3" in result


def test_the_same_seed_gives_the_same_file(trained):
    assert (
        trained.rules(steps=1500) == trained.rules(steps=1500) != trained.rules(seed=1, steps=1500)
    )


@pytest.mark.parametrize("steps", [10, 137, 1000])
def test_the_cost_is_stated_and_capped(steps):
    env = Plant()
    agent = Agent(env, advice=[NAMES, ADVICE])
    result = agent.rules(steps=steps)
    assert env.steps == result.steps == agent.eval_steps <= steps
    assert ("cut at step" in result) == (steps < 100)


def test_time_ends_it_early():
    assert Agent(Plant, advice=[NAMES, ADVICE]).rules(seconds=1e-9).steps == 60


def test_it_leaves_training_as_it_was():
    looked, left = (Agent(Plant(), advice=[NAMES, ADVICE]) for _ in range(2))
    looked.learn(105)
    looked.rules(steps=300)
    looked.learn(95)
    left.learn(200)
    assert_same_run(looked, left)


@every_learner
def test_rules_stand_in_for_a_function(learner):
    result = Agent(Plant, advice=[NAMES, best], learner=learner).rules(steps=8000)
    assert by_label(result)["best"].status == "function"
    assert result.original.mean == 10
    assert Agent(Plant, advice=result).try_advice().mean > 9


def test_without_any_advice():
    agent = Agent(Drift, discount=0.1)
    agent.learn(1500)
    result = agent.rules(steps=5000)
    assert "obs[1]" in result
    assert result.alone.mean > 19 > 11 > result.original.mean


def test_a_boundary_takes_on_another_quantity():
    class Slanted(Plant):
        def reward(self, action):
            return float(action == (self.state[0] + 500 * self.state[2] > 0))

    agent = Agent(Slanted, advice=[NAMES, "IF heat > 0 THEN Cool ELSE Wait END"], discount=0.1)
    agent.learn(3000)
    weight = re.search(r"IF heat \+ (\d+) \* noise > \S+ THEN Cool ELSE", agent.rules(steps=5000))
    assert 400 < int(weight[1]) < 600


@pytest.mark.parametrize(
    "rule",
    [
        "IF heat > 0 THEN MULTIACTION Cool Shed END END",
        "WHILE heat > 0 DO Cool THEN Wait END",
        "IF noise > 0 AND 1 / noise > 2 THEN Cool END",
        "IF heat > 0 THEN floor(heat / 300) END",
        "IF heat > 0 THEN REMEMBER Hot END",
        "IF heat > 900 THEN NEVER Wait ELSE Halt END",
        "IF heat > 0 THEN MULTIACTION Cool Shed END END RESUME WITHIN 2",
        "IF heat > 0 THEN PUNISH 1 ELSE Halt END",
    ],
)
def test_what_cannot_be_refined_comes_back_whole_or_not_at_all(rule):
    result = Agent(Plant, advice=[NAMES, f"odd: {rule}", best]).rules(steps=1000)
    assert by_label(result)["odd"].text in (f"odd: {rule}", None)
    assert f"odd: {rule}" in result
    Agent(Plant, advice=result).try_advice(20)


def test_conditions_of_any_form_are_written_so_that_they_load(trained):
    advice = """
    FUZZY High = 0 TO 200;
    new_1: IF(0<heat<=900)THEN Cool # a remark
           ELSE IF NOT (load > 0 OR noise % 2 * 3 > 1 - 2 * noise) THEN Wait END
    b: IF heat IS High AND (noise > 0 IF load > 0 ELSE TRUE) AND -noise != 2 THEN DO_NOT Wait END
    c: IF previous(heat) - heat >= info["absent"] OR steps_since(Cool) < 2 THEN (Shed OR Halt) END
    """
    agent = Agent(Plant, advice=[NAMES, advice], discount=0.1)
    agent.learn(2000)
    result = agent.rules(steps=6000)
    labels = [rule.label for rule in Agent(Plant, advice=result).book.rules]
    assert labels == [rule.label for rule in result.rules if rule.text]
    assert result.alone.mean > 8


def test_preferences_confidence_and_memories_survive():
    advice = """
    REMEMBER peak = heat WHEN load > 0;
    calm: PREFER Wait OVER Halt;
    sure: IF heat > 300 THEN Cool END CONFIDENCE 3;
    """
    result = Agent(
        Plant,
        advice=[NAMES, advice, "FORGET sure; sure: IF heat > 400 THEN Cool END CONFIDENCE 2", best],
    ).rules(steps=4000)
    assert "sure: IF heat > 400 THEN Cool END CONFIDENCE 2;" in result
    assert by_label(result)["calm"].status == "kept"
    assert Agent(Plant, advice=[result, "IF peak > 1000 THEN Halt END"]).try_advice().mean > 9


def test_a_long_list_comes_down_to_the_limit():
    many = "".join(f"IF {heat} < heat < {heat + 4} THEN Cool END\n" for heat in range(400, 1000, 4))
    result = Agent(Plant, advice=[NAMES, many, best]).rules(8, steps=1000)
    assert len(Agent(Plant, advice=result).book.rules) <= 8
    assert result.alone.mean > 8


def test_macros_stay_macros():
    agent = Agent("tutelage/Pengo-v0", advice=EXAMPLES / "pengo" / "SimpleMoves.advice")
    result = agent.rules(steps=3000)
    rules = {rule.label: rule for rule in Agent("tutelage/Pengo-v0", advice=result).book.rules}
    assert rules["eat"].expansions == rules["rule_1"].expansions == 4
    assert result.alone.mean >= result.original.mean - 3 * result.original.stderr


def test_masks_controllers_and_vector_environments():
    agent = Agent(lambda: SyncVectorEnv([Masked] * 3), advice=Alternate())
    result = agent.rules(steps=900)
    assert result.steps <= 900
    assert Agent(Masked, advice=result).try_advice(5).episodes == 5


def test_continuous_and_compound_actions():
    class Valves(Plant):
        action_space = spaces.Box(-1, 1, (2,))

        def reward(self, action):
            assert action[0] <= 0.75
            return -np.abs(action - [self.state[2], np.sign(self.state[1])]).sum()

    def control(observation):
        return [observation[2], np.sign(observation[1])]

    names = "LET load = obs[1]; LET flow = obs[2]; ACTION a = action[0]; ACTION b = action[1];"
    result = Agent(Valves, advice=[names, "NEVER a > 0.75", control]).rules(steps=3000)
    assert "NEVER a > 0.75;" in result
    assert (
        Agent(Valves, advice=result).try_advice().mean
        > -3
        > Agent(Valves, advice=[names, "NEVER a > 0.75"]).try_advice().mean + 10
    )


def test_with_no_choice_or_nothing_to_mention():
    class Forced(Plant):
        action_space = spaces.Discrete(1, start=-1)

    class Camera(Plant):
        observation_space = spaces.Box(0, 1, (30, 30))

        def observe(self):
            super().observe()
            return self.np_random.random((30, 30))

    forced = Agent(Forced, advice="IF obs[0] > 0 THEN -1 END").rules(steps=300)
    assert ([rule.status for rule in forced.rules], forced.match) == (["kept"], 1)
    assert "obs" not in Agent(Camera).rules(steps=300)


def test_refusals():
    with pytest.raises(TutelageError, match="at least 10 steps"):
        Agent(Plant).rules(steps=9)
    with pytest.raises(TutelageError, match="limit"):
        Agent(Plant).rules(0)
    with pytest.raises(TutelageError, match="follows a plan"):
        Agent("CartPole-v1", plan="(go () :means ((Left) (Right)))").rules()


@settings(derandomize=True, max_examples=200)
@given(st.floats(-1e9, 1e9), st.floats(1e-6, 10))
def test_a_round_threshold_stays_within_its_range(low, share):
    high = low + share * max(abs(low), 1e-9)
    assert low < roundest(low, high) < high


def test_the_roundest_threshold():
    ranges = [(0.26, 0.41), (-3, 8), (0.3301, 0.3399), (-1070, -960), (0, 1)]
    assert [roundest(*ends) for ends in ranges] == [0.3, 0, 0.335, -1000, 0.5]
