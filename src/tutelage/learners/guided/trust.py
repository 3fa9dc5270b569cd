"""How far to trust the advice, from the returns of episodes played with it and without it.

Training alternates between *guided* episodes and the learner's *own*. Their recent returns decide
what share of the steps the advice guides, and whether it also decides the agent's best action.
"""

import math
from typing import NamedTuple

import numpy as np

from tutelage.arrays import Doubles
from tutelage.jit import kernel

OWN = 0
GUIDED = 1

_OWN_SHARE = 0.4  # of all steps are the learner's own, however good the advice,
_OWN_FLOOR = 0.07  # or as few as this, if its episodes drag on for far longer than guided ones
_LEAST = 0.05  # of the rest stays guided, so advice that was dropped too soon can come back
_MAX_WEIGHT = 0.4  # of one episode in a mean
_LEAST_SPAN = 300  # steps behind a mean
_SPAN_SHARE = 0.03  # of all steps are behind a mean, if that is more
_CLEAR_LEAD = 0.7  # standard errors
_WIDE_LEAD = 0.5  # deviations of one return
_CLEAR_LOSS = -2.0  # unseats advice that has only just arrived; ever less will do after that
_REVIEW = 20  # steps between two judgements of such advice
_SAMPLING = 16  # of so many states of untried advice, one counts towards the scale of the inputs
_LONGEST = 2000  # steps; a longer episode is judged in parts

# Columns of `Trust.arms`.
_EPISODES = 0
_MEAN = 1
_NOISE = 2  # the share of one return's variance that the mean has
_LENGTH = 3

# Entries of `Trust.record`.
_VARIANCE = 0
_SAMPLES = 1  # behind that
_LOSSES = 2  # guided episodes in a row that did not beat the learner's own
_SHARE = 3
_CREDIT = 4  # steps that the advice is owed
_STEPS = 5  # since advice last arrived

# Columns of `Trust.spells`.
ARM = 0
STEPS = 1
_RETURN = 2
_MISSED = 3  # steps of its episode that the spell's arm did not play


class Trust(NamedTuple):
    arms: Doubles
    record: Doubles
    spells: Doubles  # per lane, the episode or part of one that is under way


def new_trust(lanes: int) -> Trust:
    return Trust(np.zeros((2, 4)), np.zeros(6), np.zeros((lanes, 4)))


def renew(trust: Trust) -> None:
    """Give new advice a fresh chance, starting with the episodes that are under way."""
    trust.arms[GUIDED] = trust.record[_LOSSES] = trust.record[_CREDIT] = trust.record[_STEPS] = 0
    trust.record[_SHARE] = 1 - _OWN_SHARE
    trust.spells[:, ARM] = GUIDED
    trust.spells[:, _MISSED] += trust.spells[:, STEPS]


@kernel
def note_step(trust: Trust, lane: int, reward: float, ended: bool) -> bool:
    """Count a step towards its spell, and return whether it is time to judge the advice again."""
    spell, record = trust.spells[lane], trust.record
    spell[STEPS] += 1
    spell[_RETURN] += reward
    record[_STEPS] += 1
    record[_CREDIT] += record[_SHARE] - spell[ARM]
    if not ended and spell[STEPS] < _LONGEST:
        return bool(record[_STEPS] <= _LEAST_SPAN and record[_STEPS] % _REVIEW == 0)
    comparable = bool(spell[_MISSED] <= spell[STEPS] / 2 or not ended)
    if comparable:
        _note_return(trust, int(spell[ARM]), spell[_RETURN], spell[STEPS])
    _start_spell(trust, lane, 0 if ended else _LONGEST)
    return comparable


@kernel
def _start_spell(trust: Trust, lane: int, missed: int) -> None:
    spell, record = trust.spells[lane], trust.record
    # New advice guides until an episode has shown what it is worth.
    due = record[_CREDIT] >= 0 or trust.arms[GUIDED, _EPISODES] == 0
    spell[ARM] = GUIDED if due and record[_SHARE] > 0 else OWN
    spell[STEPS] = spell[_RETURN] = 0
    spell[_MISSED] = missed


@kernel
def _note_return(trust: Trust, arm: int, total: float, steps: float) -> None:
    """Move an arm's averages, which span a few long episodes or many short ones."""
    own, mine, record = trust.arms[OWN], trust.arms[arm], trust.record
    mine[_EPISODES] += 1
    mine[_LENGTH] += max(1 / mine[_EPISODES], _MAX_WEIGHT) * (steps - mine[_LENGTH])
    span = max(_LEAST_SPAN, _SPAN_SHARE * record[_STEPS])
    weight = max(1 / mine[_EPISODES], min(mine[_LENGTH] / span, _MAX_WEIGHT))
    surprise = total - mine[_MEAN]
    if mine[_EPISODES] > 1:
        record[_SAMPLES] += 1
        share = max(1 / record[_SAMPLES], weight / 2)
        record[_VARIANCE] += share * (surprise**2 / 2 - record[_VARIANCE])
    mine[_MEAN] += weight * surprise
    mine[_NOISE] = (1 - weight) ** 2 * mine[_NOISE] + weight**2
    if own[_EPISODES] and trust.arms[GUIDED, _EPISODES]:
        if arm == GUIDED:
            record[_LOSSES] = 0 if total > own[_MEAN] else record[_LOSSES] + 1
        lead = _lead(trust)
        chance_better = math.erfc(-lead / math.sqrt(2)) / 2
        patience = 1.0 if lead > 0 else 1.5 / (1.5 + record[_LOSSES])
        briskness = min(2 * trust.arms[GUIDED, _LENGTH] / own[_LENGTH], 1.0)
        most = 1 - max(_OWN_SHARE * briskness, _OWN_FLOOR)
        record[_SHARE] = most * max(chance_better * patience, _LEAST)


@kernel
def _lead(trust: Trust) -> float:
    """By how many standard errors guided episodes are ahead."""
    own, guided = trust.arms[OWN], trust.arms[GUIDED]
    gap: float = guided[_MEAN] - own[_MEAN]
    variance = (own[_NOISE] + guided[_NOISE]) * trust.record[_VARIANCE]
    return gap / math.sqrt(variance) if gap else 0.0


@kernel
def advice_leads(trust: Trust, may_loop: bool) -> bool:
    """Whether the best action should be an advised one: until the learner alone does as well.

    Guided episodes step out of loops and the best action does not, so where it `may_loop` they
    flatter the advice. There a lead must be wide as well as clear.
    """
    if not (trust.arms[OWN, _EPISODES] and trust.arms[GUIDED, _EPISODES]):
        return True
    lead, record = _lead(trust), trust.record
    if record[_STEPS] < _LEAST_SPAN:
        grace = 1 - record[_STEPS] / _LEAST_SPAN
        return not (record[_SAMPLES] and lead < _CLEAR_LOSS * grace)
    own, guided = trust.arms[OWN], trust.arms[GUIDED]
    if lead == 0:  # an exact tie is no evidence, unless the learner earns the same sooner
        return bool(own[_MEAN] == 0 or guided[_LENGTH] <= own[_LENGTH])
    if may_loop and guided[_MEAN] - own[_MEAN] < _WIDE_LEAD * math.sqrt(record[_VARIANCE]):
        return False
    return lead > _CLEAR_LEAD


@kernel
def own_length(trust: Trust) -> float:
    """How many steps the learner's own episodes have taken lately."""
    return float(trust.arms[OWN, _LENGTH])


@kernel
def guided_share(trust: Trust) -> float:
    return float(trust.record[_SHARE])


@kernel
def is_typical(trust: Trust, lane: int) -> bool:
    """Whether a lane's state should count towards the scale of the inputs.

    Wrong advice leads to extremes, beside which the states that matter would all look alike. So
    guided states count in full once the advice is ahead, as a sample until then, and not if behind.
    """
    if trust.spells[lane, ARM] == OWN:
        return True
    if trust.record[_SAMPLES] and trust.arms[OWN, _EPISODES] and trust.arms[GUIDED, _EPISODES]:
        return _lead(trust) >= 0
    return bool(trust.spells[lane, STEPS] % _SAMPLING == 0)
