"""Random lives of an agent, in which all its features meet."""

import json
import random
from contextlib import suppress
from dataclasses import asdict

import pytest

import tutelage
from tests.agent.envs import assert_same_run, every_learner
from tests.fuzz.mutation import mutated_advice
from tests.fuzz.samples import EDITS, NAMES, TOYS, TRENDING, Choice, Trend
from tutelage.language import AdviceError


def life(seed, learner):
    """An environment, and rounds of advice, its delay and steps of training."""
    dice = random.Random(seed)
    toy = Choice if learner == "ratle" else dice.choice(TOYS)
    events = []
    for _ in range(4):
        pieces = dice.sample(toy.rules, 3)
        pieces += [mutated_advice(dice, rule, toy.never) for rule in dice.sample(toy.rules, 4)]
        pieces += dice.choice(([], [toy.hunch], [Trend, TRENDING])) + dice.sample(EDITS, 5)
        events.append((pieces, dice.choice((None, None, 17)), dice.randrange(1, 45)))
    return seed, toy, learner, events


def live(folder, seed, toy, learner, events):
    """One agent is left in peace. Its twin is looked at in every way, saved and opened again."""
    small = {"guided": {"reuse": 8, "replay": 256}, "ppo": {"rollout": 32, "batch": 16}}
    first = [NAMES + toy.names, toy.never]
    calm, busy = (
        tutelage.Agent(toy, seed=seed, advice=first, learner=learner, **small.get(learner, {}))
        for _ in range(2)
    )
    looks = [predict, judge, hand_back, spectate]
    random.Random(seed).shuffle(looks)
    for (pieces, delay, steps), look in zip(events, looks, strict=True):
        for agent in (calm, busy):
            for piece in pieces:
                with suppress(tutelage.TutelageError):
                    at = delay and agent.steps + delay
                    agent.advise(piece() if piece is Trend else piece, at=at)
            agent.learn(steps)
            agent.prune()
        look(busy, toy)
        busy.save(folder)
        busy = tutelage.load(folder, toy, functions=[toy.hunch, Trend()])
    for agent in (calm, busy):
        agent.learn(25)
    assert_same_run(calm, busy)
    assert calm.usage() == busy.usage()


def predict(agent, toy):
    env, state, over = toy(), None, False
    observation, info = env.reset(seed=1)
    while not over:
        str(agent.explain(observation, state, state is None, info=info))
        action, state = agent.predict(observation, state, state is None, False, info=info)
        observation, _, ended, cut, info = env.step(action)
        over = ended or cut


def judge(agent, toy):
    json.dumps(asdict(agent.report(40)), allow_nan=False)
    agent.check(2)


def hand_back(agent, toy):
    text = agent.rules(limit=30, steps=150)
    names = [Trend()] if "trend" in text else []
    tutelage.Agent(toy, advice=[*names, text]).try_advice(5)


def spectate(agent, toy):
    agent.evaluate(2)
    agent.try_advice(2)
    spectator = agent.spectator()
    moments = [spectator.step() for _ in range(12)]
    assert {moment.ending for moment in moments} <= {None, "The episode ended.", "Time ran out."}
    sights = [moment.sight for moment in moments if moment.sight]
    for draft in (*toy.rules[-3:], 'IF info["hint"] > x THEN A END', *EDITS[:8]):
        with suppress(AdviceError):
            spectator.rehearse(draft, "draft", sights)


@every_learner
@pytest.mark.parametrize("seed", [1])
def test_watching_judging_and_reopening_change_nothing_and_never_holds(learner, seed, tmp_path):
    live(tmp_path, *life(seed, learner))
