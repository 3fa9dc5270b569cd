from itertools import count
from pathlib import Path

import pytest

import tutelage
from tutelage.live.following import Follower

CATCH = "catch: IF spin > 0 THEN Right END\n"
LEAN = "lean: IF angle < 0 THEN Left END\n"


class Following:
    """An agent that follows a file, by a clock that the test moves."""

    def __init__(self, path, text, agent=None):
        self.path, self.told, self._clock = path, [], count(step=0.2)
        path.write_text(text)
        self.agent = agent or tutelage.Agent("CartPole-v1")
        self._follower = Follower(self.agent, path, self.told.append)

    def wait(self, seconds=3):
        for _ in range(round(seconds / 0.2)):
            self._follower.poll(next(self._clock))

    def save(self, text, seconds=3):
        self.path.write_text(text)
        self.wait(seconds)

    @property
    def rules(self):
        return "".join(f"{rule.written}\n" for rule in self.agent.book.rules)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "pole.advice"


def test_rules_are_added_replaced_and_forgotten_and_the_rest_is_left_alone(file):
    following = Following(file, CATCH)
    identity = following.agent.book.rules[0].identity
    following.save(CATCH + LEAN, seconds=0.4)
    assert following.rules == CATCH + LEAN
    following.save(CATCH + LEAN.replace("< 0", "< 1"), seconds=0.4)
    assert following.rules == CATCH + LEAN.replace("< 0", "< 1")
    following.save("# only the layout changes\ncatch:  if spin>0 then right end")
    assert [rule.identity for rule in following.agent.book.rules] == [identity]
    following.save("")
    assert following.rules == ""
    assert [line.rpartition(": ")[2] for line in following.told] == [
        *("added catch.", "added lean.", "replaced lean."),
        *("replaced catch; forgot lean.", "forgot catch."),
    ]


def test_names_follow_the_file_too(file):
    following = Following(file, "LET a = spin; LET b = 1; IF a > 0 THEN Right END")
    following.save("LET a = angle; IF a > 0 THEN Right END")
    assert following.agent.book.declarations == ("LET a = angle",)
    assert following.rules == "rule_1: IF a > 0 THEN Right END\n"


@pytest.mark.parametrize("wrong", ["IF spn > 0 THEN Left END", "IF spin > ) THEN Left END"])
def test_a_broken_save_changes_nothing_and_is_reported_once_at_its_place(file, wrong, caplog):
    following = Following(file, CATCH + LEAN)
    following.save(f"{CATCH}\n  {wrong}", seconds=6)
    assert following.rules == CATCH + LEAN
    (warning,) = caplog.messages
    assert f"{file}:3:{6 if 'spn' in wrong else 13}: " in warning
    following.save(CATCH)
    assert following.rules == CATCH


@pytest.mark.parametrize("part", ["", CATCH, CATCH + LEAN[:12]])
def test_a_half_written_save_changes_nothing(file, part):
    following = Following(file, CATCH + LEAN)
    following.save(part, seconds=1.6)
    following.save(CATCH + LEAN)
    assert len(following.agent.history) == 1


def test_an_editor_may_save_by_renaming(file, caplog):
    following = Following(file, CATCH)
    file.rename(file.with_suffix(".old"))
    following.wait(1)
    file.with_suffix(".new").write_text(LEAN)
    file.with_suffix(".new").rename(file)
    following.wait(0.4)
    assert (following.rules, caplog.messages) == (LEAN, [])
    file.unlink()
    following.wait()
    assert following.rules == LEAN
    assert "Cannot read" in caplog.text


def test_other_line_endings_and_comments_are_no_change(file):
    rules = CATCH + LEAN.replace(" THEN", "\nTHEN")
    following = Following(file, rules)
    file.write_bytes(f"\ufeff# été\n{rules}".replace("\n", "\r\n").encode())
    following.wait()
    assert len(following.agent.history) == 1


def test_advice_from_elsewhere_is_neither_forgotten_nor_undone(file):
    following = Following(file, CATCH)
    following.agent.advise(f"FORGET catch; {LEAN}")
    following.save(f"{CATCH} ADD spin < 0 TO lean")
    following.save(f"{CATCH} ADD spin < 0 TO lean; LET unused = 1")
    assert following.rules == "lean: IF angle < 0 AND spin < 0 THEN Left END\n"


def test_a_rule_outlives_the_one_that_it_repeated(file):
    twin = CATCH.replace("catch", "twin")
    following = Following(file, CATCH + twin)
    following.save(twin)
    assert following.rules == twin


def test_train_follows_the_file_and_resume_finds_what_has_left_it(cli, monkeypatch):
    Path("pole.advice").write_text(CATCH)
    learn = tutelage.Agent.learn

    def learn_until_the_save_arrives(agent, steps, callback, **options):
        Path("pole.advice").write_text(CATCH + LEAN)
        options["callback"] = lambda progress: callback(progress) or len(agent.history) < 2
        return learn(agent, steps, **options)

    with monkeypatch.context() as patch:
        patch.setattr(tutelage.Agent, "learn", learn_until_the_save_arrives)
        assert "added lean" in cli("train CartPole-v1 --follow pole.advice --out run").err
    assert [advice.step > 0 for advice in tutelage.load("run").history] == [False, True]

    Path("pole.advice").write_text(LEAN)
    cli("resume run --follow ./pole.advice --steps 1")
    assert [rule.label for rule in tutelage.load("run").book.rules] == ["lean"]
    assert "Cannot read" in cli("train CartPole-v1 --follow missing.advice", status=2).err
    assert not Path("runs").exists()
