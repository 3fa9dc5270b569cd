"""What a learning step of a plan costs, on one core.

    python -m benchmarks.plan_step

First, the driving plan against the plain Python interpreter and learner that the tests hold it to.
Our time is a whole step: the traffic, the names, the cycle, the choice and the update. Python is
handed recorded states with their names already read, and must take the same actions.

Then trees of questions, written out with a plan for every node, at sizes of up to 410,155
state-action pairs. A cycle follows one path, so its cost should hardly grow.

Exits with 1 if the step is under 30 times faster, or the largest tree's is over twice the next's.
"""

import statistics
import sys
import time
from pathlib import Path

from tests.plans.plain_sharsha import PlainSharsha, recorded
from tutelage import Agent

DRIVING = Path(__file__).parents[1] / "examples" / "freeway" / "structured.plan"
ROUNDS, OUR_STEPS, PLAIN_STEPS = 5, 50_000, 4000
SMALL = [2] * 7  # the answers to each question
PAPER = [2, 5, 5, 4, 3, 3, 3]
TENFOLD = [5, 5, 5, 5, 5, 5, 4]
QUESTIONS = [
    "(velocity)",
    "(distance-ahead)",
    "(distance-behind)",
    "(closing-ahead-left)",
    "(closing-ahead-right)",
    "(closing-behind-left)",
    "(closing-behind-right)",
]


def new_agent(plan):
    return Agent("tutelage/Freeway-v0", plan=plan, env_args={"max_episode_steps": -1})


def seconds(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return time.process_time() - start, result


def microseconds_a_step(agent):
    agent.learn(1000)
    times = [seconds(agent.learn, OUR_STEPS)[0] for _ in range(ROUNDS)]
    return 1e6 * statistics.median(times) / OUR_STEPS


def plain_microseconds():
    agent = new_agent(DRIVING)
    stream = agent.learner.state.stream.copy()
    record, times = recorded(agent, PLAIN_STEPS), []

    def replay(plain):
        return [plain.step(reward, state) for reward, state, _ in record]

    for _ in range(ROUNDS):
        taken, actions = seconds(replay, PlainSharsha(DRIVING.read_text(), agent.settings, stream))
        if actions != [action for *_, action in record]:
            sys.exit("The interpreter took other actions, so the times are not comparable.")
        times.append(taken)
    return 1e6 * statistics.median(times) / PLAIN_STEPS


def tree(answers, path=""):
    """A node's plan and all below it. Each asks its question nine times in ten, or else acts."""
    if len(path) == len(answers):
        yield f"(q{path} () :means ((SpeedUp) (SlowDown) (Cruise) (Left) (Right)))"
        return
    count = answers[len(path)]
    calls = " ".join(f"(if (= ?_answer {n}) (q{path}{n}))" for n in range(count))
    ask = f"(and (bind ?_answer (% (floor {QUESTIONS[len(path)]}) {count})) (or {calls}))"
    act = "(SpeedUp) (SlowDown) (Cruise) (Left) (Right)"
    yield f"(q{path} () :objective ((chance 0.9) {ask}) :means ({act}))"
    for answer in range(count):
        yield from tree(answers, f"{path}{answer}")


def main():
    ours, plain = microseconds_a_step(new_agent(DRIVING)), plain_microseconds()
    print(f"driving plan: {ours:.1f} µs a step, plain Python {plain:.0f} µs: {plain / ours:.1f}x")
    costs = []
    for answers in (SMALL, PAPER, TENFOLD):
        text = "\n".join(tree(answers))
        loading, agent = seconds(new_agent, text)
        costs.append(microseconds_a_step(agent))
        size = f"{agent.plan.pairs:,} pairs in {len(text):,} characters"
        print(f"{size}: loaded in {loading:.1f} s, {costs[-1]:.1f} µs a step")
    return plain / ours < 30 or costs[-1] > 2 * costs[-2]


if __name__ == "__main__":
    sys.exit(main())
