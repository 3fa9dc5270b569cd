import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from tutelage import TutelageError
from tutelage.studies.compare import compare

QUICK = "compare coin.py:Coin --steps 60 --episodes 2 --workers 1"


def trials():
    return {file: file.stat().st_mtime_ns for file in Path("runs").rglob("*.json")}


def test_good_advice_is_found_to_help_without_a_target(cli):
    result = cli(f"{QUICK} --advice right.advice --seeds 6 --steps 60 --json").json
    assert result["verdict"].startswith("The advice helped")
    assert result["training_return"]["gain"]["low"] > 0
    assert result["steps_to_target"] is None
    assert Path(result["plot"]).is_file()


def test_the_table_shows_misses_and_the_last_line_is_the_verdict(cli):
    out = cli(f"{QUICK} --advice right.advice --seeds 2 --target 11 --steps 500").out
    assert "not reached" in out
    assert "0 of 2" in out
    assert out.splitlines()[-1].startswith("Too few seeds")


def test_the_table_writes_large_returns_out(cli):
    out = cli(f"{QUICK} --advice right.advice --seeds 1 --env-arg pay=5000").out
    assert "50,000" in out
    assert "e+" not in out


def test_a_final_return_from_episodes_that_were_cut_says_so(caplog):
    Path("endless.py").write_text(Path("coin.py").read_text().replace("self.left == 0", "False"))
    compare("endless.py:Coin", Path("right.advice"), seeds=1, steps=5, episodes=1, workers=1)
    assert "had not ended after 10,000 steps" in caplog.text


def test_training_goes_on_past_the_target():
    advice = Path("right.advice")
    (trial,) = compare("coin.py:Coin", advice, seeds=1, steps=900, target=9, workers=1).advised
    assert 500 <= trial.steps_to_target < 800 < trial.curve[0][-1]


def test_finished_seeds_are_kept_until_anything_that_matters_changes(cli):
    line = f"{QUICK} --advice right.advice --seeds"
    cli(f"{line} 1")
    first = trials()
    cli(f"{line} 2")
    assert len(trials()) == 4
    assert first.items() < trials().items()

    cli(f"{line} 1 --set discount=0.5")
    cli(f"{line} 1 --env-arg pay=2")
    Path("right.advice").write_text("IF obs == 1 THEN 1 END")
    cli(f"{line} 1")
    Path("coin.py").write_text(Path("coin.py").read_text().replace("pay=1.0", "pay=3.0"))
    cli(f"{line} 1")
    assert len(trials()) == 12


def kept_after(env, advice):
    compare(env, advice, seeds=1, steps=5, episodes=1, workers=1, out="runs")
    return len(trials())


def test_a_script_that_defines_its_own_classes_resumes():
    def run_script(text):
        names = {"__name__": "__main__"}
        exec(text, names)
        return kept_after(names["Coin"], names["Caller"]())

    script = Path("coin.py").read_text()
    assert run_script(script) == run_script(script) == 2
    assert run_script(script.replace("pay=1.0", "pay=3.0")) == 4


def test_results_are_filed_under_a_registration_and_a_partial_function(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("hints.py").write_text("def hint(side, obs):\n    return side\n")
    Path("coins.py").write_text(Path("coin.py").read_text())
    advice = partial(import_module("hints").hint, 1)
    spec = gymnasium.envs.registration.EnvSpec("Coin-v0", "coins:Coin")
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    assert kept_after(spec.id, advice) == kept_after(spec.id, advice) == 2
    spec.kwargs = {"pay": 2}
    assert kept_after(spec.id, advice) == 4
    Path("hints.py").write_text("def hint(side, obs):\n    return 1 - side\n")
    assert kept_after(spec.id, advice) == 6
    del sys.modules["hints"], sys.modules["coins"]


def test_editing_the_environment_midway_stops_the_comparison():
    def edit(done, total):
        if done == 1:
            Path("coin.py").write_text(Path("coin.py").read_text() + "# edited")

    with pytest.raises(TutelageError, match=r"coin\.py changed"):
        compare("coin.py:Coin", Path("right.advice"), steps=20, workers=1, progress=edit)


def test_a_never_rule_keeps_a_term_from_an_earlier_file():
    advice = ["IF obs == 0 THEN INFER Tails END", "IF Tails THEN NEVER 1 ELSE NEVER 0 END"]
    result = compare("coin.py:Coin", advice, seeds=1, steps=20, episodes=1, workers=1)
    assert result.unadvised[0].training_return == 10


def test_both_arms_keep_declarations_and_never_rules():
    advice = "LET side = obs; IF side == 0 THEN NEVER 1 END; IF side == 1 THEN NEVER 0 END"
    result = compare("coin.py:Coin", advice, seeds=1, steps=50, episodes=2, workers=1)
    assert result.advised == result.unadvised
    assert "both arms keep the names and the NEVER rules" in result.verdict
    assert result.unadvised[0].training_return == 10


def test_workers_give_the_numbers_that_one_process_gives():
    advice = [Path("coin.py:call"), lambda obs: None]
    one, two = (
        compare("coin.py:Coin", advice, seeds=1, steps=50, episodes=2, workers=workers)
        for workers in (1, 2)
    )
    assert one == two
    assert one.advised != one.unadvised


def test_python_may_pass_numpy_numbers_and_advice_by_source():
    advice, common = Path("right.advice"), {"episodes": 1, "workers": 1}
    usual = compare("coin.py:Coin", advice, seeds=1, steps=20, **common)
    odd = compare("coin.py:Coin", {"mine": advice}, seeds=np.int64(1), steps=np.int64(20), **common)
    assert odd == usual
    with pytest.raises(TutelageError, match="seeds=range"):
        compare("coin.py:Coin", advice, seed=3)
    with pytest.raises(TutelageError, match="no advice"):
        compare("coin.py:Coin", None)


def test_what_cannot_be_compared_is_refused(cli):
    assert "no advice" in cli(QUICK, status=2).err
    assert "osb" in cli(f"{QUICK} --advice typo.advice", status=2).err
    assert "`steps` is not" in cli(f"{QUICK} --advice right.advice --set steps=9", status=2).err
    assert "step 500" in cli(f"{QUICK} --advice right.advice --target 5", status=2).err
    assert "Cannot write" in cli(f"{QUICK} --advice right.advice --out coin.py/x", status=2).err
    assert not Path("runs").exists()
    with pytest.raises(TutelageError, match="factory"):
        compare(gymnasium.make("CartPole-v1"), Path("pole.advice"))
