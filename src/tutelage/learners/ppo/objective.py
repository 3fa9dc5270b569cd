"""The policy's probabilities, and the gradient of the clipped objective."""

import math

import numpy as np

from tutelage.arrays import Ints, Singles
from tutelage.jit import kernel
from tutelage.learners.activations import exp
from tutelage.linking import separate

_MAX_LOG_RATIO = 10.0  # reached only if something other than the policy chose the action


@separate
def softmax(first_slots: Ints, logits: Singles, chances: Singles) -> None:
    """For each row and component, write probabilities and turn logits into their logarithms."""
    for row in range(len(logits)):
        for component in range(len(first_slots) - 1):
            first, end = np.uintp(first_slots[component]), np.uintp(first_slots[component + 1])
            best = logits[row, first]
            for slot in range(first, end):
                best = max(best, logits[row, slot])
            for slot in range(first, end):
                logits[row, slot] -= best
                chances[row, slot] = logits[row, slot]
    exp(chances)
    for row in range(len(logits)):
        for component in range(len(first_slots) - 1):
            first, end = np.uintp(first_slots[component]), np.uintp(first_slots[component + 1])
            total = np.float32(0)
            for slot in range(first, end):
                total += chances[row, slot]
            log_total, share = math.log(total), np.float32(1) / total
            for slot in range(first, end):
                logits[row, slot] -= log_total
                chances[row, slot] *= share


@kernel
def log_chance(log_policy: Singles, action: Ints) -> float:
    """The log-probability of a whole action."""
    total = 0.0
    for component in range(len(action)):
        total += log_policy[action[component]]
    return total


@kernel
def clipped_gain(log_ratio: float, advantage: float, clip: float) -> float:
    """The derivative of min(ratio × advantage, clipped ratio × advantage) by the log-ratio."""
    ratio = math.exp(np.float32(min(log_ratio, _MAX_LOG_RATIO)))
    clipped = ratio > 1 + clip if advantage > 0 else ratio < 1 - clip
    return 0.0 if clipped else ratio * advantage


@kernel
def logit_gradient(
    first_slots: Ints,
    log_policy: Singles,
    policy: Singles,
    action: Ints,
    gain: float,
    bonus: float,
    d_logits: Singles,
) -> None:
    """Write the gradient of −(gain × the action's log-probability + bonus × entropy)."""
    for component in range(len(action)):
        first, end = np.uintp(first_slots[component]), np.uintp(first_slots[component + 1])
        entropy, pull, push = np.float32(0), np.float32(gain), np.float32(bonus)
        for slot in range(first, end):
            entropy -= policy[slot] * log_policy[slot]
        for slot in range(first, end):
            d_logits[slot] = policy[slot] * (pull + push * (log_policy[slot] + entropy))
        d_logits[action[component]] -= pull
