"""The paper's three experiments, and programming by reward."""

from collections.abc import Mapping
from itertools import combinations, pairwise

import numpy as np
from matplotlib.axes import Axes

from tutelage import plots
from tutelage.arrays import Doubles
from tutelage.studies import stats
from tutelage.studies.icarus.arms import Arm, Drives
from tutelage.studies.icarus.pace import Curve, estimate
from tutelage.studies.reproduction import Claim, Experiment, Finding

Results = Mapping[str, Drives]

SIZES = (7, 14)
ORDERS = ("aligned", "unaligned")
RESOURCES = (0.3, 0.5, 0.7, 0.9, 1.0)
LOW_MEDIUM_HIGH = (0.3, 0.7, 1.0)
COLOURS = (plots.BLUE, plots.ORANGE, plots.GREEN)

REWARDS: dict[str, dict[str, float]] = {
    "hurried": {"ahead_weight": 0, "behind_weight": 0},
    "wary": {"speed_weight": 0},
    "steady": {"lane_change_weight": 10_000},
}
# What each of those drivers should have the least of.
HABITS = {
    "hurried": "mph off target",
    "wary": "seconds to impact short of 100",
    "steady": "lane changes an hour",
}


def _cognitive_resource(results: Results) -> Finding:
    rows, claims, random = [], [], results["random"]
    figure, panels = plots.panels(1, len(SIZES))
    for size, axes in zip(SIZES, panels, strict=True):
        arms = [results[f"aligned-{size} {resource}"] for resource in LOW_MEDIUM_HIGH]
        for resource, arm, colour in zip(LOW_MEDIUM_HIGH, arms, COLOURS, strict=True):
            rewards = _mean(arm.between(16_000, 32_000)), _mean(arm.final())
            steps = estimate(Curve.improves, arm, random)
            rows.append([str(size), str(resource), *rewards, f"{steps:,.0f}"])
            _draw_curve(axes, arm, f"w = {resource}", colour)
        plots.label_curves(axes, f"{size} questions", "reward per step")
        rises = all(_beats(more.final(), less.final()) for less, more in pairwise(arms))
        slower = estimate(
            lambda most, least, random: most.improves(random) / least.improves(random),
            arms[-1],
            arms[0],
            random,
        )
        claims += [
            Claim(f"With {size} questions, the final reward rises with each level of w.", rises),
            Claim(
                f"With {size} questions, learning is slower at the highest w than at the lowest: "
                f"{slower:.1f} times the steps.",
                slower.low > 1,
            ),
        ]
    columns = ["Questions", "w", "Reward, 16k to 32k", "Final reward", "Steps to 90%"]
    return Finding(columns, rows, claims, figure)


def _alignment(results: Results) -> Finding:
    rows, claims = [], []
    figure, panels = plots.panels(1, len(SIZES))
    for size, axes in zip(SIZES, panels, strict=True):
        finals = {
            order: [results[f"{order}-{size} {resource}"].final() for resource in RESOURCES]
            for order in ORDERS
        }
        pairs = results[f"aligned-{size} 1.0"].pairs
        leads = [stats.difference(*both) for both in zip(*finals.values(), strict=True)]
        for resource, lead, *both in zip(RESOURCES, leads, *finals.values(), strict=True):
            rows.append([f"{pairs:,}", str(resource), *map(_mean, both), f"{lead:+.0f}"])
        for (order, samples), colour in zip(finals.items(), COLOURS, strict=False):
            plots.draw_estimates(axes, RESOURCES, list(map(stats.mean, samples)), order, colour)
            falls = any(_beats(less, more) for less, more in pairwise(samples))
            claims.append(
                Claim(
                    f"With {pairs:,} pairs, the {order} agent gains from w and never loses by it.",
                    _beats(samples[-1], samples[0]) and not falls,
                )
            )
        axes.set_title(f"{pairs:,} state-action pairs", loc="left")
        axes.set(xlabel="cognitive resource, w", ylabel="final reward per step")
        axes.legend(frameon=False)
        claims += [
            Claim(
                f"With {pairs:,} pairs, the aligned agent leads at middling w, and never trails.",
                all(lead.low > 0 for lead in leads[1:-1]) and all(lead.high > 0 for lead in leads),
            ),
            Claim(
                f"With {pairs:,} pairs, the two are alike at the lowest and the highest w.",
                all(lead.low < 0 < lead.high for lead in (leads[0], leads[-1])),
            ),
        ]
    return Finding(["Pairs", "w", "Aligned", "Unaligned", "Aligned's lead"], rows, claims, figure)


def _structure(results: Results) -> Finding:
    structured, flat = results["structured"], results["flat"]
    rows, claims = [], []
    figure, (axes,) = plots.panels()
    for name, colour in zip(("structured", "flat"), COLOURS, strict=False):
        arm, random = results[name], results[f"{name} at random"]
        arms = [arm] if arm is flat else [arm, flat]  # the same seeds are resampled only once
        level = estimate(lambda *curves: curves[0].reaches(curves[-1].final), *arms)
        steps = f"{level:,.0f}", f"{estimate(Curve.improves, arm, random):,.0f}"
        rows.append([name, f"{arm.pairs:,}", _mean(random.final()), _mean(arm.final()), *steps])
        _draw_curve(axes, arm, name, colour)
        axes.axhline(random.final().mean(), color=colour, linestyle=":", label=f"{name}, at random")
        gain = stats.difference(arm.final(), random.final())
        text = f"Learning beats the {name} plan choosing at random: {gain:+.0f}."
        claims.append(Claim(text, gain.low > 0))
    plots.label_curves(axes, "Structured and flat plans", "reward per step")

    def sooner(own: Curve, flat: Curve) -> Doubles:
        return flat.reaches(flat.final) / own.reaches(flat.final)

    speed = estimate(sooner, structured, flat)
    lead = stats.difference(structured.final(), flat.final())
    unlearned = stats.difference(results["structured at random"].final(), flat.final())
    smaller = flat.pairs / structured.pairs
    claims += [
        Claim(
            "The structured plan reaches the flat plan's final reward in 100 times fewer steps: "
            f"{speed:,.0f} times.",
            speed.low >= 100,
        ),
        Claim(f"The structured plan ends higher: {lead:+.0f}.", lead.low > 0),
        Claim(
            "It needs learning to end higher. Choosing at random, it leads the trained flat plan "
            f"by {unlearned:+.0f}.",
            unlearned.high < 0,
        ),
        Claim(f"It is 1,000 times smaller: {smaller:,.0f} times.", smaller >= 1000),
    ]
    columns = ["Plan", "Pairs", "At random", "Final reward", "Steps to flat's", "Steps to 90%"]
    return Finding(columns, rows, claims, figure)


def _personalities(results: Results) -> Finding:
    habits = {
        name: (
            arm.final("speed_error"),
            arm.final("closing") + arm.final("pursued"),
            3600 * arm.final("lane_changes"),
        )
        for name, arm in results.items()
    }
    distinct = all(
        any(_beats(a, b) or _beats(b, a) for a, b in zip(first, second, strict=True))
        for first, second in combinations(habits.values(), 2)
    )
    claims = [Claim("Every two drivers differ in at least one habit.", distinct)]
    figure, panels = plots.panels(1, len(HABITS))
    for index, ((name, habit), axes) in enumerate(zip(HABITS.items(), panels, strict=True)):
        others = [habits[other][index] for other in habits if other != name]
        least = all(_beats(other, habits[name][index]) for other in others)
        claims.append(Claim(f"The {name} driver has the fewest {habit}.", least))
        value, low, high = np.transpose([stats.mean(each[index]) for each in habits.values()])
        axes.bar(list(habits), value, color=COLOURS)
        axes.vlines(list(habits), low, high, color="black")
        axes.set_title(habit, loc="left")
    rows = [[name, *(_mean(sample, 2) for sample in each)] for name, each in habits.items()]
    return Finding(["Driver", *HABITS.values()], rows, claims, figure)


def _beats(first: Doubles, second: Doubles) -> bool:
    return stats.difference(first, second).low > 0


def _mean(sample: Doubles, digits: int = 0) -> str:
    return f"{stats.mean(sample):.{digits}f}"


def _draw_curve(axes: Axes, arm: Drives, label: str, colour: str) -> None:
    """The mean reward between every second reading, the same spans for every arm."""
    steps, totals = arm.steps[::2], arm.totals["reward"][:, ::2]
    rewards = [stats.mean(span) for span in (np.diff(totals) / np.diff(steps)).T]
    plots.draw_estimates(axes, steps[1:], rewards, label, colour)
    axes.set_xscale("log")


def _questioners(orders: tuple[str, ...], resources: tuple[float, ...]) -> dict[str, Arm]:
    plans = [f"{order}-{size}" for size in SIZES for order in orders]
    return {f"{plan} {w}": Arm(plan, resource=w, seeds=3) for plan in plans for w in resources}


EXPERIMENTS = {
    "figure3": Experiment(
        "Figure 3: cognitive resource",
        # Choosing at random, every one of these plans drives alike.
        _questioners(("aligned",), LOW_MEDIUM_HIGH)
        | {"random": Arm("aligned-7", resource=0, at_random=True, seeds=3)},
        _cognitive_resource,
    ),
    "figure5": Experiment(
        "Figure 5: aligned and unaligned questions", _questioners(ORDERS, RESOURCES), _alignment
    ),
    "figure6": Experiment(
        "Figure 6: structured and flat plans",
        {name: Arm(name, seeds=10) for name in ("structured", "flat")}
        | {f"{name} at random": Arm(name, at_random=True) for name in ("structured", "flat")},
        _structure,
    ),
    "rewards": Experiment(
        "Programming by reward",
        {name: Arm("structured", weights=weights) for name, weights in REWARDS.items()},
        _personalities,
    ),
}
