"""A run that was damaged, or altered with care, either works or is refused with a reason."""

import random
import shutil
from collections import Counter

import numpy as np
import pytest

import tutelage
from tests.fuzz.samples import NAMES, TRENDING, Choice, Mixed, Trend
from tests.fuzz.tampering import damage, forge, opened
from tutelage.runs.folder import RunError

PLAN = """(top () :requires ((bind ?a (x)) (category ?t (t))) :means ((A) (B) (sub)))
(sub () :means ((C) (D)))"""
KINDS = {
    "guided": (Mixed, {"reuse": 8, "replay": 256, "hidden": 16}),
    "ppo": (Choice, {"learner": "ppo", "rollout": 16, "batch": 16, "epochs": 1, "hidden": 16}),
    "ratle": (Choice, {"learner": "ratle", "replay": "sequence", "replay_size": 4}),
    "plan": (Choice, {"plan": PLAN}),
    "compiled": (None, {"envs": 2, "reuse": 8, "replay": 256, "hidden": 16}),
}


def make_run(kind, folder):
    toy, options = KINDS[kind]
    if toy is None:
        agent = tutelage.Agent("tutelage/CartPole-v0", advice="IF spin > 0 THEN 1 END", **options)
    else:
        first = [NAMES + toy.names, toy.never, Trend()]
        agent = tutelage.Agent(lambda: toy(strict=False), advice=first, **options)
    agent.learn(35)
    if toy and not agent.plan:
        agent.advise(";".join((toy.rules[1], toy.rules[5], TRENDING)))
        agent.advise(toy.hunch)
        agent.advise("FORGET plain", at=80)
    agent.learn(38)
    agent.save(folder)


def use_run(kind, folder):
    toy = KINDS[kind][0]
    own = {"env": lambda: toy(strict=False), "functions": [Trend(), toy.hunch]} if toy else {}
    agent = tutelage.load(folder, **own)
    agent.usage()
    agent.learn(40, target=1e9)
    agent.report(12, max_steps=10)
    assert len(agent.episodes)


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_run_works_or_is_refused(kind, tmp_path):
    make_run(kind, tmp_path / "sound")
    outcomes = Counter()
    for seed in range(40):
        dice, folder = random.Random(seed), tmp_path / str(seed)
        shutil.copytree(tmp_path / "sound", folder)
        print((forge if seed % 8 else damage)(dice, folder))
        try:
            use_run(kind, folder)
            outcomes["worked"] += 1
        except tutelage.TutelageError:
            outcomes["refused"] += 1
    assert min(outcomes["worked"], outcomes["refused"]) >= 5


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("guided", {"trainer/trail": -1}),
        ("guided", {"trainer/trail": 2}),  # a slot, but of another component
        ("guided", {"trainer/seed": -1}),
        ("guided", {"trainer/carried": 1.0}),
        ("guided", {"trainer/tally": 1e9}),
        ("guided", {"learner/counts": 2**30}),
        ("plan", {"learner/traces": 0, "learner/counts": [1, 40]}),
    ],
)
def test_what_would_mislead_a_kernel_or_the_environment_is_refused(kind, changes, tmp_path):
    make_run(kind, tmp_path)
    with opened(tmp_path) as (_, _, arrays):
        for name, value in changes.items():
            arrays[name] = np.full_like(arrays[name], value)
    with pytest.raises(RunError, match="damaged"):
        use_run(kind, tmp_path)


def test_an_amount_outside_the_space_is_not_replayed(tmp_path, caplog):
    make_run("guided", tmp_path)
    with opened(tmp_path) as (_, _, arrays):
        arrays["trainer/amounts"] = arrays["trainer/amounts"] + 5
    use_run("guided", tmp_path)
    assert "fresh episode" in caplog.text


def test_a_run_cannot_ask_for_more_processes_than_it_trained(tmp_path):
    make_run("compiled", tmp_path)
    with opened(tmp_path) as (setup, _, _):
        setup["envs"] = setup["lanes"] = 3
    with pytest.raises(RunError, match="number of environments"):
        tutelage.load(tmp_path)
