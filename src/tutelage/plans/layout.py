"""The arrays that a plan compiles to, and those in which `search` leaves a cycle's options.

The code is for a backtracking machine, much like Prolog's. An instruction either goes on to the
next or *fails*, which resumes at the latest choice point. An *operand* of 0 or more is a cell of
the current call's frame, and -1 - k is entry k of the plan's constants and sensors.
"""

from typing import NamedTuple

from tutelage.arrays import Doubles, Ints
from tutelage.errors import TutelageError

# Limits.
CHARACTERS = 16_000_000
NESTING = 100  # brackets
DEPTH = 100  # plans on one stack
VARIABLES = 256  # in one plan at a time, and bound along one stack
MODES = 32  # choices of which arguments have no value yet, among the calls of one plan
WORK = 1_000_000  # instructions in one cycle

# Instructions, with their arguments a, b, c and d. Those that write a cell fail on NaN.
MOVE = 0  # cell a = operand b
COMPUTE = 1  # cell a = operands b and c under the circuit's opcode d
COMPARE = 2  # cell a = whether operand b stands to operand c in one of the orders d
LOAD = 3  # cell a = the operand at lists[b + operand c]
TEST = 4  # fail unless operand a is a number other than 0
CHANCE = 5  # fail unless a draw falls below operand a
MATCH = 6  # the arguments at lists[a] against each of the c rows of d operands at lists[b]
JUMP = 7  # to a
FAIL = 8
TRY = 9  # leave a choice point that resumes at a
MARK = 10  # cell a = how many choice points there are
CUT = 11  # drop those left since the MARK of cell a
OPEN = 12  # cell a = how many entries the tree has
OPTION = 13  # as TRY, and NEXT will come back here
NEXT = 14  # resume at the latest OPTION; with none, the cycle is over
CLOSE = 15  # NEXT if the tree has grown since the OPEN of cell a, and otherwise fail
CALL = 16  # from site a, the body b with the d arguments at lists[c]
RETURN = 17
ACT = 18  # from site a, the action with the operands at lists[b]; then NEXT, unless it is forbidden
STOP = 19  # the top plan is True

LESS, SAME, MORE = 1, 2, 4  # orders, which add up
GIVEN, WANTED = 0, 1  # an argument is one of these, then an operand or a cell

# What a cycle comes to.
FALSE, TRUE, ACTION = 0, 1, 2

# Why a cycle halted.
TOO_DEEP, TOO_LONG, TOO_WIDE, TOO_MANY, NO_SUCH_ACTION = range(5)

# Columns of an entry of the tree. Its bindings are numbers[FIRST:END].
SITE, KEY, FIRST, END, CHILD, SIBLING, LAST_CHILD = range(7)


class Code(NamedTuple):
    """A compiled plan. A *site* is a place that calls a plan or takes an action."""

    instructions: Ints
    lists: Ints
    constants: Doubles
    registers: Ints  # beside `constants`: a sensor's place in `Reading.values`, or -1
    bodies: Ints  # per body: its first instruction and the size of its frame
    sites: Ints  # per site, two layouts: its own plan's bindings, and those of this option alone
    layouts: Ints  # layout k owns bindings[layouts[k]:layouts[k + 1]]
    bindings: Ints  # rows of a cell and its variable v, or -1 - v for a category
    first_slots: Ints  # per component of the action, then the number of slots
    starts: Ints  # per component, the environment's number for its first slot


class Tree(NamedTuple):
    """Every stack that leads to an action in one state. Entry 0 is the top plan.

    Entries with no child are actions. Two entries of any cycles have the same key just when they
    have the same path of calls and the same categories.
    """

    entries: Ints
    actions: Ints  # per entry that is an action, each component's slot
    numbers: Doubles
    variables: Ints  # beside `numbers`, as in `Code.bindings`
    size: Ints  # how many entries and numbers there are
    halt: Ints  # after a Halt, its reason and its site


class Machine(NamedTuple):
    """Working space."""

    cells: Doubles
    frames: Ints
    choices: Ints
    path: Ints


class Halt(TutelageError):  # noqa: N818
    """A cycle cannot be finished. Kernels cannot word why, so they leave that in `Tree.halt`."""
