"""How much advice is too much. Below these limits, time and memory grow linearly."""

CHARACTERS = 4_000_000  # in one piece of advice
RULES = 25_000  # in all, after direction macros are expanded
NESTING = 100  # brackets, operators, and names used above their declarations
DIRECTIONS = 64  # in one family
PATIENCE = 50  # steps for which a sequence waits to resume
PAST = 1_000  # steps that `previous` and `recent` look back
BONUSES = 100  # rules with REWARD or PUNISH, each of which takes a column of the replay
CONFIDENCE = (0.01, 100.0)
DIMENSIONS = 16  # of an array written in advice
WORK = 2_000_000  # array entries read, and names that macros copy
COMPUTED_ENTRY = 10  # what an entry counts as when it is computed
DIAGNOSTICS = 10  # reported at once
