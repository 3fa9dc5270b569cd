"""The places where advice touches a policy's network. Its layers and optimiser stay as they are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import Tensor
from torch.utils.hooks import RemovableHandle

from tutelage.arrays import Doubles


def shifted(policy: ActorCriticPolicy, offsets: Callable[[Any], Doubles]) -> RemovableHandle:
    """Add `offsets(outputs)` to the last layer's outputs, until the handle is removed or exited."""

    def shift(layer: object, inputs: object, outputs: Tensor) -> Tensor:
        found = offsets(outputs.cpu().numpy())
        return outputs + torch.from_numpy(found).to(outputs) if found.any() else outputs

    return policy.action_net.register_forward_hook(shift)


@contextmanager
def replayed(
    policy: ActorCriticPolicy, buffer: RolloutBuffer, offsets: Doubles, anchors: Doubles
) -> Iterator[None]:
    """Give each step that is drawn from `buffer` the offsets under which its action was chosen.

    The probability ratio then starts at 1, whatever has happened to the advice since. A step's
    loss also gains half the square of each output, weighted by its entry in `anchors`.
    """
    anchored, draw, rows = anchors.any(), buffer._get_samples, torch.zeros(0)
    if not (anchored or offsets.any()):
        yield
        return
    shifts, weights = (
        buffer.to_torch(buffer.swap_and_flatten(table).astype(np.float32))
        for table in (offsets, anchors)
    )

    def draw_and_note(indices: Any, env: Any = None) -> Any:
        nonlocal rows
        rows = torch.from_numpy(indices)
        return draw(indices, env)

    def shift(layer: object, inputs: object, outputs: Tensor) -> Tensor:
        if anchored:
            pull = weights[rows] * outputs.detach() / len(outputs)
            outputs.register_hook(pull.add)  # type: ignore[no-untyped-call]
        return outputs + shifts[rows]

    vars(buffer)["_get_samples"] = draw_and_note
    try:
        with policy.action_net.register_forward_hook(shift):
            yield
    finally:
        del vars(buffer)["_get_samples"]
