"""Reading a FACTS declaration: arrays as the rows of a table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tutelage.language import nodes, syntax
from tutelage.language.nodes import Node
from tutelage.language.values import Facts

if TYPE_CHECKING:
    from tutelage.language.reader import Reader

_Rows = list[tuple[Node, ...]]


def declared(reader: Reader, table: syntax.Table) -> Facts:
    """What `FACTS name = table` means. A part with one row is repeated for every row."""
    expressions = [*table.columns, *([table.where] if table.where else [])]
    parts = [_rows(reader, expression) for expression in expressions]
    count = max(map(len, parts))
    for expression, part in zip(expressions, parts, strict=True):
        if len(part) not in (1, count):
            raise expression.span.error(
                f"{expression.span.quoted} has {len(part)} rows, and another part has {count}.",
                "Slice them to the same length.",
            )
    reader.scope.spend(count * sum(len(part[0]) for part in parts), table.span)
    parts = [part * (count // len(part)) for part in parts]
    tests = parts.pop() if table.where else [(nodes.TRUE,)] * count
    if table.where and len(tests[0]) > 1:
        raise table.where.span.error(
            f"{table.where.span.quoted} holds {len(tests[0])} numbers for each row.",
            "Give one condition for each row, as in `WHERE obs[:, 0] > 0`.",
        )
    rows = (tuple(node for cells in row for node in cells) for row in zip(*parts, strict=True))
    return Facts(tuple(rows), tuple(nodes.truth(test) for (test,) in tests))


def _rows(reader: Reader, expression: syntax.Expression) -> _Rows:
    value, span = reader.operand(expression), expression.span
    shape = () if isinstance(value, Node) else value.shape
    if len(shape) > 2:
        raise span.error(
            f"{span.quoted} has {len(shape)} dimensions, and facts are rows and columns.",
            "Choose a table from it with [...].",
        )
    entries, width = reader.entries(value, span), shape[1] if len(shape) == 2 else 1
    return [tuple(entries[start : start + width]) for start in range(0, len(entries), width)]
