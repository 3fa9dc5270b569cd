"""The instructions of a `Program`, each named after the operation of `language.nodes` that it does.

An instruction is an opcode and the arguments a, b and c. It writes the next register, and writes
NaN where it has no answer. NaN spreads to whatever needs that value and no further, which is how
`n > 0 AND x / n > 1` comes to be safe without any branching.
"""

# On the registers a and b.
ADD = 0
SUBTRACT = 1
MULTIPLY = 2
DIVIDE = 3
EQUAL = 4
GREATER = 5
GREATER_EQUAL = 6
FLOOR_DIVIDE = 7
MOD = 8
POWER = 9
ARCTAN2 = 10

# On the register a.
NEGATIVE = 11
ABS = 12
TRUE = 13
NOT = 14
SQRT = 15
SIN = 16
COS = 17
EXP = 18
LOG = 19
FLOOR = 20
ROUND = 21
SIGN = 22
POSITION = 23  # among c entries

# On the registers operands[a:b].
SUM = 24
MIN = 25
MAX = 26
ARGMIN = 27
ARGMAX = 28
AND = 29
OR = 30
PICK = 31

# On the past.
LAST = 32  # of component c
WAITED = 33  # for slot c
PREVIOUS = 34  # of register a, kept in cell b, with a flag in cell b + 1
SINCE = 35  # register a held, counting from c, kept in cell b
AMOUNT = 36  # of component c
LATCH = 37  # register a when register c last held, kept in cell b
KEEP = 38  # only among stores: the register as it is

LONG_AGO = 1_000_000.0
