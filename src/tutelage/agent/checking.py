"""What sampled episodes reveal about advice."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from tutelage.agent.player import Player
from tutelage.agent.playing import Arena
from tutelage.circuit.layout import DO, NEVER
from tutelage.schema import spell
from tutelage.stepping.seat import obey, wander

_MOST_CLASHES = 20


def check(arena: Arena, episodes: int) -> list[str]:
    """Warnings from half the episodes played by the rules, and half at random to see more."""
    survey = _Survey(arena.players[0])
    arena.watch = survey.see
    for arena.policy, share in ((obey, episodes - episodes // 2), (wander, episodes // 2)):
        if share:
            arena.play(share)
    return [*unseen_info(arena.players), *survey.warnings(episodes)]


def unseen_info(players: list[Player]) -> list[str]:
    return [
        f"{spell(field.path, 'info')} never appeared, so advice read it as 0. Check its spelling."
        for field, _ in players[0].wiring.info_inputs
        if not any(field.path in player.info_seen for player in players)
    ]


class _Survey:
    def __init__(self, player: Player):
        self._book = player.counsel.book
        self._votes, self._bonuses = player.wiring.circuit.votes, player.wiring.circuit.bonuses
        self._preferences = player.wiring.circuit.disputes.preferences
        sizes = np.diff(player.codec.schema.first_slots)
        self._component = np.repeat(np.arange(len(sizes)), sizes).tolist()
        self._states = 0
        self._applied: Counter[int] = Counter()
        self._heard: set[int] = set()
        self._clashes: Counter[tuple[int, int]] = Counter()
        self._examples: dict[tuple[int, int], str] = {}
        self._overruled: Counter[tuple[int, int]] = Counter()

    def see(self, player: Player) -> None:
        votes = player.votes()
        self._states += 1
        reading = player.handle.value.percept.reading
        self._applied.update(set(self._votes.rule[reading.truth[self._votes.unit]].tolist()))
        paid = self._bonuses.rows[reading.truth[self._bonuses.rows[:, 0]], 2]
        self._applied.update(set(self._bonuses.rules[paid].tolist()))
        self._heard.update(rule for rule, _, _ in votes)
        passed_over = set(reading.slots[self._preferences].tolist())  # so PREFER has settled it
        wishes: dict[tuple[int, int], set[int]] = defaultdict(set)
        objections: dict[tuple[int, int], int] = {}
        for rule, kind, slot in votes:
            if slot in passed_over and kind != NEVER:
                continue
            if kind == DO:
                wishes[rule, self._component[slot]].add(slot)
            else:
                objections.setdefault((slot, kind == NEVER), rule)

        # One rule stands for all that want the same, or 10,000 rules would make 50 million pairs.
        speakers: dict[frozenset[int], tuple[int, int]] = {}
        for wish, slots in wishes.items():
            speakers.setdefault(frozenset(slots), wish)
        clashes = {}
        for (ours, (rule, part)), (theirs, (other, other_part)) in combinations(
            speakers.items(), 2
        ):
            if part == other_part and not ours & theirs:
                clashes[rule, other] = f"{self._names(ours)} against {self._names(theirs)}"
        overruled = set()
        for (rule, _), slots in wishes.items():
            if all((slot, True) in objections for slot in slots):
                overruled.add((rule, objections[min(slots), True]))
            elif all((slot, False) in objections for slot in slots):
                names = self._names(frozenset(slots))
                clashes[rule, objections[min(slots), False]] = f"{names} against DO_NOT {names}"
        self._overruled.update(overruled)
        self._clashes.update(clashes.keys())
        self._examples |= clashes

    def warnings(self, episodes: int) -> Iterator[str]:
        for rule in sorted(
            {*self._votes.rule.tolist(), *self._bonuses.rules.tolist()} - {*self._applied}
        ):
            yield (
                f"{self._rule(rule)} never applied in {episodes} sampled episodes "
                f"({self._states:,} states). Check its condition and its units."
            )
        for rule in sorted(self._applied.keys() - self._heard):
            written = self._book.rules[rule]
            if not (written.is_constraint or written.bonuses):
                yield (
                    f"{self._rule(rule)} never had a say: wherever it applied, a more confident "
                    "rule or an opposite PREFER overrode it, or what it prefers was ruled out."
                )
        for (rule, other), times in islice(self._clashes.most_common(), _MOST_CLASHES):
            yield (
                f"{self._rule(rule)} and {self._rule(other)} contradict each other in {times:,} "
                f"of {self._states:,} sampled states ({self._examples[rule, other]}). Narrow one "
                "of them or give it a CONFIDENCE, unless either action will do."
            )
        for (rule, other), times in self._overruled.items():
            if times == self._applied[rule]:
                yield (
                    f"{self._rule(rule)} and {self._rule(other)} contradict each other: wherever "
                    "the first applied, the second forbade its action. Remove or narrow one."
                )

    def _rule(self, index: int) -> str:
        rule = self._book.rules[index]
        return f"`{rule.label}` ({rule.source}, line {rule.line})"

    def _names(self, slots: frozenset[int]) -> str:
        return " or ".join(self._book.action_name(slot) for slot in sorted(slots))
