"""The places where advice touches a policy's network. Its layers and optimiser stay as they are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.utils import obs_as_tensor
from torch import Tensor
from torch.utils.hooks import RemovableHandle

from tutelage.agent.batches import Opinions
from tutelage.arrays import Doubles
from tutelage.sb3.heads import Head
from tutelage.worlds.codec import select_lane

_LESSON_STEPS = 150
_LESSON_BATCH = 64
_LESSON_RATE = 1.5e-3


def shifted(policy: ActorCriticPolicy, offsets: Callable[[Any], Doubles]) -> RemovableHandle:
    """Add `offsets(outputs)` to the last layer's outputs, until the handle is removed or exited."""

    def shift(layer: object, inputs: object, outputs: Tensor) -> Tensor:
        return outputs + torch.from_numpy(offsets(outputs.cpu().numpy())).to(outputs)

    return policy.action_net.register_forward_hook(shift)


@contextmanager
def replayed(policy: ActorCriticPolicy, buffer: RolloutBuffer, offsets: Any) -> Iterator[None]:
    """Give each step that is drawn from `buffer` the offsets under which its action was chosen.

    The probability ratio then starts at 1, whatever has happened to the advice since.
    """
    table = buffer.to_torch(buffer.swap_and_flatten(offsets).astype(np.float32))
    rows, draw = table, buffer._get_samples

    def draw_with_offsets(indices: Any, env: Any = None) -> Any:
        nonlocal rows
        rows = table[torch.from_numpy(indices)]
        return draw(indices, env)

    vars(buffer)["_get_samples"] = draw_with_offsets
    try:
        with policy.action_net.register_forward_hook(lambda _, __, outputs: outputs + rows):
            yield
    finally:
        del vars(buffer)["_get_samples"]


def teach(
    policy: ActorCriticPolicy,
    head: Head,
    seen: Sequence[tuple[Any, Opinions]],
    random: np.random.Generator,
) -> None:
    """Fit the actor to follow the advice in some batches of states, and to change no further."""
    policy.set_training_mode(False)
    observations = _joined([batch for batch, _ in seen])
    opinions = Opinions(*map(np.concatenate, zip(*(each for _, each in seen), strict=True)))
    rows = np.arange(len(opinions.wanted))

    def outputs(chosen: Any) -> Tensor:
        caught: list[Tensor] = []
        with policy.action_net.register_forward_hook(lambda _, __, found: caught.append(found)):
            policy.get_distribution(obs_as_tensor(select_lane(observations, chosen), policy.device))
        return caught[0]

    with torch.no_grad():
        parts = np.array_split(rows, 1 + len(rows) // _LESSON_BATCH)
        before = torch.cat([outputs(part) for part in parts])
        lesson = before.new_tensor(head.lesson(before.cpu().numpy(), opinions))
    optimizer = torch.optim.Adam(policy.parameters(), lr=_LESSON_RATE, fused=True)
    for batch in random.choice(rows, (_LESSON_STEPS, _LESSON_BATCH)):
        optimizer.zero_grad()
        torch.autograd.backward(head.loss(outputs(batch), lesson[torch.from_numpy(batch)]))
        optimizer.step()


def _joined(batches: list[Any]) -> Any:
    if isinstance(batches[0], dict):
        return {key: _joined([batch[key] for batch in batches]) for key in batches[0]}
    return np.concatenate(batches)
