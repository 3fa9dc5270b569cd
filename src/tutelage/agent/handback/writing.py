"""Drafts as the text of an advice file."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from tutelage.agent.handback.drafts import Draft
from tutelage.agent.handback.formulas import TRUE
from tutelage.agent.handback.results import Handback, Revised, Status
from tutelage.agent.results import Score
from tutelage.language import Book, Rule
from tutelage.language.computed import Computed

# Control characters, which a comment may hold and a terminal would obey.
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")


def revisions(book: Book, drafts: Sequence[Draft]) -> tuple[Revised, ...]:
    """What became of each of the user's rules, in their order, and then the new rules."""
    by_label = {draft.rule.label: draft for draft in drafts if draft.rule}
    found = [
        Revised(rule.label, "function", rule.text, None)
        if rule.is_function
        else _revised(rule, by_label[rule.label])
        for rule in book.rules
    ]
    labels = _free_labels(book)
    for draft in sorted((draft for draft in drafts if not draft.rule), key=lambda d: d.slot):
        label, condition = next(labels), draft.branches[0].condition
        action = "DO_NOT " * (draft.mood == "do_not") + book.action_name(draft.slot)
        always = condition == TRUE and draft.mood == "do_not"
        text = action if always else f"IF {condition} THEN {action} END"
        found.append(Revised(label, "new", None, f"{label}: {text}"))
    return tuple(found)


def _revised(rule: Rule, draft: Draft) -> Revised:
    if draft.overruled:
        return Revised(
            rule.label, "left out" if draft.crowded_out else "overruled", rule.written, None
        )
    text = rule.written
    for branch in reversed(draft.branches):
        if branch.place and branch.condition != branch.written:
            before, after = text[: branch.place.start].rstrip(" "), text[branch.place.stop :]
            text = f"{before} {branch.condition} {after.lstrip(' ')}"
    status: Status = (
        "constraint" if rule.is_constraint else "kept" if text == rule.written else "refined"
    )
    return Revised(rule.label, status, rule.written, text)


def _free_labels(book: Book) -> Iterator[str]:
    taken = {rule.label.casefold() for rule in book.rules}
    return (label for number in count(1) if (label := f"new_{number}") not in taken)


def advice_file(book: Book, rules: Sequence[Revised], heading: Sequence[str] = ()) -> str:
    sections = [
        [_comment(line) for line in heading],
        [
            _comment(f"Give the Python function `{source.label}` before this file.")
            for source in book.inputs
            if isinstance(source, Computed)
        ],
        [f"{declaration};" for declaration in book.declarations],
        [line for rule in rules if rule.written for line in _lines(rule)],
        [f"{rule.text};" for rule in rules if not rule.written],
    ]
    if sections[-1]:
        sections[-1].insert(0, "# New rules, for what the agent learned besides.")
    return _CONTROLS.sub(" ", "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n")


def handback(
    book: Book, rules: tuple[Revised, ...], match: float, scores: Sequence[Score], steps: int
) -> Handback:
    """`scores` are those of the rules alone, the advice as written and the agent."""
    alone, original, agent = (f"{score.mean:.4g} ± {score.stderr:.2g}" for score in scores)
    episodes = f"{scores[0].episodes} episode{'s' * (scores[0].episodes > 1)}"
    if any(score.cut for score in scores):
        episodes += f", cut at step {scores[0].max_steps:,}"
    summary = (
        f"These rules choose the agent's action on {match:.0%} of its steps.",
        f"Alone they score {alone} over {episodes}.",
        f"The advice as written scores {original}, and the agent {agent}.",
    )
    result = Handback(advice_file(book, rules, summary))
    result.rules, result.match, result.steps, result.summary = rules, match, steps, summary
    result.alone, result.original, result.agent = scores
    return result


def _lines(rule: Revised) -> Iterator[str]:
    remarks = {
        "refined": "Was",
        "overruled": "Overruled",
        "left out": "Left out, for want of room",
        "function": "Left out, since a file cannot hold a Python function",
    }
    if rule.status in remarks:
        yield _comment(f"{remarks[rule.status]}: {rule.written}")
    if rule.text:
        yield f"{rule.text};"


def _comment(text: str) -> str:
    return "\n".join(f"# {line}" for line in text.splitlines())
