"""Acting under advice on observations that the caller brings."""

from typing import Any

import numpy as np

from tutelage.agent.lanes import Lanes
from tutelage.agent.predicting import State, lacks_info, lacks_state, lanes_of
from tutelage.arrays import Doubles
from tutelage.errors import TutelageError
from tutelage.sb3 import network
from tutelage.sb3.guide import Guide
from tutelage.sb3.heads import head_for
from tutelage.sb3.masks import Masked
from tutelage.sb3.steering import steer


class Predictor:
    """Serves `predict` for one body of advice, apart from the episodes that training plays.

    Attributes:
        advised: Whether it was given a guide. Without one it only applies masks.
    """

    def __init__(self, model: Masked, guide: Guide | None):
        self.advised, guide = guide is not None, guide or Guide.blank(model)
        self._model, self._guide = model, guide
        self._head = head_for(model.action_space, guide.codec.schema, model.policy.squash_output)
        self._lanes = Lanes(guide.codec, guide.counsel)
        self._forbids = guide.forbids
        self._needs_state = guide.counsel.wiring.never_needs_memory
        self._state_was_dropped = False  # as far as we know: the last call began without one

    def predict(
        self, observation: Any, state: Any, start: Any, best: bool, info: Any, mask: Any, raw: Any
    ) -> tuple[Any, State]:
        policy, guide, lanes = self._model.policy, self._guide, self._lanes
        unsure = state is None and start is None
        if unsure and self._state_was_dropped and self._needs_state:
            raise lacks_state()
        if info is None and lanes.counsel.wiring.info_inputs:
            raise lacks_info(lanes.counsel.wiring)

        batched = policy.is_vectorized_observation(_arrays(observation))
        batch = self._guide.view.batch(self._unscaled(observation) if raw is None else raw)
        size = len(next(iter(batch.values())) if isinstance(batch, dict) else batch)
        if not batched:
            info, mask = [info], [mask]
        memories, infos, masks = lanes_of(size, state, start, info, mask)
        lanes.resume(memories)
        lanes.read(batch, infos, self._model.predicting_masks(masks, infos))

        def offsets(outputs: Any) -> Doubles:
            guided = np.ones(size, np.bool_)
            return steer(self._head, lanes, guide.kept, guide.trial, outputs, guided).offsets

        with network.shifted(policy, offsets):
            actions, _ = policy.predict(observation, deterministic=best)
        rows = actions if batched else actions[None]
        lanes.commit(self._head.execute(rows, lanes.opinions(())), rows)
        self._state_was_dropped = unsure
        return actions, lanes.memories()

    def _unscaled(self, observation: Any) -> Any:
        if not self._guide.view.scaled:
            return observation
        if (raw := getattr(observation, "raw", None)) is not None:
            return raw
        normalizer = self._model.get_vec_normalize_env()
        if self._forbids or normalizer is None:
            raise TutelageError(
                "The model was trained under VecNormalize, and its rules need the raw values "
                "behind this observation. Take it, unchanged, from a tutelage.sb3.VecNormalize, "
                "or pass predict(obs, raw=env.get_original_obs())."
            )
        return normalizer.unnormalize_obs(observation)  # near enough for suggestions


def _arrays(observation: Any) -> Any:
    if isinstance(observation, dict):
        return {key: np.asarray(part) for key, part in observation.items()}
    return np.asarray(observation)
