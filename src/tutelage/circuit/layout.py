"""The arrays that advice compiles to. Fixed kernels read them, so new advice compiles nothing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Bools, Doubles, Ints, Singles

# Kinds of unit. The first three test a *margin*, a number computed from the observation, and
# learning may move their boundary.
ABOVE = 0  # margin > 0
AT_LEAST = 1  # margin >= 0
FUZZY = 2  # holds to the degree logistic(margin); read crisply, margin > 0
FIXED = 3  # true or false as computed, never refined: equality, the previous action, a function
BEFORE = 4  # its one link's unit, as it was on the previous step; false as an episode starts
ALL = 5  # all its links hold
ANY = 6  # any of its links holds

# Kinds of vote.
DO = 0
DO_NOT = 1
NEVER = 2

# Rows of `Reading.bonuses`.
AMOUNT = 0
WEIGHT = 1  # how much of it is still paid, from 1 to 0; set only after a training step

# Columns of `Circuit.ranges`. The first two are also those of `Reading.limits`.
LOW = 0
HIGH = 1
SINGLE = 2  # whether amounts must be float32


class Units(NamedTuple):
    """Conditions as a graph. Links lead to earlier units, except those of `BEFORE` units.

    Kernels take the links of `ALL` and `ANY` units in one loop, as *joins*. Until that loop ends,
    an `ANY` unit stands for its own negation, which holds if all of its negated links do.
    """

    kind: Ints
    first_link: Ints  # unit u owns links first_link[u] to first_link[u + 1] - 1
    source: Ints  # per link, the unit that it reads
    negated: Bools  # per link
    joins: NDArray[np.uint32]  # rows of the unit that is read and the unit that reads it
    flips: Singles  # per join, 1 if it negates what it reads and otherwise 0


class Votes(NamedTuple):
    """Conclusions: while `unit` holds, a vote speaks for or against one action slot."""

    unit: Ints
    kind: Ints
    rule: Ints  # the rule as the user wrote it
    confidence: Doubles  # its rule's


class Disputes(NamedTuple):
    """What `disputes` needs. All is empty if no rule has a PREFER or differs in confidence."""

    votes: Ints  # the DO and DO_NOT votes, except for these:
    preferences: Ints  # the DO_NOT votes that stand for a PREFER
    rivals: Ints  # per preference, the register of the value that it prefers


class Bonuses(NamedTuple):
    """REWARD and PUNISH. Each rule that has any gets a column of `Reading.bonuses`."""

    rows: Ints  # a unit, the register of the amount that is due while it holds, and the column
    rules: Ints  # per column
    lifetimes: Doubles  # per column, the training steps over which it fades to nothing


class Reading(NamedTuple):
    """What the advice, exactly as written, makes of one state."""

    features: Doubles  # the LET values that are not merely entries of the observation
    margins: Doubles  # per unit; zero for kinds that have none
    truth: Bools  # per unit
    slots: Ints  # per vote, the slot that it names here, or -1 for none
    amounts: Doubles  # per vote on a continuous component: the amount that it names, or its bound
    limits: Doubles  # per row of `Circuit.ranges`: the lowest and highest amounts that NEVER leaves
    rivals: Ints  # per preference, the slot that it prefers or -1; then as much working space
    standings: Doubles  # working space, four rows by slot
    bonuses: Doubles
    values: Doubles  # working space, which `sense` leaves for `remember`


class Program(NamedTuple):
    """Arithmetic over numbered registers: the constants, the loads, then one per instruction."""

    constants: Doubles
    loads: Ints  # the inputs to copy
    code: Ints  # rows of an opcode and three arguments; see `opcodes`
    operands: Ints  # registers, for instructions that take any number of them
    stores: Ints  # rows of an opcode, a memory cell and the register that `remember` puts there


class Circuit(NamedTuple):
    """All the advice.

    Memory holds a step count, when each slot was last taken, the last amounts, and then cells.
    """

    units: Units
    votes: Votes
    program: Program
    sides: Ints  # per unit: the two registers whose difference is its margin, or its memory cell
    targets: Ints  # per vote: its component, its slot or -1 if computed, and the computed register
    features: Ints  # per feature, its register
    first_slots: Ints  # per component, then the number of slots
    starts: Ints  # per component, the environment's number for its first slot
    ranges: Doubles  # per component, NaN if it is discrete; without any rows if all are
    signs: Ints  # per vote: 1 if it forbids amounts above its own, -1 below, doubled if that too
    disputes: Disputes
    bonuses: Bonuses
