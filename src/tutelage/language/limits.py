"""How much advice is too much. Below these limits, time and memory grow linearly."""

CHARACTERS = 4_000_000  # in one piece of advice
RULES = 25_000  # in all, after direction macros are expanded
NESTING = 100  # brackets, operators, and names used above their declarations
ARRAY_WORK = 2_000_000  # array entries read in all; an entry that is computed counts as ten
COMPUTED_ENTRY = 10
DIAGNOSTICS = 10  # reported at once
