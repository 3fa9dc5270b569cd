"""What a REWARD for progress, for a good state and for a bad one do on MountainCar-v0.

Run `python -m benchmarks.bonuses`. Each figure is the median over five seeds, and the range, of the
training steps until evaluation confirms the suite's target by the suite's protocol.
"""

import math

from tutelage import Agent

ENV, TARGET, BUDGET = "MountainCar-v0", -110, 100_000
SEEDS = range(100, 105)
ADVICE = (
    "",
    "REWARD 200 * (abs(velocity) - abs(previous(velocity)))",
    "REWARD 20 * abs(velocity)",
    "IF abs(velocity) < 0.01 THEN REWARD 2 END",  # resting pays better than finishing
)


def steps_to_target(advice: str, seed: int) -> float:
    with Agent(ENV, seed=seed, advice=advice) as agent:
        outcome = agent.learn(BUDGET, target=TARGET, eval_schedule="suite")
        return agent.steps if outcome.reached else math.inf


def main() -> None:
    print("| Advice | Steps to the target | Range |\n|---|--:|--:|")
    for advice in ADVICE:
        steps = sorted(steps_to_target(advice, seed) for seed in SEEDS)
        middle, spread = steps[len(steps) // 2], f"{steps[0]:,.0f} to {steps[-1]:,.0f}"
        print(f"| {f'`{advice}`' if advice else 'None'} | {middle:,.0f} | {spread} |", flush=True)


if __name__ == "__main__":
    main()
