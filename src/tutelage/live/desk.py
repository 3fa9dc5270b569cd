"""The answer to each of the page's messages."""

import json
import time
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, assert_never

from tutelage.agent.agent import Agent
from tutelage.agent.notices import log
from tutelage.agent.reporting.inquiry import Inquiry
from tutelage.agent.reporting.report import RuleReport, effect_text
from tutelage.agent.watching.spectator import Spectator
from tutelage.errors import TutelageError
from tutelage.language import AdviceError
from tutelage.live.catalogue import catalogue
from tutelage.live.curve import Curve
from tutelage.live.messages import Check, Give, Judge, Look, Message, Restart, Survey, Train
from tutelage.live.reel import Reel
from tutelage.worlds import UserCodeError

_MOST_COUNTED = 500  # rules whose counts are sent, the latest first


class Desk:
    """What the page has asked for and what it is told. Only the agent's thread may use it.

    Attributes:
        training: Whether training should run.
        notice: Why it does not, unless the user paused it.
        inquiry: The trials for verdicts, while they are under way.
    """

    def __init__(self, agent: Agent, spectator: Spectator, title: str):
        self._agent, self._spectator, self._title = agent, spectator, title
        self.training = True
        self.notice: str | None = None
        self.inquiry: Inquiry | None = None
        self.reel = Reel(agent, spectator)
        self._curve = Curve()
        self._broken = False
        self._verdicts: dict[tuple[str, str], dict[str, Any]] = {}
        self._judged: dict[str, Any] | None = None
        self._next_posting = 0.0

    def pause(self, notice: str, broken: bool = False) -> None:
        """Stop training. If the advice has `broken` it, the next advice starts it again."""
        self.training, self.notice, self._broken = False, notice, broken

    def advised(self) -> None:
        if self._broken:
            self._train(True)

    def judge(self, seconds: float) -> None:
        """Play trials for that long, or to the end of the episode that is then under way."""
        deadline = time.monotonic() + seconds
        try:
            while self.inquiry and time.monotonic() < deadline:
                if not self.inquiry.advance():
                    self._close_inquiry()
        except (TutelageError, UserCodeError) as error:
            self._close_inquiry(f"The trials stopped. {error}")
        if self.inquiry and (began := time.monotonic()) > self._next_posting:
            self._post(rule for rule in self.inquiry.report().rules if rule.verdict != "unsure")
            self._next_posting = began + 1 + 20 * (time.monotonic() - began)  # long runs are slow

    def answer(self, message: Message) -> bytes:
        try:
            if isinstance(message, Look):
                return self._look(message)
            reply = self._reply(message)
        except AdviceError as error:
            reply = {"mistakes": [self._mistake(asdict(each)) for each in error.diagnostics]}
        except TutelageError as error:
            reply = {"mistakes": [{"message": str(error), "fix": ""}]}
        except Exception:
            log.exception("The page could not be answered. Training goes on.")
            raise
        return json.dumps(reply).encode()

    def _reply(self, message: Survey | Check | Give | Restart | Train | Judge) -> dict[str, Any]:
        match message:
            case Survey(edition):
                return self._survey(edition)
            case Check(text, episode):
                return self._check(text, episode)
            case Give(text):
                if not self._agent.advise(text, source=self._source):
                    return {"given": False}
                self.advised()
                return {"given": True, "step": self._agent.steps, "next": self.reel.next_choice()}
            case Restart(again):
                self._spectator.restart(again)
            case Train(on):
                self._train(on)
            case Judge(on):
                self._close_inquiry()
                if on:
                    self.inquiry, self._judged = self._agent.inquiry(), None
            case _:
                assert_never(message)
        return {"next": self.reel.last + 1}

    def _train(self, on: bool) -> None:
        self.training, self.notice, self._broken = on, None, False

    @property
    def _source(self) -> str:
        """What the history will call the next advice from the page."""
        return f"page {len(self._agent.history) + 1}"

    def _mistake(self, found: dict[str, Any]) -> dict[str, Any]:
        """A new definition can break an earlier rule, whose place is not in the editor."""
        if found["source"] == self._source:
            return found
        message = "{source}, line {line}: {message}".format_map(found)
        return {"message": message, "fix": found["fix"]}

    def _look(self, look: Look) -> bytes:
        reel = self.reel
        in_time = reel.play(look.until) if self.training else reel.play(look.until, share=1.0)
        head = json.dumps({"start": reel.start, "last": reel.last, "slowed": not in_time})
        return b'%s, "frames": %s}' % (head[:-1].encode(), reel.json(look.after, look.until))

    def _check(self, text: str, episode: int) -> dict[str, Any]:
        sights = self.reel.sights(episode)
        rehearsal = self._spectator.rehearse(text, self._source, list(sights.values()))
        if rehearsal is None:
            return {"new": False}
        frames, fault = list(sights), rehearsal.fault
        rules = [
            {"name": name, "at": [(frames[index], *rest) for index, *rest in applications]}
            for name, applications in rehearsal.rules.items()
        ]
        return {
            "new": True,
            "steps": len(frames),
            "rules": rules,
            "more": rehearsal.more,
            "fault": fault and {"frame": frames[fault[0]], "message": fault[1]},
        }

    def _survey(self, edition: int) -> dict[str, Any]:
        agent, spectator = self._agent, self._spectator
        self._curve.add(spectator.new_episodes())
        rules = agent.book.rules[-_MOST_COUNTED:]
        usage = agent.usage()[-_MOST_COUNTED:]
        return {
            "title": self._title,
            "planned": agent.plan is not None,
            "fps": spectator.fps,
            "own_episodes": spectator.override is None,
            "no_picture": spectator.notice,
            "training": self.training,
            "notice": self.notice,
            "steps": agent.steps,
            "time": time.monotonic(),
            "episodes": self._curve.episodes,
            "curve": self._curve.columns(),
            "edition": len(agent.history),
            "catalogue": None if edition == len(agent.history) else catalogue(agent),
            "usage": [
                {"name": use.name, "applied": use.applied, "lately": use.lately}
                | self._verdicts.get((rule.label, rule.text), {})
                for rule, use in zip(rules, usage, strict=True)
            ],
            "judging": self.inquiry and (self.inquiry.spent, self.inquiry.cap),
            "judged": self._judged,
        }

    def _close_inquiry(self, *notes: str) -> None:
        if self.inquiry:
            report, self.inquiry = self.inquiry.report(), None
            self._post(report.rules)
            self._judged = {"step": report.steps, "notes": [report.cost, *notes, *report.notes]}

    def _post(self, rules: Iterable[RuleReport]) -> None:
        self._verdicts = {
            (rule.name, rule.text): {
                "verdict": rule.verdict,
                "effect": effect_text(rule),
                "note": rule.note,
            }
            for rule in rules
        }
