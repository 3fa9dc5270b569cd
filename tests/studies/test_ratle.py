import numpy as np
import pytest

from tutelage import Agent
from tutelage.studies.ratle.arms import Arm, advice_text
from tutelage.studies.ratle.findings import Gain
from tutelage.studies.ratle.reproduce import STUDY
from tutelage.studies.ratle.trials import trial


@pytest.mark.parametrize(
    ("name", "count"),
    [("SimpleMoves", 20), ("NonLocalMoves", 12), ("ElimEnemies", 12), ("Surrounded", 13)],
)
def test_the_papers_advice_expands_to_its_number_of_rules(name, count):
    agent = Agent("tutelage/Pengo-v0", learner="ratle", advice=advice_text(name))
    assert sum(rule.expansions for rule in agent.book.rules) == count


def test_advice_soon_helps_the_papers_learner():
    plain, advised = (
        np.array([trial(**job)["tests"][0]["reward"] for job in arm.jobs(quick=False)])
        for arm in (Arm(advice, {200: 200}, networks=5) for advice in ({}, {"SimpleMoves": 100}))
    )
    assert Gain(advised, plain).better


def test_a_tests_tallies_add_up_to_its_reward():
    (test,) = trial(**Arm({"SimpleMoves": 0}, {0: 200}).jobs(quick=False)[0])["tests"]
    captures = 0.7 * test["food"] + 0.9 * test["enemies"] - test["reward"]
    assert 0.8 < captures <= 1 + 1e-9
    assert 200 * captures == pytest.approx(round(200 * captures))


def test_the_quick_version_writes_every_table_and_resumes(cli, tmp_path):
    found = cli("reproduce ratle --quick --workers 1 --out found --json").json["experiments"]
    assert list(found) == list(STUDY.experiments)
    assert "| SimpleMoves | 1.91 |" in (tmp_path / "found/table3.md").read_text()
    assert (tmp_path / "found/figure9.png").stat().st_size > 10_000

    trials = sorted((tmp_path / "found/trials").iterdir())
    written = [file.stat().st_mtime_ns for file in trials]
    again = cli("reproduce ratle --quick --only table7 --out found --json").json["experiments"]
    assert again == {"table7": found["table7"]}
    assert written == [file.stat().st_mtime_ns for file in trials]


def test_an_unknown_experiment_is_refused(cli):
    assert "table3" in cli("reproduce ratle --only tabel3", status=2).err
