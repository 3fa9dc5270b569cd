"""Where a model finds the environment's action masks."""

from collections.abc import Sequence
from typing import Any

from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from tutelage.errors import TutelageError


class Masked(OnPolicyAlgorithm):
    """The part of an advised model that knows of masks. Its attributes are saved with it.

    Args:
        ignore_mask: Whether to disregard the environment's action mask.
    """

    trained_under_masks = False

    def __init__(self, *args: Any, ignore_mask: bool = False, **kwargs: Any):
        self.ignore_mask = ignore_mask
        super().__init__(*args, **kwargs)

    def training_masks(self, infos: Sequence[Any], ask: bool) -> list[Any]:
        """The lanes' masks, if any: from `action_masks()` if we may `ask`, or else from `info`."""
        assert self.env
        if self.ignore_mask or not (ask or any("action_mask" in info for info in infos)):
            return []
        given = self.env.env_method("action_masks") if ask else [None] * len(infos)
        masks = self._completed(given, infos)
        self.trained_under_masks |= any(mask is not None for mask in masks)
        return masks

    def predicting_masks(self, given: Sequence[Any], infos: Sequence[Any]) -> list[Any]:
        """Each observation's mask or None. One that is `given` counts despite `ignore_mask`."""
        masks = self._completed(given, infos)
        if self.trained_under_masks and any(mask is None for mask in masks):
            raise TutelageError(
                "This model was trained under action masks, so it has not learned which actions "
                'are impossible. Pass action_masks=..., or an info that holds "action_mask". '
                "evaluate_policy and EvalCallback pass neither: to use them, make the model with "
                "ignore_mask=True."
            )
        return masks

    def _completed(self, masks: Sequence[Any], infos: Sequence[Any]) -> list[Any]:
        if self.ignore_mask:
            return list(masks)
        pairs = zip(masks, infos, strict=True)
        return [info.get("action_mask") if mask is None and info else mask for mask, info in pairs]
