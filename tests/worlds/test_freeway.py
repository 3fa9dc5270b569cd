"""The freeway, against a plain version that keeps its cars in no order."""

from collections import Counter
from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tutelage import Agent, TutelageError
from tutelage.worlds import open_world

ID = "tutelage/Freeway-v0"
SPEED_UP, SLOW_DOWN, CRUISE, LEFT, RIGHT, BRAKE = range(6)
FEET = 5280 / 3600


def make(**arguments):
    return gymnasium.make(ID, **arguments).unwrapped


@dataclass(eq=False)
class Car:
    lane: float
    position: float
    speed: float
    target: float
    polite: float


class PlainRoad:
    def __init__(self, traffic, miles):
        self.cars, self.lap = [Car(*row) for row in traffic.tolist()], miles * 5280
        self.agent, self.events = self.cars[0], Counter()

    def nearest(self, car, lane, way):
        """The gap and the closing speed to the next car ahead (way 1) or behind (-1)."""
        found = [
            (way * (other.position - car.position) % self.lap - 15, way * (car.speed - other.speed))
            for other in self.cars
            if other.lane == lane and other is not car
        ]
        return min(found, default=(np.inf, 0.0))

    def time(self, car, way):
        gap, closing = self.nearest(car, car.lane, way)
        return gap / (closing * FEET) if closing > 0 else np.inf

    def clear(self, car, lane):
        sides = [self.nearest(car, lane, way) for way in (1, -1)]
        return lane in range(3) and all(min(gap, gap - 2 * c * FEET) >= 10 for gap, c in sides)

    def change(self, car, by):
        moved = self.clear(car, car.lane + by)
        car.lane += by * moved
        self.events["left" if by < 0 else "right"] += moved
        return moved

    def brake(self, car):
        car.speed = max(car.speed - max(self.nearest(car, car.lane, 1)[1] + 2, 0), 0)

    def step(self, action):
        agent = self.agent
        if action in (LEFT, RIGHT):
            self.change(agent, -1 if action == LEFT else 1)
        elif action == BRAKE and self.nearest(agent, agent.lane, 1)[0] < 500:
            self.brake(agent)
        agent.speed = np.clip(agent.speed + {SPEED_UP: 2, SLOW_DOWN: -2}.get(action, 0), 0, 120)

        others = sorted(self.cars[1:], key=lambda car: (car.lane, -car.position))
        blocked = [car for car in others if self.time(car, 1) < 10]
        pursued = [car for car in others if car.polite and car.lane < 2 and self.time(car, -1) < 10]
        for car in others:
            if car in blocked and not (self.change(car, -1) or self.change(car, 1)):
                self.events["slowed"] += 1
                if self.time(car, 1) < 2:
                    self.brake(car)
                else:
                    car.speed = max(car.speed - 2, 0)
            elif car in pursued and car not in blocked:
                self.events["gave way"] += self.change(car, 1)
        for car in others:
            if car not in blocked + pursued and abs(car.target - car.speed) > 1:
                car.speed += 2 * np.sign(car.target - car.speed)
        while threatened := [car for car in self.cars if self.time(car, 1) < 1]:
            self.events["averted"] += 1
            self.brake(max(threatened, key=lambda car: car.position))
        for car in self.cars:
            car.position += FEET * (car.speed - agent.speed)
            self.events["lapped"] += abs(car.position) > self.lap / 2
            car.position = (car.position + self.lap / 2) % self.lap - self.lap / 2

    def observation(self):
        agent = self.agent
        seen = [
            (way, *self.nearest(agent, agent.lane + side, way))
            for way in (1, -1)
            for side in (-1, 0, 1)
        ]
        return {
            "cars": [(1, -way * closing) if gap < 500 else (0, 0) for way, gap, closing in seen],
            "clear": [self.clear(agent, agent.lane + side) for side in (-1, 1)],
            "gaps": [min(seen[row][1], 500) for row in (1, 4)],
            "speed": [agent.speed],
            "target_speed": [62],
        }

    def reward(self):
        """Equation 1 of the paper, with the speed error subtracted."""
        agent = self.agent
        sensed = [way for way in (1, -1) if self.nearest(agent, agent.lane, way)[0] < 500]
        danger = sum(min(0, 10 * self.time(agent, way) - 1000) for way in sensed)
        return danger - 10 * abs(62 - agent.speed)


def by_target(rows):
    return np.array(sorted(rows, key=lambda row: row[3]))


@pytest.mark.parametrize(("cars", "steps"), [(1, 30), (2, 100), (45, 400)])
def test_each_step_agrees_with_the_plain_road(cars, steps):
    env, rng, events = make(cars=cars, miles=1), np.random.default_rng(0), Counter()
    env.reset(seed=cars)
    for action in rng.choice(6, steps, p=[0.35, 0.1, 0.2, 0.15, 0.15, 0.05]):
        plain = PlainRoad(env.traffic, miles=1)
        plain.step(action)
        observation, reward, terminated, _, _ = env.step(action)
        expected = by_target([list(vars(car).values()) for car in plain.cars])
        np.testing.assert_allclose(by_target(env.traffic), expected, atol=1e-6)
        for name, values in plain.observation().items():
            np.testing.assert_allclose(observation[name], values, atol=1e-4)
        assert reward == pytest.approx(plain.reward())
        assert not terminated
        events += plain.events
    if cars > 2:
        assert set(events) == {"left", "right", "slowed", "gave way", "averted", "lapped"}


@pytest.mark.parametrize("arguments", [{}, {"cars": 240, "miles": 1}])
def test_cars_never_overlap_or_vanish_under_a_reckless_driver(arguments):
    env = make(**arguments)
    env.reset(seed=0)
    cars, lap = len(env.traffic), arguments.get("miles", 15) * 5280
    for action in np.random.default_rng(0).choice([SPEED_UP] * 3 + [LEFT, RIGHT], 500):
        assert env.step(action)[0] in env.observation_space
        traffic = env.traffic
        assert len(traffic) == cars
        for lane in range(3):
            positions = np.sort(traffic[traffic[:, 0] == lane, 1])
            assert np.diff(positions, append=positions[0] + lap).min() > 15 - 1e-6
    assert env.trip.rescues > 0


def test_the_drivers_are_the_papers():
    env = make(cars=3000, miles=150)
    observation, _ = env.reset(seed=0)
    _, _, _, targets, polite = env.traffic[1:].T
    assert (targets.mean(), targets.std()) == pytest.approx((60, 8), abs=0.4)
    assert polite.mean() == pytest.approx(0.5, abs=0.03)
    assert 0 <= observation["speed"][0] <= observation["target_speed"][0] == 62


def test_the_reward_is_the_trip_weighted():
    weights = {"ahead_weight": 1, "behind_weight": 2, "speed_weight": 3, "lane_change_weight": 4}
    env = make(**weights)
    env.reset(seed=0)
    total = sum(env.step(a)[1] for a in [SPEED_UP] * 50 + [LEFT, RIGHT, SPEED_UP] * 50 + [BRAKE])
    trip = env.trip
    parts = [trip.closing, trip.pursued, trip.speed_error, trip.lane_changes]
    assert min(parts) > 0
    assert total == pytest.approx(trip.reward) == pytest.approx(-np.dot(parts, [1, 2, 3, 4]))
    assert (trip.seconds, trip.emergency_brakes) == (201, 1)
    env.reset()
    assert not any(env.trip)


def test_it_passes_gymnasiums_checker_and_trains_compiled():
    check_env(make())
    assert open_world(ID).compiled is not None


def test_it_shows_the_agent_among_the_cars_that_it_senses():
    text, picture = make(render_mode="ansi"), make(render_mode="rgb_array")
    observation, _ = text.reset(seed=1)
    picture.reset(seed=1)
    behind, ahead = text.render().splitlines()[int(text.traffic[0, 0])].split("A")
    shown = [bool(ahead.strip(".")), bool(behind.strip("."))]
    assert shown == list(observation["gaps"] < 500) == [False, True]
    first = picture.render()
    picture.step(RIGHT)
    assert first.shape == (128, 1024, 3)
    assert (picture.render() != first).any()


def test_its_names_mean_what_the_reward_means():
    rule = "IF time_to_impact < 100 OR time_to_impact_behind < 100 THEN Cruise END"
    agent, env, seen = Agent(ID, advice=rule), make(speed_weight=0), set()
    env.reset(seed=1)
    for action in [SPEED_UP] * 15 + [CRUISE] * 100:
        observation, reward, *_ = env.step(action)
        assert bool(agent.explain(observation).rules) == (reward < 0)
        seen.add(reward < 0)
    assert seen == {False, True}


@pytest.mark.parametrize(
    "arguments",
    [{"cars": 0}, {"cars": 241, "miles": 1}, {"miles": "far"}, {"speed_weight": float("nan")}],
)
def test_an_impossible_road_is_refused(arguments):
    with pytest.raises(TutelageError, match=f"The freeway's {next(iter(arguments))} must be"):
        make(**arguments)
