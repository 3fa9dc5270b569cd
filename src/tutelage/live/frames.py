"""One watched moment, as the page takes it."""

import base64
import heapq
import io
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from tutelage.agent.results import Explanation
from tutelage.agent.watching.spectator import Moment
from tutelage.language import Book

_LARGEST_SIDE = 1280  # pixels
_PIXEL_ART = 128  # a picture with no longer side is kept exact
_MOST_CHARACTERS = 20_000
_MOST_OPTIONS = 12
_MOST_COMPONENTS = 24
_MOST_RULES = 50


def frame(moment: Moment, book: Book) -> dict[str, Any]:
    data = {
        "episode": moment.episode,
        "step": moment.step,
        "total": number(moment.total),
        "ending": moment.ending,
        "values": [(name, _value(value)) for name, value in moment.values.items()],
        **_picture(moment.picture),
    }
    if found := moment.explanation:
        choices = _plan_choices(found) if found.stack else _choices(moment, found, book)
        data |= {
            "kind": found.kind,
            "choices": list(islice(choices, _MOST_COMPONENTS)),
            "rules": list(islice(found.rules.items(), _MOST_RULES)),
            "applying": len(found.rules),
            "stack": list(_stack(found)),
        }
    return data


def number(value: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


def _value(value: Any) -> Any:
    """A truth, a number, or a table: an array's last axis runs across it."""
    if isinstance(value, np.bool_):
        return bool(value)
    if np.ndim(value) == 0:
        return number(value)
    entries = [number(entry) for entry in value.ravel().tolist()]
    return {"shape": value.shape, "entries": entries}


def _picture(picture: Any) -> dict[str, Any]:
    if isinstance(picture, str):
        return {"text": picture[:_MOST_CHARACTERS]}
    if np.ndim(picture) < 2 or picture.shape[2:] not in ((), (3,), (4,)) or not picture.size:
        return {}
    image = Image.fromarray(picture.astype(np.uint8, copy=False)).convert("RGB")
    image.thumbnail((_LARGEST_SIDE, _LARGEST_SIDE), Image.Resampling.BOX)
    kind, file = "png" if max(image.size) <= _PIXEL_ART else "jpeg", io.BytesIO()
    image.save(file, kind, quality=90, subsampling=0)
    return {"image": f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"}


def _choices(moment: Moment, found: Explanation, book: Book) -> Iterator[dict[str, Any]]:
    """For each component of the action, its best options and the one that was taken."""
    assert moment.sight
    schema, sight = book.schema, moment.sight
    for index, (space, first) in enumerate(
        zip(schema.components, schema.first_slots, strict=False)
    ):
        names = map(book.action_name, range(first, first + space.size))
        scores = {name: found.scores.get(name) for name in names}
        taken = book.action_name(sight.action[index])
        if space.interval:
            yield _shortlist(scores, taken, "forbidden", most=space.size) | {
                "amount": f"{book.component_name(index)} = {sight.amounts[index]:.3g}",
                "range": (space.interval.low, space.interval.high),
            }
        else:
            yield _shortlist(scores, taken, "forbidden")


def _stack(found: Explanation) -> Iterator[dict[str, Any]]:
    """Each level of a plan's stack, with the other options that the level above offered."""
    offered: list[tuple[str, float | None]] = []
    for entry in found.stack:
        if (entry.name, entry.value) in offered:
            offered.remove((entry.name, entry.value))
        yield {
            "name": entry.name,
            "value": number(entry.value),
            "bound": [(name, number(value)) for name, value in entry.bound.items()],
            "passed": [(name, number(value)) for name, value in offered[:_MOST_OPTIONS]],
        }
        offered = list(entry.options)


def _plan_choices(found: Explanation) -> Iterator[dict[str, Any]]:
    taken = found.stack[-1]
    scores = {taken.name: taken.value, **found.scores}
    yield _shortlist(dict(sorted(scores.items())), taken.name, "untried")


def _shortlist(
    scores: dict[str, float | None], taken: str, unscored: str, most: int = _MOST_OPTIONS
) -> dict[str, Any]:
    def rank(name: str) -> tuple[bool, float]:
        return name == taken, -math.inf if (score := scores[name]) is None else score

    best = set(heapq.nlargest(most, scores, key=rank))
    return {
        "options": [(name, number(score)) for name, score in scores.items() if name in best],
        "taken": taken,
        "more": len(scores) - len(best),
        "unscored": unscored,
    }
