"""The paper's Tables 3 to 7."""

from itertools import permutations

import numpy as np

from tutelage import plots
from tutelage.learners.ratle.settings import PAPER
from tutelage.studies.ratle.arms import BOARDS, CURVE_BOARDS, Arm
from tutelage.studies.ratle.findings import (
    Gain,
    Results,
    beside_the_paper,
    draw_curve,
    label_episodes,
    mean,
)
from tutelage.studies.reproduction import Claim, Experiment, Finding

# The paper's figures.
SETS = ("SimpleMoves", "NonLocalMoves", "ElimEnemies", "Surrounded")
REWARDS = dict(zip(("None", *SETS), (1.32, 1.91, 2.01, 1.87, 1.72), strict=True))
COMPONENTS = {  # enemies, food, steps
    "None": (0.15, 3.09, 32.7),
    "SimpleMoves": (0.31, 3.74, 40.8),
    "NonLocalMoves": (0.26, 3.95, 39.1),
    "ElimEnemies": (0.44, 3.50, 38.3),
    "Surrounded": (0.30, 3.48, 46.2),
}
_PAIR_REWARDS = (2.17, 2.10, 2.05, 2.27, 2.18, 2.13, 2.01, 2.26, 2.06, 2.04, 2.11, 1.95)
PAIRS = dict(zip(permutations(SETS, 2), _PAIR_REWARDS, strict=True))
REPLAYS = {"none": 1.74, "action": 1.48, "sequence": 1.45}
STRAWMEN = dict(zip(SETS, (1.63, 1.46, 1.28, 1.21), strict=True))

CURVE = dict.fromkeys(range(0, 3000, 250), CURVE_BOARDS) | {3000: BOARDS}
BASELINE = Arm(tests=CURVE, strawmen=SETS)
MAIN_ARMS = {"None": BASELINE} | {name: Arm({name: 1000}, CURVE) for name in SETS}


def _table3(results: Results) -> Finding:
    ours = {name: scores.at() for name, scores in results.items()}
    gains = {name: Gain(ours[name], ours["None"]) for name in SETS}
    simple, plans = sum(ours[n] for n in SETS[:2]) / 2, sum(ours[n] for n in SETS[2:]) / 2
    cells = {name: gain.cells for name, gain in gains.items()} | {"None": ["", ""]}
    return Finding(
        ["Advice", "Paper", "Here", "Gain", "p"],
        [[name, f"{REWARDS[name]:.2f}", mean(ours[name]), *cells[name]] for name in ours],
        [
            Claim("the baseline is within 0.2 of 1.32", abs(ours["None"].mean() - 1.32) <= 0.2),
            *(Claim(f"{name} gains significantly", gain.better) for name, gain in gains.items()),
            Claim("sets without plans gain more", Gain(np.array(simple), np.array(plans)).better),
        ],
        beside_the_paper("Advice after 1,000 of 3,000 episodes", ours, list(REWARDS.values())),
    )


def _table4(results: Results) -> Finding:
    def gain(name: str, over: str, measure: str) -> bool:
        return Gain(results[name].at(None, measure), results[over].at(None, measure)).better

    rows = []
    for name, figures in COMPONENTS.items():
        rows.append([name])
        for measure, digits, figure in zip(
            ("enemies", "food", "steps"), (2, 2, 1), figures, strict=True
        ):
            rows[-1] += [f"{figure:.{digits}f}", mean(results[name].at(None, measure), digits)]
    others = [name for name in COMPONENTS if name != "ElimEnemies"]
    evasive = ("SimpleMoves", "NonLocalMoves", "Surrounded")
    return Finding(
        ["Advice", "Enemies: paper", "here", "Food: paper", "here", "Steps: paper", "here"],
        rows,
        [
            Claim(
                "ElimEnemies destroys significantly more enemies than each other arm",
                all(gain("ElimEnemies", other, "enemies") for other in others),
            ),
            *(Claim(f"{n} collects more food", gain(n, "None", "food")) for n in SETS[:2]),
            *(Claim(f"{n} survives longer", gain(n, "None", "steps")) for n in evasive),
        ],
    )


def _table5(results: Results) -> Finding:
    rows, unequal, equal, ours = [], 0, 0, {}
    for (first, second), figure in PAIRS.items():
        label = f"{first}, {second}"
        ours[label] = both = results[label].at()
        shorter, longer = Gain(both, results[first].at(3000)), Gain(both, results[first].at(4000))
        unequal, equal = unequal + shorter.better, equal + longer.better
        rows.append([label, f"{figure:.2f}", mean(both), *shorter.cells, *longer.cells])
    return Finding(
        ["First, second", "Paper", "Here", "Over first at 3,000", "p", "Over first at 4,000", "p"],
        rows,
        [
            Claim(
                f"every pair beats its first set at 3,000 episodes ({unequal} do)", unequal == 12
            ),
            Claim(f"every pair beats its first set trained as long ({equal} do)", equal == 12),
        ],
        beside_the_paper("Two sets of advice, 4,000 episodes", ours, _PAIR_REWARDS),
    )


def _table6(results: Results) -> Finding:
    figure, (axes,) = plots.panels()
    rows, claims, plain = [], [], results["none"].at()
    for (method, paper), colour in zip(
        REPLAYS.items(), (plots.GREY, plots.BLUE, plots.GREEN), strict=True
    ):
        episodes, rewards = results[method].curve()
        best = int(rewards.mean(axis=1).argmax())
        draw_curve(axes, episodes, rewards, f"replay: {method}", colour)
        axes.axhline(paper, color=colour, linestyle=":", label=f"the paper's, {paper}")
        lead = Gain(rewards[best], plain)
        summary = f"{mean(rewards[best])} at {episodes[best]:,}", mean(rewards[-1])
        rows.append([method, f"{paper:.2f}", *summary, *(lead.cells if method != "none" else "––")])
        if method != "none":
            claims.append(
                Claim(f"{method} replay does not help, even at its best", not lead.better)
            )
    label_episodes(axes, "NonLocalMoves with replay")
    columns = ["Replay", "Paper", "Best test", "At 1,000", "Best over none at 1,000", "p"]
    return Finding(columns, rows, claims, figure)


def _table7(results: Results) -> Finding:
    baseline = results["None"]
    ours = {name: baseline.strawman(name) for name in SETS}
    gains = {name: Gain(results[name].at(), ours[name]) for name in SETS}
    return Finding(
        ["Advice", "Strawman: paper", "here", "RATLE: paper", "here", "RATLE's lead", "p"],
        [
            [
                name,
                *(f"{STRAWMEN[name]:.2f}", mean(ours[name])),
                *(f"{REWARDS[name]:.2f}", mean(results[name].at())),
                *gains[name].cells,
            ]
            for name in SETS
        ],
        [
            *(Claim(f"RATLE beats the strawman on {n}", gain.better) for n, gain in gains.items()),
            *(
                Claim(
                    f"obeying {name} is worse than no advice", Gain(ours[name], baseline.at()).worse
                )
                for name in SETS[2:]
            ),
        ],
        beside_the_paper("The strawman", ours, list(STRAWMEN.values())),
    )


_PAIR_ARMS = {
    **{name: Arm({name: 1000}, {3000: BOARDS, 4000: BOARDS}, networks=60) for name in SETS},
    **{f"{a}, {b}": Arm({a: 1000, b: 2000}, {4000: BOARDS}, networks=60) for a, b in PAIRS},
}
_REPLAY_ARMS = {
    method: Arm(
        {"NonLocalMoves": 0},
        dict.fromkeys(range(100, 1001, 100), BOARDS),
        PAPER | {"replay": method, "replay_size": 250},
    )
    for method in REPLAYS
}

TABLES = {
    "table3": Experiment("Table 3: advice helps", MAIN_ARMS, _table3),
    "table4": Experiment("Table 4: what each set improves", MAIN_ARMS, _table4),
    "table5": Experiment("Table 5: a second set of advice", _PAIR_ARMS, _table5),
    "table6": Experiment("Table 6: replay", _REPLAY_ARMS, _table6),
    "table7": Experiment("Table 7: the strawman", MAIN_ARMS, _table7),
}
