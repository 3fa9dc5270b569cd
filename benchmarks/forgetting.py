"""Size and training speed after a hundred rounds of advising and forgetting.

Run `python -m benchmarks.forgetting`. Two agents train for as many steps with the same standing
advice, and one of them is also given, and told to forget, rules of every kind. Speed is the median
over stretches that alternate between the two, in steps per second of CPU time.
"""

import statistics
import time

from tutelage import Agent
from tutelage.learners import LEARNERS

ENV = "tutelage/Pengo-v0"
ROUNDS, STEPS_A_ROUND = 100, 20
STRETCHES, STRETCH = 7, 2048

STANDING = "IF An Enemy IS (Near AND ahead) THEN Moveback END"
PASSING = """
    REMEMBER seen_{n} = sum(obs) + {n} WHEN An Enemy IS Near;
    plan: IF A Food IS (Near AND dir) THEN MULTIACTION Movedir Movedir END END RESUME WITHIN 2;
    choice: IF seen_{n} > 0 THEN PREFER MoveEast OVER MoveWest END CONFIDENCE 2;
    fear: IF An Enemy IS NextTo THEN PUNISH 0.1 END;
"""


def size(agent: Agent) -> tuple[int, int, int]:
    """Units, numbers in the circuit's working space and memory, and numbers in the learner."""
    wiring = agent.wiring
    circuit = wiring.memory_size + sum(part.size for part in wiring.new_reading())
    return len(wiring.unit_keys), circuit, sum(a.size for a in agent.learner.arrays().values())


def speed(agent: Agent) -> float:
    start = time.process_time()
    agent.learn(STRETCH)
    return STRETCH / (time.process_time() - start)


def main() -> None:
    print("| Learner | Agent | Units | Circuit's numbers | Learner's numbers | Steps a second |")
    print("|---|---|--:|--:|--:|--:|")
    for learner in LEARNERS:
        plain, edited = (Agent(ENV, learner=learner, advice=STANDING) for _ in range(2))
        plain.learn(ROUNDS * STEPS_A_ROUND)
        for number in range(ROUNDS):
            edited.advise(PASSING.format(n=number))
            edited.learn(STEPS_A_ROUND)
            edited.advise(f"FORGET plan, choice, fear, seen_{number}")
        agents = {"left alone": plain, "after the rounds": edited}
        speeds = [[speed(agent) for agent in agents.values()] for _ in range(STRETCHES)]
        for (name, agent), own in zip(agents.items(), zip(*speeds, strict=True), strict=True):
            figures = " | ".join(f"{x:,.0f}" for x in (*size(agent), statistics.median(own)))
            print(f"| `{learner}` | {name} | {figures} |")


if __name__ == "__main__":
    main()
