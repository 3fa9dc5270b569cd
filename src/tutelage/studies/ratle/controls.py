"""Experiments that ask why advice helps, and how the baseline was chosen."""

from tutelage.learners.ratle.settings import PAPER
from tutelage.studies.ratle.arms import BOARDS, Arm
from tutelage.studies.ratle.findings import Gain, Results, mean
from tutelage.studies.ratle.tables import BASELINE, MAIN_ARMS, PAIRS, SETS
from tutelage.studies.reproduction import Claim, Experiment, Finding

_LONG = (3000, 5000, 10_000)
_SHAPES = {
    **{f"{hidden} hidden": {"hidden": hidden} for hidden in (5, 10, 20, 30, 60)},
    "15 hidden, all recurrent": {"recurrent": 15},
}


def _action_weight(results: Results) -> Finding:
    rows, claims = [], []
    for name in SETS:
        silent = results[f"{name} silent"].at()
        gain = Gain(results[name].at(), silent)
        rows.append([name, mean(results[name].at()), mean(silent), *gain.cells])
        claims.append(
            Claim(f"the actions of {name} add to the gain from its conditions", gain.better)
        )
    return Finding(["Advice", "Action weight 2", "Action weight 0", "Lead", "p"], rows, claims)


def _longer(results: Results) -> Finding:
    best = max(SETS, key=lambda name: results[name].at().mean())
    gains = {n: Gain(results["long"].at(n), results[best].at()) for n in _LONG}
    return Finding(
        ["Episodes", "No advice", f"Over {best} at 3,000", "p"],
        [[f"{n:,}", mean(results["long"].at(n)), *gain.cells] for n, gain in gains.items()],
        [Claim("advice leads to a solution that longer training does not", gains[_LONG[-1]].worse)],
    )


def _shapes(results: Results) -> Finding:
    baseline = results["None"].at()
    gains = {name: Gain(results[name].at(), baseline) for name in _SHAPES}
    *sizes, recurrent = gains.values()
    return Finding(
        ["Network", "No advice", "Over 15 hidden", "p"],
        [
            ["15 hidden", mean(baseline), "", ""],
            *([name, mean(results[name].at()), *gain.cells] for name, gain in gains.items()),
        ],
        [
            Claim("no other size beats 15 hidden units", not any(gain.better for gain in sizes)),
            Claim("recurrent units do not help the baseline", not recurrent.better),
        ],
    )


def _default(results: Results) -> Finding:
    scores, best = results["default"], max(PAIRS.values())
    return Finding(
        ["Episodes", "Default learner"],
        [[f"{episodes:,}", mean(scores.at(episodes))] for episodes in scores.arm.tests],
        [Claim(f"it scores 3.0 where the paper's best is {best}", scores.at(3000).mean() >= 3)],
    )


CONTROLS = {
    "action-weight": Experiment(
        "Control: advice that suggests nothing",
        MAIN_ARMS
        | {f"{n} silent": Arm({n: 1000}, settings=PAPER | {"advice_weight": 0.0}) for n in SETS},
        _action_weight,
    ),
    "longer": Experiment(
        "Control: a longer baseline",
        MAIN_ARMS | {"long": Arm(tests=dict.fromkeys(_LONG, BOARDS))},
        _longer,
    ),
    "hidden": Experiment(
        "Section 4.2: hidden and recurrent units",
        {"None": BASELINE} | {name: Arm(settings=PAPER | shape) for name, shape in _SHAPES.items()},
        _shapes,
    ),
}

BEYOND = {
    "default": Experiment(
        "Beyond the paper: the default learner with SimpleMoves and NonLocalMoves",
        {
            "default": Arm(
                {"SimpleMoves": 0, "NonLocalMoves": 0},
                {3000: BOARDS, 10_000: BOARDS},
                settings={"discount": PAPER["discount"]},
                networks=10,
                learner=None,
            )
        },
        _default,
    )
}
