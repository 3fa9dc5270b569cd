import re
from pathlib import Path

import pytest

ODD = """
import gymnasium
from gymnasium.spaces import *

class Odd(gymnasium.Env):
    def __init__(self, observations, actions):
        self.observation_space, self.action_space = eval(observations), eval(actions)

    def reset(self, *, seed=None, options=None):
        return self.observation_space.sample(), {"queue": {"length": 3}, "note": "text"}
"""


def uncommented(starter):
    """The starter file with its example rules switched on."""
    return re.sub(r"^#   (?=.* END$)", "", starter, flags=re.MULTILINE)


@pytest.mark.parametrize("env", ["CartPole-v1", "Taxi-v4", "tutelage/Pengo-v0", "coin.py:Coin"])
def test_the_starter_file_loads_and_so_do_its_examples(cli, env):
    Path("start.advice").write_text(uncommented(cli(f"names {env}").out))
    assert cli(f"check start.advice --env {env} --episodes 0 --json").json["rules"] == 3


@pytest.mark.parametrize(
    ("observations", "actions", "declared"),
    [
        ("Box(0, 1, (2, 2))", "Discrete(3, start=-1)", 7),
        ("Tuple([Discrete(3), Box(0, 9, (7, 7, 3))])", "MultiDiscrete([2, 3])", 4),
        (
            "Dict({k: Discrete(2) for k in ['end', 'A', 'a', 'x y', 'obs', 'min']})",
            "Discrete(99)",
            6,
        ),
        ("Dict(level=Box(0, 1, ()), mission=Text(5))", "MultiBinary(2)", 3),
    ],
)
def test_any_spaces_get_names_that_load(cli, observations, actions, declared):
    Path("odd.py").write_text(ODD)
    env = f'odd.py:Odd --env-arg "observations={observations}" --env-arg "actions={actions}"'
    starter = cli(f"names {env}").out
    assert 'info["queue"]["length"]' in starter
    assert len(re.findall(r"^(LET|ACTION) ", starter, re.MULTILINE)) == declared
    Path("start.advice").write_text(uncommented(starter))
    assert cli(f"check start.advice --env {env} --episodes 0 --json").json["rules"] == 3


def test_a_keyed_row_with_one_range_is_named_whole(cli):
    Path("odd.py").write_text(ODD)
    spaces = "Dict(queue=Box(0, 9, (4,)), size=Box(0, 1, (1,)))"
    starter = cli(
        f'names odd.py:Odd --env-arg "observations={spaces}" --env-arg "actions=Discrete(2)"'
    ).out
    assert re.search(r'obs\["queue"\]\[0..3\] +a number from 0 to 9', starter)
    assert 'LET queue = obs["queue"];\nLET size = obs["size"][0];' in starter


def test_check_shows_the_line_and_marks_the_spot(cli):
    lines = cli("check typo.advice --env coin.py:Coin", status=2).err.splitlines()
    assert "typo.advice:1:4" in lines[0]
    assert lines[1].endswith("IF osb == 1 THEN 1 END # [bold]loud[/]")
    assert lines[2].index("^^^") == lines[1].index("osb")


def test_check_warns_without_failing(cli):
    Path("idle.advice").write_text("idle: IF obs > 5 THEN 1 END")
    result = cli("check right.advice wrong.advice idle.advice --env coin.py:Coin")
    assert re.search("warning: `idle`.* never applied", result.err)
    assert re.search("warning: `call`.*`miss`.* contradict", result.err)
    assert result.out == "3 rules, no errors, 2 warnings.\n"


@pytest.mark.parametrize(
    ("advice", "mean"), [("right.advice", 10), ("wrong.advice", 0), ("coin.py:call", 10)]
)
def test_try_scores_the_advice_alone(cli, advice, mean):
    score = cli(f"try coin.py:Coin --advice {advice} --episodes 4 --json").json
    assert (score["mean"], score["stderr"], score["episodes"]) == (mean, 0, 4)


def test_a_score_says_how_many_episodes_were_cut(cli):
    result = cli(
        "try coin.py:Coin --advice right.advice --episodes 3 --max-steps 4 --max-episodes 0"
    )
    assert result.out == "Mean return 4 ± 0 over 3 episodes, 3 of them cut at step 4.\n"


def test_the_demo_shows_advice_paying_and_ends_in_a_plot(cli):
    result = cli("demo --steps 600 --json").json
    assert result["advised"]["training_return"] > result["unadvised"]["training_return"] + 10
    assert Path(result["plot"]).is_file()
