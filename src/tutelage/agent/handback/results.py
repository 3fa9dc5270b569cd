"""What handing back returns. Importing this loads no numerical library."""

from dataclasses import dataclass
from typing import Literal

from tutelage.agent.results import Score

DEFAULT_LIMIT = 20
DEFAULT_STEPS = 200_000
DEFAULT_SECONDS = 600.0

Status = Literal["kept", "refined", "overruled", "left out", "new", "constraint", "function"]


@dataclass(frozen=True)
class Revised:
    """What became of one rule.

    Attributes:
        written: The rule as the agent was given it; None for a new rule.
        text: The rule as it is handed back; None if it is not.
    """

    label: str
    status: Status
    written: str | None
    text: str | None


class Handback(str):
    """The text of an advice file that does what an agent does, with what was measured of it.

    Attributes:
        rules: The user's rules in their order, then the new ones.
        match: The share of the agent's steps on which these rules chose its action.
        alone, original, agent: What these rules, the advice as written and the agent score on the
            same episodes, which had no part in choosing the rules.
        steps: The environment steps that all this took.
        summary: The measurements in sentences, as the file's heading has them.
    """

    rules: tuple[Revised, ...]
    match: float
    alone: Score
    original: Score
    agent: Score
    steps: int
    summary: tuple[str, ...]
