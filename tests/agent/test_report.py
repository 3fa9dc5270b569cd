"""Verdicts rest on measured episodes, cost what they say, and change nothing."""

import json
from dataclasses import asdict

import gymnasium
import numpy as np
import pytest

import tutelage
from tests.agent.envs import PERFECT, Alternate, Drift, Unseeded, assert_same_run, every_learner
from tests.agent.test_usage import drop_records, rewrite
from tutelage import Agent, TutelageError
from tutelage.agent.arrivals import impersonate, portrait
from tutelage.agent.reporting.verdicts import judge
from tutelage.runs.folder import RunFolder

# In Drift's 20 steps, action 1 is right just where x > 0. Chance finds it a third of the time.
MIXED = """
LET x = obs[1];
good: IF x > 0 THEN 1 END;
poor: IF x < -0.5 THEN 1 END;
moot: IF x > -0.02 AND x <= 0 THEN DO_NOT 2 END;
idle: IF x > 5 THEN 0 END;
"""
EFFECTS = {"good": 20 * 0.5 * (1 - 1 / 3), "poor": 20 * 0.25 * (0 - 2 / 3)}


def verdicts(report):
    return {rule.name: rule.verdict for rule in report.rules}


def test_effects_are_those_that_arithmetic_gives():
    report = Agent(Drift, advice=MIXED).report()
    expected = {"good": "helps", "poor": "hurts", "moot": "no effect", "idle": "never applied"}
    assert verdicts(report) == expected
    for name, effect in EFFECTS.items():
        assert report[name].low < effect < report[name].high
    assert report["good"].in_trials == pytest.approx(0.5, abs=0.05)


def test_verdicts_judge_the_rules_as_written_whatever_training_did():
    agent = Agent(Drift, advice=MIXED)
    before = agent.report()
    agent.learn(4000)
    after = agent.report()
    assert verdicts(after) == verdicts(before)
    assert after["poor"].effect == before["poor"].effect
    assert after["poor"].agrees < 0.2 < 0.9 < after["good"].agrees
    assert after["poor"].lately < after["poor"].early


def test_labels_mean_nothing():
    swapped = MIXED.replace("good", "bad_one").replace("poor", "idle_one")
    found = verdicts(Agent(Drift, advice=swapped).report(200))
    assert (found["bad_one"], found["idle_one"]) == ("helps", "hurts")


@pytest.mark.parametrize("cap", [0, 1, 11, 37, 150])
def test_the_stated_cost_is_the_true_one_and_within_the_cap(cap):
    env = Drift()
    agent = Agent(env, advice=MIXED)
    agent.learn(200)
    report = agent.report(cap)
    assert report.episodes == len(env.episodes) - 11 <= cap
    assert report.trial_steps == env.steps - 200 == agent.eval_steps
    assert report["idle"].verdict == "never applied"
    assert cap > 11 or report["poor"].verdict == "unsure"


def test_without_any_evidence_even_an_idle_rule_is_unsure():
    assert set(verdicts(Agent(Drift, advice=MIXED).report(0)).values()) == {"unsure"}


def test_a_thousand_rules_cost_no_more_than_the_cap():
    many = "".join(
        f"IF obs[1] > {k / 500} AND obs[1] < {(k + 1) / 500} THEN 1 END;" for k in range(1000)
    )
    agent = Agent(Drift, advice=many + "poor: IF obs[1] < 0 THEN 1 END")
    agent.learn(100)
    report = agent.report(120)
    assert report.episodes <= 120
    assert report["poor"].verdict == "hurts"
    assert report.foremost(5)[0].name == "poor"
    assert {rule.verdict for rule in report.rules[501:-1]} == {"never applied"}


@pytest.mark.parametrize("rare", [0.01, 0.05, 1])
def test_intervals_hold_at_every_look_even_if_a_rule_seldom_matters(rare):
    rng, sizes, misses = np.random.default_rng(0), (16, 32, 64, 128, 256), 0
    for _ in range(300):
        without = rng.normal(size=256)
        with_rule = without + 4 * rng.exponential(size=256) * (rng.random(256) < rare)
        looks = [judge(with_rule[:n], without[:n], len(sizes)) for n in sizes]
        misses += any(not look.low <= 4 * rare <= look.high for look in looks)
    assert misses <= 15


def test_a_late_rule_is_judged_against_the_agent_that_it_was_given_to(tmp_path):
    agent = Agent(Drift)
    agent.learn(3000)
    skill = agent.evaluate(50).mean
    agent.advise("half: IF obs[1] > 0 THEN (0 OR 1) END")  # better than chance, worse than skill
    agent.learn(500, out=tmp_path)
    late = tutelage.load(tmp_path, Drift).report()["half"]
    assert skill > 19
    assert (late.verdict, late.arrived) == ("hurts", 3000)
    assert late.low < -5 < late.high
    assert Agent(Drift, advice=late.text).report()["half"].verdict == "helps"

    rewrite(tmp_path, drop_records)
    old = tutelage.load(tmp_path, Drift).report()
    assert "at random" in old["half"].note
    assert "3,500" in old.notes[-1]


@every_learner
def test_a_portrait_acts_as_its_learner_and_holds_no_experience(learner):
    trained, copy = (Agent(Drift, advice=MIXED, learner=learner, seed=seed) for seed in (0, 1))
    trained.learn(1200)
    kept = portrait(trained.learner)
    impersonate(copy.learner, kept)
    for state in np.random.default_rng(0).uniform(-1, 1, (20, 2)):
        assert copy.explain(state).scores == trained.explain(state).scores
    trained.learn(600)
    assert sum(a.nbytes for a in portrait(trained.learner).values()) == sum(
        a.nbytes for a in kept.values()
    )


def test_advising_and_forgetting_keep_no_more_than_the_standing_rules_need(tmp_path):
    agent = Agent(Drift, advice=PERFECT)
    for number in range(100):
        agent.learn(3)
        agent.advise("FORGET tip;" * bool(number) + f"tip: IF obs[1] > {number / 100} THEN 0 END")
    agent.learn(40, out=tmp_path)
    names = RunFolder(tmp_path).read().arrays
    assert {name.split("/")[1] for name in names if name.startswith("past/")} == {"300"}
    follow, tip = tutelage.load(tmp_path, Drift).report(100).rules
    assert (follow.applied, follow.verdict, tip.arrived) == (340, "helps", 300)
    assert tip.applied <= 40


def test_a_forgotten_rule_has_no_say_in_the_trials_of_its_successor():
    agent = Agent(Drift, advice=PERFECT)
    agent.learn(20)
    agent.advise("FORGET follow; follow: IF obs[1] > 0 THEN 1 ELSE 2 END")
    assert agent.report()["follow"].verdict == "helps"


def test_never_holds_in_every_trial_and_terms_are_judged():
    env = Drift()
    agent = Agent(env, advice="edge: IF obs[1] < -0.8 THEN INFER Edge END")
    agent.learn(1000)
    agent.advise("""
        ban: IF Edge THEN NEVER (0 OR 2) END;
        odd: IF obs[1] < 0 AND obs[1] > -0.5 THEN INFER Up END;
        up: IF obs[1] > 0 THEN INFER Up END;
        act: IF Up THEN 1 ELSE 0 END""")
    before = len(env.episodes)
    found = verdicts(agent.report(400))
    assert found == {
        **dict.fromkeys(("edge", "ban"), "constraint"),
        **{"odd": "hurts", "up": "helps", "act": "hurts"},
    }
    assert {action for e in env.episodes[before:] for x, action in e if x < -0.8} == {1}


def test_a_discouraged_action_is_kept_from_the_past_agent_too():
    agent = Agent(Drift)
    agent.learn(2000)
    agent.advise("shy: IF obs[1] > 0 THEN DO_NOT 1 END")
    shy = agent.report()["shy"]
    assert shy.low < -10 < shy.high < 0


def test_preferences_confidence_memories_and_bonuses():
    advice = """
        LET x = obs[1];
        rather: IF x > 0 THEN PREFER 1 OVER (0 OR 2) END;
        sure: IF x < 0 THEN 1 END CONFIDENCE 3;
        meek: IF x < 0 THEN 0 END;
        late: IF obs[0] == 9 THEN REMEMBER Late UNTIL FALSE END;
        amend: IF Late AND x < 0 THEN 2 END CONFIDENCE 9;
        treat: IF x > 0 THEN REWARD 1 END"""
    agent = Agent(Drift, advice=advice)
    agent.learn(100)
    report = agent.report()
    effects = {"rather": 10 * 2 / 3, "sure": -5, "meek": 0, "late": 5, "amend": 5}
    for name, effect in effects.items():
        assert report[name].low < effect < report[name].high
    assert " ".join(verdicts(report).values()) == "helps hurts no effect helps helps unsure"
    assert report["treat"].applied == report["rather"].applied
    assert "compare" in report["treat"].note


def test_continuous_advice_is_judged_exactly_and_within_bounds_that_came_later():
    class Aim(Drift):
        action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float64)

        def step(self, action):
            error = np.abs(action - self.value).sum()
            observation, _, *rest = super().step(tuple(action))
            return observation, -error, *rest

    env = Aim()
    agent = Agent(env, discount=0.1)
    agent.learn(3000)
    agent.advise("""
        cap: NEVER action[1] > 0.33;
        off: IF obs[1] < 0 THEN action[0] = obs[1] + 0.77 END""")
    agent.learn(20)
    before = len(env.episodes)
    report = agent.report(90)
    assert verdicts(report) == {"cap": "constraint", "off": "hurts"}
    x, actions = map(np.array, zip(*(s for e in env.episodes[before:] for s in e), strict=True))
    assert actions[:, 1].max() == 0.33
    assert (actions[:, 0] == x + 0.77).any()
    assert np.abs(actions[:, 1] - x)[x < 0.33].mean() < 0.25  # the past agent's, not chance's


def test_functions_and_controllers_get_verdicts():
    def expert(observation):
        return 1 if observation[1] > 0 else None

    agent = Agent(Drift, advice=expert)
    agent.learn(100)
    agent.advise(Alternate())
    assert verdicts(agent.report(300)) == {"expert": "helps", "Alternate": "hurts"}


def test_a_macros_expansions_are_one_rule():
    advice = "flee: IF An Enemy IS (Near AND dir) THEN DO_NOT Movedir END"
    (rule,) = Agent("tutelage/Pengo-v0", advice=advice).report(20, max_steps=50).rules
    assert (rule.name, rule.expansions) == ("flee", 4)


@every_learner
def test_new_advice_is_relied_on_and_has_not_moved(learner):
    agent = Agent(Drift, learner=learner)
    agent.learn(3000)
    agent.advise("poor: IF obs[1] > 0.3 THEN 0 END")
    poor = agent.report(100)["poor"]
    assert min(poor.agrees, poor.reliance) > 0.8
    assert poor.moved < 0.1


def test_a_misplaced_threshold_is_seen_to_move():
    agent = Agent(Drift, advice="near: IF obs[1] > 0.5 THEN 1 ELSE 0 END")
    agent.learn(6000)
    near = agent.report(100)["near"]
    assert 0.05 < near.moved < 0.5
    (move,) = near.thresholds
    assert (move.written, move.shift) == ("obs[1] > 0.5", pytest.approx(-0.5, abs=0.15))


def test_a_rule_that_the_agent_goes_against_has_no_better_threshold():
    agent = Agent(Drift, advice="wrong: IF -0.9 < obs[1] < -0.2 THEN 1 END")
    agent.learn(3000)
    wrong = agent.report(100)["wrong"]
    assert wrong.agrees < 0.1
    assert wrong.thresholds == ()


@pytest.mark.parametrize(
    "make", [Drift, lambda: "tutelage/CartPole-v0", lambda: "CartPole-v1"], ids=range(3)
)
def test_a_report_in_slices_changes_nothing_and_equals_one_made_at_once(make):
    watched, alone = (Agent(make(), advice=PERFECT) for _ in range(2))
    for agent in (watched, alone):
        agent.learn(107)
        agent.advise("late: IF obs[0] > 0 THEN 0 END")
    whole, inquiry = watched.report(60), watched.inquiry(60)
    while inquiry.advance():
        watched.learn(7)
    alone.learn(watched.steps - alone.steps)
    assert_same_run(watched, alone)
    assert watched.usage() == alone.usage()
    assert [r.effect for r in inquiry.report().rules] == [r.effect for r in whole.rules]


def test_an_environment_that_ignores_seeds_has_every_episode_played():
    report = Agent(Unseeded, advice="rare: IF obs[1] > 0.999 THEN 1 END;" + PERFECT).report(50)
    assert "another episode" in " ".join(report.notes)
    assert report.episodes == 1 + 3 * 16


def test_lanes_are_paired_too():
    agent = Agent(lambda: gymnasium.vector.SyncVectorEnv([Drift] * 3), advice=MIXED)
    report = agent.report(200)
    assert report.episodes <= 200
    assert not any("another episode" in note for note in report.notes)
    for name, effect in EFFECTS.items():
        assert report[name].low < effect < report[name].high


def test_a_plans_choices_are_counted_and_valued(tmp_path):
    names = "LET x = obs[1]; ACTION Yes = 1; ACTION No = 0; ACTION Pass = 2"
    plan = """(top () :means ((high) (low)))
        (high () :requires ((> (x) 0)) :means ((Yes) (No)))
        (low () :requires ((< (x) -9)) :means ((Pass)))"""
    Agent(Drift, advice=names, plan=plan, discount=0.1).learn(1000, out=tmp_path)
    report = tutelage.load(tmp_path, Drift).report()
    high, yes, no, unused = report.choices
    assert (yes.plan, yes.name, yes.line, report.episodes) == ("high", "Yes", 2, 0)
    assert high.taken == yes.offered == no.offered == yes.taken + no.taken > 400
    assert yes.lately > 0.8
    assert yes.value - no.value == pytest.approx(1, abs=0.15)
    assert (unused.offered, unused.value) == (0, None)


def test_a_report_is_plain_data_and_can_be_given_up():
    agent = Agent(Drift, advice=MIXED)
    assert json.loads(json.dumps(asdict(agent.report(90))))["rules"][0]["verdict"] == "helps"
    assert agent.report(seconds=0).episodes == 0
    with pytest.raises(ZeroDivisionError):
        agent.report(progress=lambda spent, cap: 1 / (5 - spent))
    with pytest.raises(TutelageError, match="whole number"):
        agent.report(-1)
