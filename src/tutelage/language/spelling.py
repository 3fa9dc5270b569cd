"""How advice would write each action."""

from collections.abc import Iterator, Sequence

from tutelage.language import actions
from tutelage.language.scope import Definition
from tutelage.language.values import Choice, Part
from tutelage.schema import Schema


def component_name(names: Sequence[Definition], component: int) -> str:
    """The user's first name for a component, or else a shipped one, or else its index."""
    own = [name for name in names if name.kind == "action" and name.meaning == Part(component)]
    return min(own, key=lambda name: name.shipped).name if own else f"action[{component}]"


def action_names(schema: Schema, names: Sequence[Definition]) -> list[str]:
    """For each slot, a declared name for it, or else its number."""
    components = schema.components
    slots: dict[int, str] = {}
    values: dict[float, list[str]] = {}
    # The user's first name for a thing comes last, and so wins.
    for name in sorted(names, key=lambda name: name.shipped)[::-1]:
        if isinstance(name.meaning, Choice) and len(name.meaning.settings) == 1:
            setting = name.meaning.settings[0]
            if setting.value.is_constant and setting.component is None:
                values.setdefault(setting.value.data, []).append(name.name)
            elif setting.value.is_constant and not components[setting.component or 0].interval:
                slots[actions.slot(schema, setting)] = name.name

    def spellings() -> Iterator[str]:
        for index, space in enumerate(components):
            part = component_name(names, index)
            for value in map(space.level, range(space.size)):
                number = f"{value:g}" if space.interval else str(value)
                word = values[value][0] if len(values.get(value, ())) == 1 else number
                yield f"{part} = {word}" if schema.compound else number

    return [slots.get(slot, spelling) for slot, spelling in enumerate(spellings())]
