"""A report as one HTML file, which loads nothing and runs nothing."""

import base64
import io
from functools import cache
from itertools import groupby
from textwrap import shorten

import jinja2
import numpy as np

from tutelage import plots
from tutelage.agent.reporting.report import Report, RuleReport, amount, effect_text, percent

_MOST_RULES = 300


def page(report: Report) -> str:
    rules = report.foremost(_MOST_RULES)
    bounds = [0.0, *(bound for rule in rules for bound in (rule.low, rule.high) if bound)]
    low, high = (min(bounds), max(bounds)) if len(bounds) > 1 else (-1, 1)
    return _template().render(
        report=report,
        rules=rules,
        curve=_curve(report) if report.returns else None,
        place=lambda effect: f"{4 + 92 * (effect - low) / (high - low):.1f}%",
        points=lambda rule: _points(rule, report.steps),
    )


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"amount": amount, "effect": effect_text, "percent": percent}
    templates.filters["commas"] = "{:,}".format
    return templates.get_template("page.html")


def _points(rule: RuleReport, steps: int) -> str:
    """The share followed over the whole run, as level stretches in a box of 100 by 100."""
    corners, start = [], rule.arrived
    for end, share in rule.course:
        corners += [f"{100 * step / steps:.1f},{100 - 100 * share:.1f}" for step in (start, end)]
        start = end
    return " ".join(corners)


def _curve(report: Report) -> str:
    """The learning curve, as an SVG image in base 64."""
    figure, (axes,) = plots.panels()
    figure.set_size_inches(10, 2.6)
    axes.plot(*np.transpose(report.returns), color=plots.BLUE, linewidth=2, marker=".")
    for step, rules in groupby((r for r in report.rules if r.arrived), lambda rule: rule.arrived):
        plots.mark_steps(axes, [(step, shorten(", ".join(rule.name for rule in rules), 30))])
    plots.label_curves(axes, "")
    axes.set_xlim(0, report.steps)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return base64.b64encode(image.getvalue()).decode()
