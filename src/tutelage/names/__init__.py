"""Names for the observations and actions of well-known environments."""

from importlib.resources import files

_FILES = {
    "Acrobot-v1": "acrobot",
    "Blackjack-v1": "blackjack",
    "CartPole-v0": "cartpole",
    "CartPole-v1": "cartpole",
    "CliffWalking-v1": "cliffwalking",
    "CliffWalkingSlippery-v1": "cliffwalking",
    "FrozenLake-v1": "frozenlake",
    "FrozenLake8x8-v1": "frozenlake",
    "LunarLander-v3": "lunarlander",
    "MountainCar-v0": "mountaincar",
    "Taxi-v4": "taxi",
    "tutelage/CartPole-v0": "cartpole",
    "tutelage/Freeway-v0": "freeway",
    "tutelage/Pengo-v0": "pengo",
}
_CONTINUOUS_FILES = {
    "LunarLander-v3": "lunarlander-continuous",
    "LunarLanderContinuous-v3": "lunarlander-continuous",
    "MountainCarContinuous-v0": "mountaincar-continuous",
    "Pendulum-v1": "pendulum",
}


def shipped_names(env_id: str | None, continuous: bool = False) -> str:
    """The declarations that load with `env_id`, as advice text; empty if there are none."""
    name = (_CONTINUOUS_FILES if continuous else _FILES).get((env_id or "").rpartition(":")[2])
    return files(__name__).joinpath(f"{name}.advice").read_text(encoding="utf-8") if name else ""
