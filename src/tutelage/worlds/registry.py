"""The ids of the built-in worlds. Naming them loads none of their code."""

import gymnasium

_ENTRY_POINTS = {
    "tutelage/CartPole-v0": "tutelage.worlds.cartpole:cartpole",
    "tutelage/Freeway-v0": "tutelage.worlds.freeway.env:FreewayEnv",
    "tutelage/Pengo-v0": "tutelage.worlds.pengo.env:PengoEnv",
}


def register_worlds() -> None:
    """Make the built-in worlds known to `gymnasium.make`."""
    for name, entry_point in _ENTRY_POINTS.items():
        gymnasium.register(name, entry_point, max_episode_steps=500)
