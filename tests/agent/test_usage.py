"""Each rule's use is counted on every training step, however training is run or paused."""

import pytest
from gymnasium import spaces

import tutelage
from tests.agent.envs import PERFECT, Drift
from tutelage import Agent, TutelageError
from tutelage.runs.folder import RunFolder

RULES = """
either: IF obs[1] > 0 THEN (1 OR 2) END;
shy: IF obs[1] < -0.5 THEN DO_NOT 1 END;
low: IF NOT obs[1] > -0.8 THEN INFER Low END;
ban: IF Low THEN NEVER 2 END;
far: IF obs[1] > 5 THEN 0 END;
"""


def by_name(agent):
    return {usage.name: usage for usage in agent.usage()}


def test_counts_match_the_environments_own_record():
    env = Drift()
    agent = Agent(env, advice=RULES)
    agent.learn(3000)
    steps = [(n, *step) for n, step in enumerate((s for e in env.episodes for s in e), 1)]
    expected = {
        "either": [(n, action != 0) for n, x, action in steps if x > 0],
        "shy": [(n, action != 1) for n, x, action in steps if x < -0.5],
        "ban": [(n, True) for n, x, _ in steps if x <= -0.8],
    }
    found = by_name(agent)
    for name, events in expected.items():
        usage, marks = found[name], [followed for _, followed in events]
        assert (usage.applied, usage.followed) == (len(marks), sum(marks) / len(marks))
        assert usage.early == sum(marks[:200]) / 200
        assert any(usage.lately == sum(marks[-n:]) / n for n in range(200, 500))
        start = 0
        for end, share in usage.course:
            span = [followed for n, followed in events if start < n <= end]
            assert share == sum(span) / len(span)
            start = end
        assert start == events[-1][0]
    assert (found["low"].applied, found["low"].followed) == (found["ban"].applied, None)
    assert (found["far"].applied, found["far"].followed) == (0, None)


def test_an_outranked_rule_is_followed_where_the_agent_does_as_it_says():
    env = Drift()
    agent = Agent(
        env,
        advice="""
        sure: IF obs[1] > 0 THEN 0 END CONFIDENCE 2;
        meek: IF obs[1] > 0 THEN sign(obs[1]) END;
        shy: IF obs[1] > 0 THEN DO_NOT 0 END;
        moot: IF obs[1] > 0 THEN PREFER 2 OVER 0 END""",
    )
    agent.learn(1000)
    taken = [action for episode in env.episodes for x, action in episode if x > 0]
    zero, one = (taken.count(action) / len(taken) for action in (0, 1))
    assert min(zero, one) > 0
    assert [usage.followed for usage in agent.usage()] == pytest.approx([zero, one, 1 - zero, 1])


def test_a_compound_action_follows_a_rule_only_in_every_component_that_it_names():
    class Pair(Drift):
        action_space = spaces.MultiDiscrete([2, 2, 2])

        def step(self, action):
            return super().step(tuple(action[:2]))

    env = Pair()
    agent = Agent(env, advice="IF obs[0] >= 0 THEN action[0] = 1 AND action[1] = 0 END")
    agent.learn(200)
    taken = [action for episode in env.episodes for _, action in episode]
    assert 0 < agent.usage()[0].followed == taken.count((1, 0)) / 200 < 1


@pytest.mark.parametrize("env", ["CartPole-v1", "tutelage/CartPole-v0"])
def test_counts_survive_advice_evaluation_and_resuming(env, tmp_path):
    def begin():
        agent = Agent(env, advice="always: IF obs[3] > 0 THEN 1 ELSE 0 END")
        agent.advise("later: IF obs[0] < 99 THEN DO_NOT 0 END", at=300)
        return agent

    whole, parted = begin(), begin()
    whole.learn(800)
    parted.learn(450)
    parted.evaluate(2)
    parted.save(tmp_path)
    resumed = tutelage.load(tmp_path)
    resumed.learn(350)
    assert resumed.usage() == whole.usage()
    assert [(u.applied, u.counted_from) for u in whole.usage()] == [(800, 0), (500, 300)]


def rewrite(path, change):
    folder = RunFolder(path)
    snapshot = folder.read()
    change(snapshot)
    with folder.claimed():
        folder.write(snapshot)


def drop_records(snapshot):
    del snapshot.progress["arrivals"]
    for name in [name for name in snapshot.arrays if name.startswith(("ledger/", "past/"))]:
        del snapshot.arrays[name]


def test_a_run_without_counts_is_counted_from_where_it_resumes(tmp_path):
    Agent(Drift, advice=PERFECT).learn(100, out=tmp_path)
    rewrite(tmp_path, drop_records)
    agent = tutelage.load(tmp_path, Drift)
    agent.learn(30)
    assert [(u.applied, u.counted_from) for u in agent.usage()] == [(30, 100)]


def test_counts_that_cannot_be_are_refused(tmp_path):
    def spoil(snapshot):
        snapshot.arrays["ledger/rows"] = -snapshot.arrays["ledger/rows"]

    Agent(Drift, advice=PERFECT).learn(100, out=tmp_path)
    rewrite(tmp_path, spoil)
    with pytest.raises(TutelageError, match="damaged"):
        tutelage.load(tmp_path, Drift)
