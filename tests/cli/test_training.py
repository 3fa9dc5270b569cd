import json
import shlex
from pathlib import Path

import pytest
from PIL import Image

import tutelage
from tutelage.cli import training


def test_train_then_resume_counts_all_steps_and_draws_the_curve(cli):
    first = cli("train CartPole-v1 --steps 300 --out 'my run.é' --json").json
    assert first.items() >= {"run": "my run.é", "steps": 300, "eval_steps": 0}.items()
    assert first["reached"] is None
    assert cli("resume 'my run.é' --steps 0.2k --json").json["steps"] == 500
    with Image.open("my run.é/curve.png") as picture:
        assert picture.format == "PNG"


def test_advice_arrives_at_its_step_across_a_resume_and_is_marked(cli):
    line = "--advice-at 250 right.advice --advice-at 100 wrong.advice --steps 200 --out run"
    assert "right.advice is still to be given" in cli(f"train coin.py:Coin {line}").err
    cli("resume run --env coin.py:Coin --steps 100")
    (axes,) = tutelage.load("run").curve().axes
    marks = [(text.xy[0], text.get_text()) for text in axes.texts]
    assert marks == [(100, "wrong.advice"), (250, "right.advice")]


def test_default_folders_never_collide(cli):
    runs = [cli("train coin.py:Coin --steps 10 --json").json["run"] for _ in range(2)]
    assert runs == ["runs/Coin", "runs/Coin-2"]


def test_training_ends_by_itself_whichever_limits_are_left_out(cli, monkeypatch):
    monkeypatch.setattr(training, "DEFAULT_STEPS", 120)
    monkeypatch.setattr(training, "DEFAULT_STEPS_TO_TARGET", 240)
    assert cli("train coin.py:Coin --json").json["steps"] == 120
    missed = cli("train coin.py:Coin --target 11 --json").json
    assert (missed["steps"], missed["reached"]) == (240, False)
    assert cli("train coin.py:Coin --time 0.05s --json").json["reached"] is None


def test_a_target_stops_training(cli):
    line = "train coin.py:Coin --advice right.advice --target 9 --eval-schedule suite --json"
    result = cli(line).json
    assert result["reached"] is True
    assert 500 <= result["steps"] < 1000
    assert result["eval_steps"] == 1200


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ("--steps 100 --target 9", "too soon to test the target of 9"),
        ("--steps 520 --target 9", "Reached the target of 9"),
        ("--steps 520 --target 11", "Did not reach the target of 11"),
    ],
)
def test_a_target_is_called_missed_only_if_it_was_tested(cli, flags, verdict):
    assert verdict in cli(f"train coin.py:Coin --advice right.advice {flags}").out


def test_settings_and_environment_arguments_are_kept(cli):
    flags = "--env-arg pay=2.5 --set discount=0.5 --advice right.advice --steps 0 --out run"
    cli(f"train coin.py:Coin {flags}")
    assert tutelage.load("run").settings.discount == 0.5
    score = cli("eval run --env coin.py:Coin --episodes 3 --json").json
    assert (score["mean"], score["stderr"], score["episodes"]) == (25, 0, 3)


@pytest.mark.parametrize("command", ["eval run", "resume run --steps 10"])
@pytest.mark.parametrize("adviser", ["call", "Caller"])
def test_a_run_that_needs_code_prints_a_line_that_works(cli, command, adviser):
    cli(f"train coin.py:Coin --advice coin.py:{adviser} --steps 20 --out run")
    line = cli(command, status=2).err.splitlines()[-1]
    expected = f"tutelage {command} --env coin.py:Coin --advice coin.py:{adviser}"
    assert shlex.split(line) == expected.split()
    cli(line.strip().removeprefix("tutelage"))
    assert len(json.loads(Path("run/advice.json").read_text())) == 1


def test_an_exception_in_the_environment_saves_and_shows_the_users_traceback(cli):
    result = cli("train coin.py:Coin --env-arg fails_at=35 --out run --json", status=1)
    assert 'coin.py", line' in result.err
    assert "RuntimeError: the simulator broke" in result.err
    assert str(Path(tutelage.__file__).parent) not in result.err
    assert "the simulator broke" in result.json["error"]
    assert tutelage.load("run").steps == 34
    assert Path("run/curve.png").is_file()


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("train CartPol-v1", "CartPole"),
        ("train Pendulum-v1 --learner ratle", "ontinuous"),
        ("train coin.py:Coyn", "coin.py:Coin"),
        ("train coin.py:Coin --advice absent.advice", "absent.advice"),
        ("train coin.py:Coin --advice coin.py:cal", "coin.py:call"),
        ("train coin.py:Coin --advice-at 50 typo.advice", "# [bold]loud[/]"),
        ("train coin.py:Coin --advice-at soon right.advice", "soon"),
        ("train coin.py:Coin --steps -5", "steps"),
        ("train coin.py:Coin --time 5years", "time"),
        ("train coin.py:Coin --target nan", "finite"),
        ("train coin.py:Coin --set discont=0.9", "discount"),
        ("train coin.py:Coin --set discount=high", "discount"),
        ("train coin.py:Coin --set seed=3", "seed"),
        ("train coin.py:Coin --env-arg pay", "KEY=VALUE"),
        ("train coin.py:Coin --env-arg pey=1", "pey"),
        ("train coin.py:Coin --learner magic", "magic"),
        ("train coin.py:Coin --out .", "not an empty folder"),
        ("resume absent", "not a run"),
        ("eval absent", "not a run"),
        ("eval run --advice right.advice", "tutelage resume run --advice right.advice"),
        ("eval run --video film.txt", ".gif"),
    ],
)
def test_a_mistake_is_refused_with_its_fix_and_leaves_nothing_behind(cli, line, hint):
    result = cli(line, status=2)
    assert hint in result.err
    assert "Traceback" not in result.err
    assert result.out == ""
    assert not Path("runs").exists()


def test_a_video_of_an_environment_that_cannot_draw_says_what_to_add(cli):
    cli("train coin.py:Coin --steps 0 --out run")
    assert "render()" in cli("eval run --env coin.py:Coin --video a.gif", status=2).err
    assert not Path("a.gif").exists()


def test_a_video_shows_the_episode_and_leaves_the_score_alone(cli):
    import imageio_ffmpeg

    cli("train CartPole-v1 --steps 0 --out run")
    line = "eval run --episodes 1 --max-steps 6 --json"
    assert cli(f"{line} --video a.gif").json == cli(f"{line} --video a.mp4").json == cli(line).json
    with Image.open("a.gif") as picture:
        assert picture.size == (600, 400)
        assert picture.n_frames > 1
    assert imageio_ffmpeg.count_frames_and_secs("a.mp4")[0] == 7
