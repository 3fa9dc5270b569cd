"""Every construct of RATLE's Appendix B and of memory, with an episode that shows what it raises.

Each step is the state (x, y), the actions raised there, and the action then taken. A raised action
in lower case is one that is discouraged.
"""

PLAN = "MULTIACTION A B C END"

EPISODES = {
    "if": ("IF x > 0 THEN B END", [((1, 0), "B", "B"), ((-1, 0), "", "A")]),
    "else": ("IF x > 0 THEN B ELSE C END", [((1, 0), "B", "B"), ((-1, 0), "C", "A")]),
    "else if": (
        "IF x > 0 THEN B ELSE IF y > 0 THEN C ELSE D END",
        [((1, 1), "B", "A"), ((-1, 1), "C", "A"), ((-1, -1), "D", "A")],
    ),
    "connectives": (
        "IF ¬(x > 0 ∧ y > 0) ∧ (x > 0 ∨ y > 0) THEN B END",
        [((1, 1), "", "A"), ((1, -1), "B", "A"), ((-1, 1), "B", "A"), ((-1, -1), "", "A")],
    ),
    "alternatives": ("IF x > 0 THEN (B ∨ D) END", [((1, 0), "BD", "B"), ((-1, 0), "", "A")]),
    "do_not": (
        "IF x > 0 THEN DO_NOT B END; IF y > 0 THEN DONT C END",
        [((1, -1), "b", "A"), ((-1, 1), "c", "A")],
    ),
    "infer": (
        "IF Up THEN B END; IF x > 0 THEN INFER Up END",
        [((1, 0), "B", "A"), ((-1, 0), "", "A")],
    ),
    "two definitions": (
        "IF x > 0 THEN INFER Up END; IF y > 0 THEN INFER Up END; IF Up THEN B END",
        [((1, -1), "B", "A"), ((-1, 1), "B", "A"), ((-1, -1), "", "A")],
    ),
    "remember": (
        "IF x > 0 THEN REMEMBER Was END; IF Was THEN B END",
        [((1, 0), "", "A"), ((-1, 0), "B", "A"), ((-1, 0), "", "A")],
    ),
    "remember for good": (
        "IF x > 0 OR Seen THEN REMEMBER Seen END; IF Seen THEN B END",
        [((-1, 0), "", "A"), ((1, 0), "", "A"), ((-1, 0), "B", "A"), ((-1, 0), "B", "A")],
    ),
    "remember until": (
        "IF x > 0 THEN REMEMBER Seen UNTIL y > 0 END; IF Seen THEN B END",
        [((1, -1), "", "A"), ((-1, -1), "B", "A"), ((-1, -1), "B", "A"), ((-1, 1), "", "A")],
    ),
    "remember a value": (
        "REMEMBER mark = y WHEN x > 0; IF remembered(mark) AND y > mark THEN B END",
        [((-1, 1), "", "A"), ((1, 1), "", "A"), ((-1, 2), "B", "A"), ((-1, 0.5), "", "A")],
    ),
    "resumed plan": (
        f"IF x > 0 THEN {PLAN} END RESUME WITHIN 1",
        [((1, 0), "A", "A"), ((-1, 0), "B", "D"), ((-1, 0), "B", "B"), ((-1, 0), "C", "C")],
    ),
    "plan": (
        f"IF x > 0 THEN {PLAN} END",
        [((1, 0), "A", "A"), ((-1, 0), "B", "B"), ((-1, 0), "C", "C"), ((-1, 0), "", "A")],
    ),
    "abandoned plan": (
        f"IF x > 0 THEN {PLAN} END",
        [((1, 0), "A", "A"), ((-1, 0), "B", "D"), ((-1, 0), "", "B"), ((-1, 0), "", "A")],
    ),
    "plan with choices": (
        "IF x > 0 THEN MULTIACTION (A ∨ B) DO_NOT C D END END",
        [((1, 0), "AB", "B"), ((-1, 0), "c", "A"), ((-1, 0), "D", "D"), ((-1, 0), "", "A")],
    ),
    "plan after else": (
        "IF x < 0 THEN DO_NOT D ELSE MULTIACTION B C END END",
        [((1, 0), "B", "B"), ((-1, 0), "Cd", "C"), ((-1, 0), "d", "A")],
    ),
    "while": (
        "WHILE x > 0 DO B THEN C END",
        [((-1, 0), "", "B"), ((1, 0), "B", "B"), ((1, 0), "B", "B"), ((-1, 0), "C", "C"),
         ((-1, 0), "", "A")],
    ),
    "while with a plan": (
        "WHILE x > 0 DO MULTIACTION A B END THEN MULTIACTION C D END END",
        [((1, 0), "A", "A"), ((1, 0), "B", "B"), ((1, 0), "A", "A"), ((-1, 0), "B", "B"),
         ((-1, 0), "C", "C"), ((-1, 0), "D", "D"), ((-1, 0), "", "A")],
    ),
    "when": (
        "WHEN x > 0 REPEAT MULTIACTION A B END UNTIL y > 0 THEN D END",
        [((-1, -1), "", "A"), ((1, -1), "A", "A"), ((-1, 1), "B", "B"), ((-1, -1), "A", "A"),
         ((-1, -1), "B", "B"), ((-1, 1), "D", "D"), ((-1, -1), "", "A")],
    ),
    "abandoned loop": (
        "WHEN x > 0 REPEAT B UNTIL y > 0 THEN D END",
        [((1, -1), "B", "B"), ((-1, -1), "B", "A"), ((-1, -1), "", "B"), ((-1, 1), "", "A")],
    ),
    "repeat": (
        "REPEAT B UNTIL y > 0 THEN D END",
        [((0, -1), "B", "B"), ((0, -1), "B", "B"), ((0, 1), "D", "D"), ((0, 1), "", "A")],
    ),
    "fuzzy": (
        """OBJECT Thing, Things = obs[:2]; QUANTIFIER Many = 1 TO 2; QUANTIFIER No = 1 TO 0;
        DESCRIPTOR Left = [1, 0]; DESCRIPTOR Right = [0, 1];
        IF Many Things ARE {Left, Right} THEN B END; IF No Thing IS ¬Left THEN C END;
        IF Many Things ARE (Left ∧ (Left ∨ Right)) THEN D END""",
        [((1, 1), "B", "A"), ((1, 0), "C", "A"), ((0, 1), "", "A"), ((3, 0), "BCD", "A")],
    ),
    "dir": (
        """DIRECTIONS axis = East, West; LET GapEast = x; LET GapWest = y;
        ACTION GoEast = 1; ACTION GoWest = 2; IF Gapdir > 0 THEN Godir END""",
        [((1, -1), "B", "A"), ((-1, 1), "C", "A"), ((-1, -1), "", "A")],
    ),
    "ahead": (
        """DIRECTIONS compass = A, B, C, D; LET GapA = x; LET GapB = y; LET GapC = -1;
        LET GapD = -1; IF Gapahead > 0 AND Gapside1 > 0 THEN MULTIACTION back side2 END END""",
        [((1, -1), "", "A"), ((1, 1), "CD", "C"), ((-1, -1), "D", "D"), ((-1, -1), "", "A")],
    ),
}  # fmt: skip
