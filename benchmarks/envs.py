"""Training steps per second on an environment that takes 10 ms a step, by the number of copies.

    python -m benchmarks.envs [--envs 1 2 4] [--steps 1500]

The environment is CartPole that sleeps, as one does that waits for a device or a server, or that
computes, which needs a free core for each copy.
"""

import argparse
import time
from typing import Any

import gymnasium

from tutelage import Agent

STEP = 0.010
WARM_UP = 100


class Slow(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, busy: bool):
        super().__init__(gymnasium.make("CartPole-v1"))
        self.busy = busy

    def step(self, action: Any) -> Any:
        if self.busy:
            end = time.thread_time() + STEP
            while time.thread_time() < end:
                pass
        else:
            time.sleep(STEP)
        return super().step(action)


def pace(busy: bool, envs: int, steps: int) -> float:
    with Agent(Slow, env_args={"busy": busy}, envs=envs) as agent:
        before = agent.learn(WARM_UP).steps
        start = time.perf_counter()
        return (agent.learn(steps).steps - before) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--envs", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--kinds", nargs="+", default=["sleeps", "computes"])
    options = parser.parse_args()
    for kind in options.kinds:
        paces = [pace(kind == "computes", envs, options.steps) for envs in options.envs]
        cells = (f"{each:.0f} ({each / paces[0]:.2f}×)" for each in paces)
        print(f"| {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
