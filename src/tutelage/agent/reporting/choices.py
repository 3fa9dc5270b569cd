"""What became of each choice in a plan."""

from bisect import bisect
from collections import defaultdict
from typing import TYPE_CHECKING, cast

from tutelage.agent.reporting.report import Choice
from tutelage.learners.base import Learner
from tutelage.learners.sharsha.state import LATELY, OFFERED, RATED, TAKEN, VALUE
from tutelage.plans.forms import Form, read_outlines

if TYPE_CHECKING:
    from tutelage.learners.sharsha.learner import Sharsha


def choices_of(learner: Learner) -> tuple[Choice, ...]:
    """In order of the text: every action, and every call that has been an option."""
    plan, offers = cast("Sharsha", learner).plan, learner.state.offers
    names = [outline.name for outline in read_outlines(plan.text, plan.source).values()]
    starts = [name.start for name in names]
    sites: dict[Form, list[int]] = defaultdict(list)  # a plan may be compiled in several ways
    for site, form in enumerate(plan.sites):
        sites[form].append(site)
    actions, choices = set(plan.actions), []
    for form in sorted(sites, key=lambda form: form.start):
        rows = offers[sites[form]]
        offered, taken, rated = rows[:, [OFFERED, TAKEN, RATED]].sum(axis=0).tolist()
        if offered or form in actions:
            choices.append(
                Choice(
                    names[bisect(starts, form.start) - 1].span.text,
                    form.span.text,
                    form.source.text.count("\n", 0, form.start) + 1,
                    int(offered),
                    int(taken),
                    float(rows[:, LATELY] @ rows[:, OFFERED] / offered) if offered else None,
                    float(rows[:, VALUE] @ rows[:, RATED] / rated) if rated else None,
                )
            )
    return tuple(choices)
