"""A frozen network on the test boards. Millions are played, so the loop is compiled."""

from typing import Any

from tutelage.handles import Handle, contents
from tutelage.jit import kernel
from tutelage.schema import RUNNING
from tutelage.stepping.loops import Stretch, begin, play
from tutelage.stepping.seat import FINE, RETURN, Seat
from tutelage.worlds.pengo.board import DESTROYED, EATEN
from tutelage.worlds.simulation import Reset, Step

MEASURES = ("reward", "food", "enemies")  # the columns that `play_boards` writes per episode


@kernel
def play_boards(
    reset: Reset,
    step: Step,
    handle: Handle[Seat],
    learner: Handle[Any],
    record: Handle[Stretch],
    steps: int,
    episodes: int,
) -> int:
    """Play the best actions until `steps` are taken, `episodes` have ended, or there is a fault."""
    seat, stretch = contents(handle), contents(record)
    state = stretch.simulation.state
    while stretch.steps[0] < steps and stretch.filled[0] < episodes:
        if stretch.ending[0] != RUNNING:
            begin(reset, handle, record)
        fault = play(reset, step, handle, learner, record, steps, episodes)
        if fault != FINE:
            return fault
        if stretch.ending[0] != RUNNING:
            row = stretch.ended[stretch.filled[0]]
            row[0] = seat.tally[RETURN]
            if len(state) > DESTROYED:  # only Pengo keeps tallies
                row[1], row[2] = state[EATEN], state[DESTROYED]
            stretch.filled[0] += 1
    return FINE
