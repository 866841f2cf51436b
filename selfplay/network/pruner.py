"""The pruner: a one-layer ReLU network that shortlists plays inside the move generator's loop.

It reads Tesauro's inputs only, so a step changes its hidden layer by two table rows, and a play
is scored without ever being made on a board.
"""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from gammon.rules.afterstates import Afterstates, turns_of
from gammon.rules.board import BAR, CHECKERS, OFF
from gammon.rules.dice import draw
from gammon.rules.generator import MOST_PLAYS, generate, make_play, survey
from gammon.rules.kernels import Array, empty, kernel, routine
from gammon.rules.teams import gather, lane, lanes, team_kernel, team_scratch, team_sum
from selfplay.network.features import BAR_COLUMN, CONSTANT_COLUMN, INPUTS, OFF_COLUMN, POINT_UNITS, SCALE

PRUNER_INPUTS = INPUTS["tesauro"]

# Rows of the table. An afterstate has the mover as side 1. A cell is the mover's count on a
# point, or -1 for a blot of the other side.
_CELLS = CHECKERS + 2
_ZERO, _EMPTY_BOARD, _OUTPUT = 0, 1, 2
_HOLDS = 3  # + ((side * 25 + column) * 16 + count): what a point adds
_GAINS = _HOLDS + 2 * BAR * (CHECKERS + 1)  # + (point * _CELLS + cell + 1): one more checker there
_ROWS = _GAINS + (BAR + 1) * _CELLS


@cache
def _row_inputs() -> Array:
    """The change of inputs that each table row stands for."""
    rows = np.zeros((_ROWS, PRUNER_INPUTS), np.float32)
    rows[_EMPTY_BOARD, [OFF_COLUMN, OFF_COLUMN + 1, CONSTANT_COLUMN]] = CHECKERS, CHECKERS, 1
    holds = rows[_HOLDS:_GAINS].reshape(2, BAR, CHECKERS + 1, -1)
    counts = np.arange(CHECKERS + 1)
    for side in range(2):
        holds[side, :, :, OFF_COLUMN + side] = -counts
        holds[side, BAR - 1, :, BAR_COLUMN + side] = counts
        for column in range(24):
            first = 4 * (24 * side + column)
            holds[side, column, :, first : first + 4] = POINT_UNITS
    gains = rows[_GAINS:].reshape(BAR + 1, _CELLS, -1)
    gains[1:, 1:-1] = np.diff(holds[1], axis=1)
    gains[1:BAR, 0] = holds[1, :24, 1] - holds[0, 23::-1, 1] + holds[0, BAR - 1, 1]
    return rows * SCALE[:PRUNER_INPUTS]


class Pruner:
    """The pruner's weights, laid out for its kernel."""

    def __init__(self, hidden: Tensor, output: Tensor) -> None:
        self._hidden, self._output = hidden, output
        self._row_inputs = torch.from_numpy(_row_inputs()).to(hidden.device)
        self._table = hidden.new_empty(_ROWS, len(hidden))
        self.table = self._table.numpy() if hidden.is_cpu else self._table
        self.refresh()

    def refresh(self) -> None:
        """Follow a change of the matrices."""
        self._table.copy_(self._row_inputs @ self._hidden.T)
        self._table[_OUTPUT] = self._output[0]

    def shortlist(self, boards: Array, dice: Array, width: int, margin: float, explore: int = -1) -> Afterstates:
        """The best `width` plays of each roll within `margin` points of the best, best first.

        With a seed in `explore`, one turn in four gets a random play as well, so that training
        sees the pruner's blind spots.
        """
        kept, counts = empty(boards, (len(dice), width + 1), "int64"), empty(boards, (len(dice),), "int64")
        plays, cells = team_scratch(boards, MOST_PLAYS, "int64"), team_scratch(boards, BAR + 1, "int32")
        hidden, scores = (team_scratch(boards, size, "float32") for size in (self.table.shape[1], width + 1))
        _rank(boards, dice, self.table, float(margin), explore, plays, cells, hidden, scores, kept, counts)
        found = Afterstates.allocate(counts)
        _make(boards, kept, found.offsets, found.boards)
        return found


@routine
def _prepare(board: Array, table: Array, cells: Array, hidden: Array) -> None:
    """The cells, and the hidden layer's sums for the play that moves nothing."""
    unit = lane()
    while unit < len(hidden):
        hidden[unit] = table[_EMPTY_BOARD, unit]
        unit += lanes()
    for column in range(BAR):
        theirs = np.uint32(_HOLDS + column * (CHECKERS + 1) + board[1, column])
        ours = np.uint32(_HOLDS + (BAR + column) * (CHECKERS + 1) + board[0, column])
        unit = lane()
        while unit < len(hidden):
            hidden[unit] += table[theirs, unit] + table[ours, unit]
            unit += lanes()
    cells[OFF], cells[BAR] = 4, board[0, BAR - 1]  # OFF has zero rows; four absent steps stay in them
    for column in range(24):
        cells[column + 1] = board[0, column] - board[1, 23 - column]


@routine
def _rows(steps: int, earlier: tuple[int, ...], cells: Array) -> tuple[np.uint32, np.uint32]:
    """The table rows lost and gained by the lowest of `steps`, after the `earlier` steps."""
    source, target = np.uint8(steps >> 8), np.uint8(steps)
    at_source, at_target = cells[source] + 0, cells[target] + 0
    for step in earlier:
        if np.uint8(step) == source:
            at_source = max(at_source, 0) + 1
        if np.uint8(step) == target:
            at_target = max(at_target, 0) + 1
        at_source -= np.uint8(step >> 8) == source
    return np.uint32(_GAINS + source * _CELLS + at_source), np.uint32(_GAINS + target * _CELLS + at_target + 1)


@routine
def _score(play: int, table: Array, cells: Array, hidden: Array) -> np.float32:
    """The mover's equity after `play`, up to a constant for the turn."""
    total = zero = np.float32(0)
    lost_a, gained_a = _rows(play, (0,), cells)
    lost_b, gained_b = _rows(play >> 16, (play,), cells)
    if play >> 32:
        lost_c, gained_c = _rows(play >> 32, (play, play >> 16), cells)
        lost_d, gained_d = _rows(play >> 48, (play, play >> 16, play >> 32), cells)
        u = lane()
        while u < len(hidden):
            gained = table[gained_a, u] + table[gained_b, u] + table[gained_c, u] + table[gained_d, u]
            lost = table[lost_a, u] + table[lost_b, u] + table[lost_c, u] + table[lost_d, u]
            total += max(hidden[u] + gained - lost, zero) * table[_OUTPUT, u]
            u += lanes()
    else:
        u = lane()
        while u < len(hidden):
            change = table[gained_a, u] + table[gained_b, u] - table[lost_a, u] - table[lost_b, u]
            total += max(hidden[u] + change, zero) * table[_OUTPUT, u]
            u += lanes()
    return np.float32(team_sum(total))


@routine
def _keep_best(plays: Array, count: int, table: Array, cells: Array, hidden: Array, scores: Array, kept: Array) -> int:
    """Insert each play into the sorted `kept`, whose last place is spare. Returns how many, in lane 0."""
    width, held, bar = len(kept) - 1, 0, np.float32(-1e30)
    for k in range(count):
        score = _score(plays[k], table, cells, hidden)
        if lane():
            continue
        if width == 1:  # without a branch to mispredict
            kept[0], bar, held = (plays[k] if score > bar else kept[0]), max(score, bar), 1
        elif held < width or score > bar:
            place = held
            while place > 0 and scores[place - 1] < score:
                scores[place], kept[place] = scores[place - 1], kept[place - 1]
                place -= 1
            scores[place], kept[place] = score, plays[k]
            held = min(held + 1, width)
            bar = scores[held - 1]
    return max(held, 1)


@team_kernel
def _rank(
    worker: int, workers: int, boards: Array, dice: Array, table: Array, margin: float, explore: int,
    plays: Array, cells: Array, hidden: Array, scores: Array, kept: Array, counts: Array,
) -> None:  # fmt: skip
    plays, cells, hidden, scores = plays[worker], cells[worker], hidden[worker], scores[worker]
    for i in range(worker, len(boards), workers):
        surveyed = survey(boards[i])
        _prepare(boards[i], table, cells, hidden)
        for turn in turns_of(i, boards, dice):
            count = generate(surveyed, dice[turn, 0], dice[turn, 1], plays)
            if not lane():
                kept[turn, 0] = plays[0]
            held = _keep_best(plays, count, table, cells, hidden, scores, kept[turn]) if count > 1 else 1
            if not lane():
                while held > 1 and scores[held - 1] < scores[0] - margin:
                    held -= 1
                if explore >= 0 and held < count:
                    extra = draw(explore, turn, 0, 4 * count)
                    if extra < count:
                        kept[turn, held] = plays[extra]
                        held += 1
                counts[turn] = held
            gather()  # before the next turn overwrites the scratch memory


@kernel
def _make(worker: int, workers: int, boards: Array, kept: Array, offsets: Array, after: Array) -> None:
    for i in range(worker, len(boards), workers):
        for turn in turns_of(i, boards, kept):
            for k in range(offsets[turn + 1] - offsets[turn]):
                make_play(boards[i], kept[turn, k], after[offsets[turn] + k])
