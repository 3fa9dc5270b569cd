"""The advice that one model has, and how it stands."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any, Self

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

from tutelage.agent.advisers import Adviser
from tutelage.agent.counsel import Advice, AnyAdvice, Counsel, restored
from tutelage.agent.setup import first_book, info_field, info_records
from tutelage.errors import TutelageError
from tutelage.names import shipped_names
from tutelage.sb3.observations import View
from tutelage.sb3.steering import Kept, Steer
from tutelage.sb3.trial import Trial
from tutelage.worlds import Codec
from tutelage.worlds.spaces import describe_spaces, info_fields

ON_TRIAL, DROPPED, TAUGHT, KEPT = "on trial", "dropped", "taught", "kept"


class Guide:
    """It outlives environments, and is saved with the model.

    Attributes:
        trial: Of the suggestions that have no verdict yet, if there are any.
        seen: The latest steps of the trial, for a `Lesson`. They are not saved.
        ages: By identity, the training steps for which each REWARD or PUNISH has been paid.
    """

    def __init__(self, view: View, env_id: str | None, names: str, info: list[dict[str, Any]]):
        self.view = view
        self.codec = Codec(view.spaces)
        self._setup = {"env_id": env_id, "names": names, "info": info}
        schema = replace(self.codec.schema, info=tuple(info_field(**field) for field in info))
        self.counsel = Counsel(first_book(schema, names, env_id))
        self.trial: Trial | None = None
        self.seen: deque[tuple[Any, Steer]] = deque()
        self.kept: list[Kept] = []
        self.ages: dict[str, int] = {}
        self._verdicts: dict[str, str] = {}  # by a rule's identity

    @classmethod
    def of(cls, env: VecEnv) -> Self:
        """A guide without advice, for an environment that has been reset."""
        view = View.of(env)
        spec = env.get_attr("spec", 0)[0] if env.has_attr("spec") else None
        names = shipped_names(spec and spec.id, view.spaces["action"]["kind"] == "Box")
        if names:  # they describe an id's own observations, which a wrapper may have changed
            inner = env.get_attr("unwrapped", 0)[0]
            if describe_spaces(inner.observation_space, inner.action_space) != view.spaces:
                names = ""
        info = info_fields(env.unwrapped.reset_infos[0])
        return cls(view, spec and spec.id, names, info_records(info))

    @classmethod
    def blank(cls, model: BaseAlgorithm) -> Self:
        """A guide that will have no advice, and so needs no environment."""
        spaces = describe_spaces(model.observation_space, model.action_space)
        return cls(View(spaces, scaled=False), None, "", [])

    @property
    def sways(self) -> bool:
        """Whether any rule has a say in which action is taken."""
        return bool(self.trial or self.kept or self.forbids)

    @property
    def forbids(self) -> bool:
        return any(rule.is_constraint for rule in self.counsel.book.rules)

    @property
    def status(self) -> dict[str, str]:
        """Of each rule that suggests an action, by label."""
        rules = (rule for rule in self.counsel.book.rules if rule.is_suggestion)
        return {rule.label: self._verdicts.get(rule.identity, ON_TRIAL) for rule in rules}

    def take(
        self, advice: AnyAdvice, step: int, source: str | None, sample: Callable[[], Any]
    ) -> bool:
        """Take advice, whole or not at all. New suggestions join a fresh trial."""
        old, new = self.counsel, self.counsel.taking(advice, step, step, source, True, sample)
        self.counsel = new
        paying = (rule.identity for rule in new.book.rules if rule.bonuses)
        self.ages = {rule: self.ages.get(rule, 0) for rule in paying}
        standing = [rule.identity for rule in new.book.rules if rule.is_suggestion]
        self.kept = [kept for kept in self.kept if not set(kept.rules).isdisjoint(standing)]
        untried = [rule for rule in standing if rule not in self._verdicts]
        if untried != (self.trial.rules if self.trial else []):
            self.trial = Trial(untried) if untried else None
            self.seen.clear()
        return new is not old

    def settle(self, verdict: str, resistance: float = 0.0) -> None:
        """End the trial."""
        assert self.trial
        self._verdicts |= dict.fromkeys(self.trial.rules, verdict)
        if verdict == KEPT:
            self.kept.append(Kept(self.trial.rules, resistance))
        self.trial = None
        self.seen.clear()

    def record(self) -> dict[str, Any]:
        """Everything but the functions, as data that JSON can hold."""
        return {
            "view": asdict(self.view),
            "setup": self._setup,
            "history": [asdict(advice) for advice in self.counsel.history],
            "trial": self.trial and asdict(self.trial),
            "kept": self.kept,
            "ages": self.ages,
            "verdicts": self._verdicts,
        }

    @classmethod
    def restore(cls, record: dict[str, Any], functions: Mapping[str, Adviser]) -> Self:
        guide = cls(View(**record["view"]), **record["setup"])
        history = [Advice(**advice) for advice in record["history"]]
        guide.counsel = restored(guide.counsel.book, history, [], dict(functions))
        if missing := [label for label in guide.counsel.function_entries if label not in functions]:
            pairs = ", ".join(f'"{label}": ...' for label in missing)
            raise TutelageError(
                "The model's advice has functions that its file could not bring back. Pass them: "
                f"load(path, advice_functions={{{pairs}}})."
            )
        guide.trial = record["trial"] and Trial(**record["trial"])
        guide.kept = [Kept(*kept) for kept in record["kept"]]
        guide.ages = record.get("ages", {})
        guide._verdicts = record["verdicts"]
        return guide
