"""Training speed and memory on Gymnasium's CartPole-v1, beside Stable-Baselines3's PPO.

Run `python -m benchmarks.throughput`, with the `bench` extra installed. Both libraries do the same
work per step: separate actor and critic of two 64-unit tanh layers, one environment, and 10 epochs
over each 2,048 steps in batches of 64. Each runs in its own process with one thread. After a
warm-up, speed is the median over five stretches of training, in steps per second of CPU time.
"""

import os
import platform
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from typing import NamedTuple

ENV = "CartPole-v1"
ROLLOUT, EPOCHS, BATCH, HIDDEN, RATE = 2048, 10, 64, 64, 0.0003
STRETCHES = 5

LEAST_RATIO = 10
MOST_MEGABYTES = 400
MOST_GROWTH = 5  # megabytes, from the first stretch to the last

Learn = Callable[[int], object]


class Measurement(NamedTuple):
    steps: int
    speeds: list[float]  # per stretch
    peaks: list[float]  # the most megabytes resident so far, after each stretch


def tutelage() -> Learn:
    from tutelage import Agent

    work = {"rollout": ROLLOUT, "epochs": EPOCHS, "batch": BATCH, "hidden": HIDDEN}
    return Agent(ENV, learner="ppo", learning_rate=RATE, **work).learn


def stable_baselines3() -> Learn:
    import gymnasium
    from stable_baselines3 import PPO

    work = {"n_steps": ROLLOUT, "n_epochs": EPOCHS, "batch_size": BATCH}
    layers = {"net_arch": {"pi": [HIDDEN] * 2, "vf": [HIDDEN] * 2}}
    env = gymnasium.make(ENV)
    model = PPO("MlpPolicy", env, RATE, policy_kwargs=layers, seed=0, device="cpu", **work)
    return lambda steps: model.learn(steps, reset_num_timesteps=False)


def measure(library: Callable[[], Learn], rollouts: int) -> Measurement:
    """Time stretches of `rollouts` whole rollouts each."""
    learn, steps = library(), rollouts * ROLLOUT
    learn(ROLLOUT)
    speeds, peaks = [], []
    for _ in range(STRETCHES):
        start = time.process_time()
        learn(steps)
        speeds.append(steps / (time.process_time() - start))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peaks.append(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
    return Measurement(STRETCHES * steps, speeds, peaks)


def measure_apart(library: Callable[[], Learn], rollouts: int) -> Measurement:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(measure, library, rollouts).result()


def main() -> int:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    measure_apart(tutelage, 1)  # compiles the kernels, if they are not cached yet
    ours, theirs = measure_apart(tutelage, 80), measure_apart(stable_baselines3, 2)

    print(f"{ENV} on {platform.machine()}, Python {platform.python_version()}\n")
    print("| Library | Steps | Steps per second | Slowest to fastest stretch | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    rival = f"Stable-Baselines3 {version('stable_baselines3')}"
    for name, (steps, speeds, peaks) in (("Tutelage", ours), (rival, theirs)):
        spread = f"{min(speeds):,.0f} to {max(speeds):,.0f}"
        median = statistics.median(speeds)
        print(f"| {name} | {steps:,} | {median:,.0f} | {spread} | {peaks[-1]:.0f} MB |")

    ratio = statistics.median(ours.speeds) / statistics.median(theirs.speeds)
    growth = ours.peaks[-1] - ours.peaks[0]
    print(f"\nTutelage is {ratio:.1f} times as fast.")
    print(f"Its peak memory grew by {growth:.1f} MB after the first fifth of the run.")
    met = ratio >= LEAST_RATIO and ours.peaks[-1] < MOST_MEGABYTES and growth < MOST_GROWTH
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
