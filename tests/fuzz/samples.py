"""Small environments of each kind of action, and advice for them that uses every construct."""

import gymnasium
import numpy as np
from gymnasium import spaces

import tutelage

NAMES = "LET x = obs[0]; LET y = obs[1]; LET t = obs[2];"
_COMMON = [
    "FUZZY High = 0 TO 1; FUZZY y IS Mid = -0.5 TO -0.2 AND 0.5 TO 0.2; "
    "soft: IF x IS High AND y IS Mid THEN A END",
    "plain: IF x > 0.2 AND y < 0.5 THEN A ELSE IF y > 0 THEN B ELSE C END CONFIDENCE 3",
    "up: IF x > 0 OR y > 0.7 THEN INFER Up END; down: IF Up AND NOT t > 6 THEN DO_NOT A END",
    "note: IF y > 0.5 THEN REMEMBER Seen UNTIL x < -0.5 END; act: IF Seen THEN (A OR B) END",
    "REMEMBER mark = obs[:2] WHEN x > 0 UNTIL t > 8; "
    "back: IF remembered(mark) AND y > mark[1] THEN C END",
    "steps: IF x < -0.3 THEN MULTIACTION A B DO_NOT A END END RESUME WITHIN 2",
    "loop: WHILE y > 0.3 DO B THEN C END; WHEN t == 3 REPEAT A UNTIL x > 0.5 THEN B END",
    "pay: REWARD x - previous(x); fine: IF y < -0.5 THEN PUNISH 2 END CONFIDENCE 0.01",
    "again: IF previous(A) AND steps_since(B) > 2 OR steps_since(x > 0.5) == 1 THEN A END",
    'told: IF info["hint"] > 0.5 THEN B END',
    "LET ratio = x / t IF t > 0 ELSE 0; safe: IF t > 0 AND y / t > ratio THEN C END",
    "OBJECT Thing = abs(obs[:2]); QUANTIFIER Many = 0.5 TO 1.5; DESCRIPTOR Near = [1, 0.5]; "
    "crowd: IF Many Thing ARE Near THEN B END",
    "DIRECTIONS axis = East, West; LET GapEast = x; LET GapWest = y; ACTION GoEast = A; "
    "ACTION GoWest = B; gap: IF Gapdir > 0.4 THEN Godir END CONFIDENCE 0.5",
]
EDITS = [
    "FORGET plain",
    "FORGET plain; plain: IF y > x THEN B END",
    "ADD t < 5 TO plain",
    "REMOVE y < 0.5 FROM plain",
    "ADD x > -0.9 TO loop",
    "ADD y > -0.9 TO gap",
    "PRUNE plain",
    "PRUNE pay, fine",
    "PRUNE down",
    "PRUNE steps",
    "FORGET pay",
    "FORGET note, act",
    "FORGET back, mark",
    "FORGET told",
    "FORGET hunch",
    "PRUNE hunch",
    "LET y = obs[1] * 2",
]


class Toy(gymnasium.Env):
    """Two random numbers and the step's. It raises if an action breaks its class's `NEVER`."""

    observation_space = spaces.Box(-np.inf, np.inf, (3,), np.float64)

    def __init__(self, strict=True):
        self.strict = strict

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.last = 0, None
        return self.observe(), {"hint": 0.0}

    def step(self, action):
        assert self.action_space.contains(action), action
        assert not (self.strict and self.forbids(action)), (self.now, self.last, action)
        reward = self.worth(action) * self.now[0]
        self.time, self.last = self.time + 1, action
        ends = self.now[1] > 0.95, self.time == 10
        return self.observe(), reward, *ends, {"hint": self.now[1]}

    def observe(self):
        self.now = np.array([*self.np_random.uniform(-1, 1, 2), self.time])
        return self.now.copy()


class Choice(Toy):
    action_space = spaces.Discrete(4, start=-1)
    names = "ACTION A = -1; ACTION B = 0; ACTION C = 1; ACTION D = 2;"
    never = "ban: IF x > 0.5 THEN NEVER C END; twice: IF previous(D) THEN NEVER D END"
    rules = (
        *_COMMON,
        "like: IF x > 0 THEN PREFER A OVER (B OR C) END; PREFER D OVER A CONFIDENCE 0.3",
        "best: IF t > 2 THEN argmax(obs[:2]) END; DO_NOT action > 1",
    )

    def forbids(self, action):
        return (self.now[0] > 0.5 and action == 1) or action == self.last == 2

    def worth(self, action):
        return float(action)

    @staticmethod
    def hunch(obs):
        return 1 if obs[0] > 0 else None


class Amounts(Toy):
    action_space = spaces.Box(np.float32([-2, 0]), np.float32([2, 1e-3]))
    names = """ACTION push = action[0]; ACTION trim = action[1];
        ACTION A = (push = -1); ACTION B = [0.3, 0]; ACTION C = [2 * y, 0.001];"""
    never = """ban: IF x > 0.5 THEN NEVER trim > 0.0004 END;
        smooth: NEVER abs(push - previous(push)) > 0.7"""
    rules = (
        *_COMMON,
        "steer: IF t > 1 THEN push = -3 * x AND trim = abs(y) / 1000 END CONFIDENCE 2",
        "side: IF y > 0 THEN push > 0 ELSE DO_NOT push > 0.5 END",
    )

    def forbids(self, action):
        last = 0.0 if self.last is None else float(self.last[0])
        jump = abs(float(action[0]) - last)
        return (self.now[0] > 0.5 and action[1] > np.float32(0.0004)) or jump > 0.7 + 1e-12

    def worth(self, action):
        return float(action[0])

    @staticmethod
    def hunch(obs):
        return [5 * obs[0], None]


class Mixed(Toy):
    action_space = spaces.Dict(gear=spaces.Discrete(3, start=1), pedal=spaces.Box(-1, 1, (1,)))
    names = """ACTION gear = action[0]; ACTION pedal = action[1];
        ACTION A = (gear = 1); ACTION B = [2, 0.5]; ACTION C = (pedal = -x);"""
    never = "ban: IF x > 0.5 THEN NEVER gear = 3 END; cap: IF y > 0 THEN NEVER pedal >= y END"
    rules = (*_COMMON, "like: IF x > 0 THEN PREFER gear = 1 OVER gear = 2 END")

    def forbids(self, action):
        x, y, _ = self.now
        return (x > 0.5 and action["gear"] == 3) or 0 < y <= action["pedal"][0]

    def worth(self, action):
        return float(action["gear"] + action["pedal"][0])

    @staticmethod
    def hunch(obs):
        return {"gear": 3, "pedal": None}


TOYS = (Choice, Amounts, Mixed)


@tutelage.let
class Trend:
    """A computed name with a memory."""

    def reset(self):
        self.total = 0.0

    def __call__(self, obs):
        self.total += obs[0]
        return {"trend": self.total}


TRENDING = "drift: IF trend > 0.5 THEN B END; bait: REWARD trend / 10"
