import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import FlattenObservation, TimeLimit

from tests.worlds.toys import Counter, Scripted, step
from tutelage.errors import TutelageError
from tutelage.worlds import UserCodeError, load_object, open_world


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "mön.dé x" / "plant.py"
    path.parent.mkdir()
    (path.parent / "plant_neighbour.py").write_text("LENGTH = 4\n")
    path.write_text(
        "from plant_neighbour import LENGTH\n"
        "from tests.worlds.toys import Counter\n"
        "class Plant(Counter): pass\n"
        "def make(length=LENGTH): return Plant(length)\n"
        "def needy(size): return Plant(size)\n"
        "def broken(): return Plant(colour=1)\n"
        "def nothing(): pass\n"
    )
    return path


def test_a_file_gives_a_class_or_a_factory(file):
    assert open_world(f"{file}:Plant", {"length": 7}).env.length == 7
    assert open_world(f"{file}:make").copy().env.length == 4
    assert load_object(f"{file}:Plant") is load_object(f"{file}:Plant")


@pytest.mark.parametrize(
    ("suffix", "arguments", "message"),
    [
        (":Plnat", {}, r"defines no `Plnat`. Write .*plant.py:Plant\."),
        ("", {}, "Say which object"),
        (".py:Plant", {}, "Cannot read"),
        (":make", {"lenght": 1}, "takes no argument `lenght`"),
        (":needy", {}, "'size'. Pass each as --env-arg"),
        (":nothing", {}, "None is not a Gymnasium environment"),
    ],
)
def test_mistakes_in_naming_a_file_are_refused(file, suffix, arguments, message):
    with pytest.raises(TutelageError, match=message):
        open_world(f"{file}{suffix}", arguments)


def test_faults_within_the_users_file_are_theirs(file):
    with pytest.raises(UserCodeError, match="colour"):
        open_world(f"{file}:broken")
    file.write_text("1 / 0")
    with pytest.raises(UserCodeError, match="ZeroDivisionError"):
        open_world(f"{file}:Plant")


@pytest.mark.filterwarnings("ignore:.*out of date")
@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("CartPoel-v1", {}, "Did you mean: `CartPole`"),
        ("LunarLander-v2", {}, "LunarLander-v3"),
        ("CartPole-v9", {}, "v1"),
        ("no_such_module:Thing-v0", {}, "no_such_module"),
        ("a/b:Thing-v0", {}, "neither a module"),
        ("", {}, "Name an environment"),
        ("CartPole-v1", {"gravty": 1}, "takes no argument `gravty`"),
    ],
)
def test_bad_ids_are_refused(name, arguments, message):
    with pytest.raises(TutelageError, match=message):
        open_world(name, arguments)


def test_a_missing_extra_is_refused():
    def make():
        raise gymnasium.error.DependencyNotInstalled('run `pip install "gymnasium[box2d]"`')

    with pytest.raises(TutelageError, match="pip install"):
        open_world(make)


class FourValues(Scripted):
    def step(self, action):
        return 0, 0.0, False, {}


class BareReset(Scripted):
    def reset(self, seed=None):
        return 0


class SeedlessReset(Scripted):
    def reset(self):
        return 0


class NotGymnasium:
    step = reset = None


@pytest.mark.parametrize(
    "make", [FourValues, lambda: TimeLimit(FourValues(), 9), BareReset, SeedlessReset, NotGymnasium]
)
def test_old_gym_is_refused(make):
    with pytest.raises(TutelageError, match="old Gym"):
        step(open_world(make))


def test_the_id_is_kept_only_while_it_describes_the_spaces():
    assert open_world("gymnasium.envs:Taxi-v4").env_id == "Taxi-v4"
    assert open_world(gymnasium.make("Taxi-v4")).env_id == "Taxi-v4"
    assert open_world(FlattenObservation(gymnasium.make("Taxi-v4"))).env_id is None


def test_a_copy_runs_apart_and_a_seed_repeats():
    world = open_world("CartPole-v1")
    copy = world.copy()
    world.reset(0, 5)
    copy.reset(0, 5)
    np.testing.assert_array_equal(world.observations, copy.observations)
    step(world)
    assert (world.observations != copy.observations).any()


def test_an_instance_is_neither_copied_nor_closed():
    env = Scripted()
    world = open_world(env)
    world.close()
    assert world.copy() is None
    assert not env.closed
    assert open_world(lambda: env).copy() is None
    with pytest.raises(TutelageError, match="already made"):
        open_world(env, {"size": 1})


def test_a_simulator_with_one_licence_is_not_copied():
    licences = [Counter()]
    world = open_world(licences.pop)
    assert world.copy() is None
    assert "one environment" in world.notices[0]
