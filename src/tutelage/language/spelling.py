"""How advice would write each action."""

from collections.abc import Iterator, Sequence

from tutelage.language import actions
from tutelage.language.scope import Definition
from tutelage.language.values import Choice, Part
from tutelage.schema import Schema


def action_names(schema: Schema, names: Sequence[Definition]) -> list[str]:
    """For each slot, a declared name for it, or else its number."""
    components = schema.components
    parts: dict[int, str] = {}
    slots: dict[int, str] = {}
    values: dict[float, list[str]] = {}
    # The user's first name for a thing comes last, and so wins.
    for name in sorted(names, key=lambda name: name.shipped)[::-1]:
        if isinstance(name.meaning, Part):
            parts[name.meaning.component] = name.name
        elif isinstance(name.meaning, Choice) and len(name.meaning.settings) == 1:
            setting = name.meaning.settings[0]
            if setting.value.is_constant and setting.component is None:
                values.setdefault(setting.value.data, []).append(name.name)
            elif setting.value.is_constant:
                slots[actions.slot(schema, setting)] = name.name

    def spellings() -> Iterator[str]:
        for index, space in enumerate(components):
            part = parts.get(index, f"action[{index}]")
            for value in range(space.start, space.start + space.size):
                word = values[value][0] if len(values.get(value, ())) == 1 else value
                yield f"{part} = {word}" if schema.compound else str(value)

    return [slots.get(slot, spelling) for slot, spelling in enumerate(spellings())]
