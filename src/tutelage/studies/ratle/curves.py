"""The paper's claims about the course of learning: timing, bad advice and masking."""

from dataclasses import asdict

import numpy as np

from tutelage import plots
from tutelage.learners.ratle.settings import PAPER, Settings
from tutelage.studies.ratle.arms import Arm
from tutelage.studies.ratle.commute import MIDVALE_REWARD
from tutelage.studies.ratle.findings import (
    Gain,
    Results,
    draw_curve,
    label_episodes,
    mean,
)
from tutelage.studies.ratle.tables import BASELINE, CURVE, REWARDS, SETS
from tutelage.studies.reproduction import Claim, Experiment, Finding

TIMINGS = {0: plots.BLUE, 1000: plots.ORANGE, 2000: plots.GREEN}
ABOUT_THE_SAME = 0.3  # half of the paper's mean gain from advice


def _figure9(results: Results) -> Finding:
    figure, panels = plots.panels(2, 2)
    rows, claims = [], []
    for name, axes in zip(SETS, panels, strict=True):
        draw_curve(axes, *results["None"].curve(), "no advice", plots.GREY)
        for at, colour in TIMINGS.items():
            draw_curve(axes, *results[f"{name} {at}"].curve(), f"advice at {at:,}", colour)
        axes.plot([3000, 3000], [REWARDS["None"], REWARDS[name]], "kD", ms=4, label="Table 3")
        label_episodes(axes, name)
        finals = [results[f"{name} {at}"].at() for at in TIMINGS]
        rows.append([name, *map(mean, finals), *Gain(finals[0], finals[-1]).cells])
        close = np.ptp(np.mean(finals, axis=1)) <= ABOUT_THE_SAME
        helps = all(Gain(final, results["None"].at()).better for final in finals)
        text = f"{name} helps whenever it is given, and ends within {ABOUT_THE_SAME} either way"
        claims.append(Claim(text, bool(close and helps)))
    columns = ["Advice", *(f"At {at:,}" for at in TIMINGS), "0 over 2,000", "p"]
    return Finding(columns, rows, claims, figure)


def _bad_advice(results: Results) -> Finding:
    figure, panels = plots.panels(1, 2)
    rows, claims = [], []
    for settings, axes in zip(("the paper's settings", "the defaults"), panels, strict=True):
        plain, misled = results[settings], results[f"{settings}, misled"]
        draw_curve(axes, *plain.curve(), "no advice", plots.GREY)
        draw_curve(axes, *misled.curve(), "bad advice at 1,000", plots.RED)
        label_episodes(axes, f"With {settings}")
        gain = Gain(misled.at(), plain.at())
        rows.append(
            [settings, mean(plain.at()), mean(misled.at(1250)), mean(misled.at()), *gain.cells]
        )
        claims.append(Claim(f"with {settings}, bad advice is overcome by the end", not gain.worse))
    columns = ["Settings", "No advice", "250 episodes after", "2,000 after", "Difference", "p"]
    return Finding(columns, rows, claims, figure)


def _figure10(results: Results) -> Finding:
    figure, (axes,) = plots.panels()
    rows, shares = [], []
    for (name, scores), colour in zip(results.items(), (plots.GREY, plots.BLUE), strict=True):
        episodes, rewards = scores.curve()
        best_route = (rewards > MIDVALE_REWARD).astype(float)
        draw_curve(axes, episodes, best_route, name, colour)
        shares.append(best_route.mean(axis=0))
        rows.append([name, *(f"{best_route[episodes.index(n)].mean():.0%}" for n in _COMMUTES)])
    label_episodes(axes, "Good advice can mask a better route", "share that take Nakoma Road")
    gain = Gain(shares[1], shares[0])
    return Finding(
        ["Networks on the best route", *(f"after {n:,}" for n in _COMMUTES)],
        rows,
        [Claim(f"the advice delays finding the best route (p = {gain.p:.2g})", gain.worse)],
        figure,
    )


_DEFAULTS = asdict(Settings())
_COMMUTES = (100, 500, 1000, 3000)
_COMMUTE_TESTS = dict.fromkeys(range(0, 3001, 100), 1)

CURVES = {
    "figure9": Experiment(
        "Figure 9: when advice arrives",
        {"None": BASELINE} | {f"{n} {at}": Arm({n: at}, CURVE) for n in SETS for at in TIMINGS},
        _figure9,
    ),
    "bad-advice": Experiment(
        "Section 4.4: recovery from bad advice",
        {
            "the paper's settings": BASELINE,
            "the paper's settings, misled": Arm({"Reversed": 1000}, CURVE, PAPER),
            "the defaults": Arm({}, CURVE, _DEFAULTS),
            "the defaults, misled": Arm({"Reversed": 1000}, CURVE, _DEFAULTS),
        },
        _bad_advice,
    ),
    "figure10": Experiment(
        "Figure 10: good advice can mask a better policy",
        {
            "no advice": Arm({}, _COMMUTE_TESTS, world="commute"),
            "University, then Midvale": Arm({"University": 0}, _COMMUTE_TESTS, world="commute"),
        },
        _figure10,
    ),
}
