"""Advice as it was written. Nothing here has been checked."""

from dataclasses import dataclass, field

from tutelage.language.diagnostics import Span


@dataclass(slots=True)
class Expression:
    span: Span


@dataclass(slots=True)
class Name(Expression):
    text: str


@dataclass(slots=True)
class Number(Expression):
    value: float


@dataclass(slots=True)
class Text(Expression):
    value: str


@dataclass(slots=True)
class Vector(Expression):
    items: list[Expression]


@dataclass(slots=True)
class Table(Expression):
    """Columns side by side, and the condition on which each row exists."""

    columns: list[Expression]
    where: Expression | None


@dataclass(slots=True)
class Arithmetic(Expression):
    """Operands with a sign between each two, applied from the left."""

    operands: list[Expression]
    signs: list[str]


@dataclass(slots=True)
class Comparison(Expression):
    """A chain such as `-1 < x < 1`."""

    operands: list[Expression]
    signs: list[str]


@dataclass(slots=True)
class Operation(Expression):
    """One of the operations `and`, `or`, `not`, `negative` and `select` (condition, yes, no)."""

    op: str
    operands: list[Expression]


@dataclass(slots=True)
class Call(Expression):
    function: Name
    arguments: list[Expression]


@dataclass(slots=True)
class Slice(Expression):
    bounds: list[Expression | None]


@dataclass(slots=True)
class Index(Expression):
    base: Expression
    subscripts: list[Expression]


@dataclass(slots=True)
class Fuzzy(Expression):
    """`Many Enemies ARE Near`, or without a quantifier `speed IS High`."""

    quantifier: Name | None
    subject: Expression
    descriptor: Expression


@dataclass(slots=True)
class Remembered(Expression):
    """`value` as it was when `when` last held, unless `until` has held since."""

    value: Expression
    when: Expression
    until: Expression | None


@dataclass(slots=True)
class Step:
    """One action, to `do`, `do_not` or `never` take. PREFER is a `do_not` that names a `rival`."""

    span: Span
    mood: str
    action: Expression
    rival: Expression | None = None


@dataclass(slots=True)
class Act:
    """One step, or the steps of a MULTIACTION."""

    span: Span
    steps: list[Step]


@dataclass(slots=True)
class Inference:
    span: Span
    term: Name
    remembered: bool
    until: Expression | None = None


@dataclass(slots=True)
class Bonus:
    """REWARD or PUNISH."""

    span: Span
    sign: int
    amount: Expression


@dataclass(slots=True)
class Branches:
    """IF, then each ELSE IF, then an ELSE, whose condition is None."""

    span: Span
    branches: list[tuple[Expression | None, Act | Inference | Bonus]]


@dataclass(slots=True)
class Loop:
    """WHILE has only an `entry`, a bare REPEAT only an `until`, and WHEN ... REPEAT both."""

    span: Span
    entry: Expression | None
    body: Act
    until: Expression | None
    afterwards: Act | None


@dataclass(slots=True)
class RuleText:
    span: Span
    label: str | None
    body: Branches | Loop
    qualifiers: dict[str, Number] = field(default_factory=dict)  # by their first keyword
    line: int = 1
    mentions: list[str] = field(default_factory=list)  # every name in it, in order

    @property
    def pays(self) -> bool:
        """Whether it has a REWARD or a PUNISH."""
        branches = self.body.branches if isinstance(self.body, Branches) else []
        return any(isinstance(then, Bonus) for _, then in branches)

    @property
    def terms(self) -> list[Name]:
        """The terms that it infers or remembers."""
        branches = self.body.branches if isinstance(self.body, Branches) else []
        return [then.term for _, then in branches if isinstance(then, Inference)]


@dataclass(slots=True)
class Declaration:
    """`kind` is the keyword in lower case. Several names are synonyms."""

    span: Span
    kind: str
    names: list[Name]
    body: Expression


@dataclass(slots=True)
class Retraction:
    """FORGET rules and declared names, or PRUNE rules."""

    span: Span
    prunes: bool
    names: list[Name]


@dataclass(slots=True)
class Amendment:
    """ADD a condition TO a rule, or REMOVE one FROM it."""

    span: Span
    adds: bool
    condition: Expression
    label: Name


Statement = Declaration | RuleText | Retraction | Amendment
