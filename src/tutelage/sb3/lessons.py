"""Teaching advice to a policy's network, and testing whether it has understood."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor

from tutelage.circuit.opinions import Opinions
from tutelage.sb3.heads import Head
from tutelage.sb3.steering import Steer
from tutelage.worlds.codec import select_lane

FEWEST_STATES, MOST_STATES = 512, 2048

_STEPS, _BATCH = 150, 64
_RATE, _NARROW = 1e-2, 64  # layers with more inputs than this learn more slowly, in proportion
_HELD_OUT = 0.25  # of the states
_PASS_MARK = 0.9  # no higher, because many states may lie right on a rule's threshold
_ROTE = 0.07  # a network that does this much better on the states shown has only memorised them


class Lesson:
    """On the states of some steps: each a batch of the policy's observations, and its `Steer`."""

    def __init__(self, policy: ActorCriticPolicy, head: Head, steps: Sequence[tuple[Any, Steer]]):
        self._policy, self._head = policy, head
        observations, steers = zip(*steps, strict=True)
        self._observations = _by_lane(observations)
        opinions = zip(*(steer.opinions for steer in steers), strict=True)
        self._opinions = Opinions(*map(_by_lane, opinions))
        self._settled = self._tensor(_by_lane([steer.settled for steer in steers]))
        self._rows = np.arange(len(self._settled))
        policy.set_training_mode(False)
        self._before = self._survey()

    @property
    def resistance(self) -> float:
        """How firmly the network disagreed with the advice before the lesson."""
        return self._head.resistance(self._before, self._opinions)

    def give(self, random: np.random.Generator) -> bool:
        """Fit the actor to the advice. Return whether it then follows it in other states too."""
        head, policy = self._head, self._policy
        weights = deepcopy(policy.state_dict())
        shown, hidden = np.split(self._rows, [int((1 - _HELD_OUT) * len(self._rows))])
        targets = self._tensor(head.lesson(self._before, self._opinions))
        optimizer = torch.optim.Adam(_groups(policy), fused=True)
        fading = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _STEPS)
        for rows in random.choice(shown, (_STEPS, _BATCH)):
            optimizer.zero_grad()
            torch.autograd.backward(head.loss(self._outputs(rows), targets[torch.from_numpy(rows)]))
            optimizer.step()
            fading.step()

        asked = head.concerned(self._opinions.opposed)
        right = head.agrees(self._survey(), self._opinions) & asked
        practice, test = (right[rows].sum() / max(asked[rows].sum(), 1) for rows in (shown, hidden))
        passed = bool(test > max(_PASS_MARK, practice - _ROTE))
        if not passed and head.misleads:
            policy.load_state_dict(weights)
        return passed

    def _survey(self) -> Any:
        with torch.no_grad():
            parts = np.array_split(self._rows, 1 + len(self._rows) // (4 * _BATCH))
            return torch.cat([self._outputs(part) for part in parts]).cpu().numpy()

    def _outputs(self, rows: Any) -> Tensor:
        policy = self._policy
        caught: list[Tensor] = []
        batch = obs_as_tensor(select_lane(self._observations, rows), policy.device)
        with policy.action_net.register_forward_hook(lambda _, __, found: caught.append(found)):
            policy.get_distribution(batch)
        return caught[0] + self._settled[torch.from_numpy(rows)]

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, dtype=torch.float32, device=self._policy.device)


def _groups(policy: ActorCriticPolicy) -> list[dict[str, Any]]:
    """The parameters by rate. Adam moves a unit by the rate for each of its inputs."""
    groups: dict[int, list[Tensor]] = defaultdict(list)
    for layer in policy.modules():
        own = list(layer.parameters(recurse=False))
        groups[max([_NARROW, *(weights.shape[1:].numel() for weights in own)])] += own
    return [{"params": own, "lr": _RATE * _NARROW / inputs} for inputs, own in groups.items()]


def _by_lane(batches: Sequence[Any]) -> Any:
    """One lane's rows after another's, so that the last rows are of other episodes."""
    if isinstance(batches[0], dict):
        return {key: _by_lane([batch[key] for batch in batches]) for key in batches[0]}
    return np.concatenate(np.stack(batches, axis=1))
