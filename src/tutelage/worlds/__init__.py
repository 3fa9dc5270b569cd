"""Any Gymnasium environment as flat arrays, and the worlds that ship with Tutelage."""

from tutelage.worlds.codec import Codec, WorldError
from tutelage.worlds.opening import open_world
from tutelage.worlds.registry import register_worlds
from tutelage.worlds.user_code import UserCodeError, load_object, names_object
from tutelage.worlds.world import World

__all__ = [
    "Codec",
    "UserCodeError",
    "World",
    "WorldError",
    "load_object",
    "names_object",
    "open_world",
]

register_worlds()
