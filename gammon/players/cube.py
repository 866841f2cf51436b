"""From five chances to a value that knows the cube and the score, by Janowski's model.

A value is points for money, and in a match twice the chance of winning it less one. It lies
between that of a dead cube and that of a perfectly live one, which is turned exactly at the other
side's take point (R. Janowski, "Take-Points in Money Games", 1993).
"""

import numpy as np

from gammon.players.match_equity import AFTER_CRAWFORD, BEFORE_CRAWFORD
from gammon.rules.board import BAR, checkers_between
from gammon.rules.kernels import Array, kernel, routine
from gammon.rules.stakes import AWAY, CENTRED, CUBE, JACOBY, LIMIT, OURS, OWNER, THEIR_AWAY, THEIRS

CONTACT_EFFICIENCY = 0.68  # how live the cube is; this and the race's figures are gnubg's defaults
_RECUBES = 5  # each further one moves a take point about a quarter as far


def rolling_values(boards: Array, chances: Array, stakes: Array) -> Array:
    """float32 (n, k): the value of rolling without doubling first, at each of `stakes` (n, k, 6)."""
    values = np.empty(stakes.shape[:2], np.float32)
    _rolling_values(boards, chances, stakes, values)
    return values


def worth(points: Array, stakes: Array) -> Array:
    """The value of winning `points` now, or of losing them if they are negative."""
    rows = np.ascontiguousarray(stakes).reshape(-1, stakes.shape[-1])
    values = np.empty(len(rows), np.float32)
    _worths(rows, np.broadcast_to(points, stakes.shape[:-1]).astype(np.int64).ravel(), values)
    return values.reshape(stakes.shape[:-1])


def normalised(values: Array, stakes: Array) -> Array:
    """Values on the scale of a money game with the cube on 1: a plain win is 1, a plain loss -1."""
    win, loss = worth(stakes[..., CUBE], stakes), worth(-stakes[..., CUBE], stakes)
    return (2 * values - win - loss) / (win - loss)


@routine
def _worth(points: int, stakes: Array) -> float:
    if stakes[AWAY] == 0:
        return float(points)
    away, their_away = stakes[AWAY] - max(points, 0), stakes[THEIR_AWAY] + min(points, 0)
    if away <= 0 or their_away <= 0:
        return 1.0 if away <= 0 else -1.0
    if stakes[THEIR_AWAY] == 1:
        return float(AFTER_CRAWFORD[away - 1])
    if stakes[AWAY] == 1:
        return float(-AFTER_CRAWFORD[their_away - 1])
    return float(BEFORE_CRAWFORD[away - 1, their_away - 1])


@routine
def _mean_worth(cube: int, gammons: float, backgammons: float, stakes: Array) -> float:
    """The mean value of a win at `cube` (a loss, if negative), given the shares of big results."""
    single, gammon = _worth(cube, stakes), _worth(2 * cube, stakes)
    return single + gammons * (gammon - single) + backgammons * (_worth(3 * cube, stakes) - gammon)


@routine
def _alive(cube: int, away: int, limit: int) -> bool:
    return cube < limit and (away == 0 or cube < away)


@routine
def _efficiency(board: Array) -> float:
    our_pips = their_pips = our_rear = their_rear = 0
    for column in range(BAR):
        our_pips += board[0, column] * (column + 1)
        their_pips += board[1, column] * (column + 1)
        our_rear = max(our_rear, (board[0, column] > 0) * (column + 1))
        their_rear = max(their_rear, (board[1, column] > 0) * (column + 1))
    if their_pips == 0 or (their_pips <= 3 and checkers_between(board, 1, 1, 3) <= 2):
        return 0.0  # this roll settles the game
    if our_rear + their_rear > BAR:
        return CONTACT_EFFICIENCY
    return min(max(0.55 + 0.00125 * our_pips, 0.6), 0.7)


@routine
def _rolling_value(chances: Array, stakes: Array, efficiency: float) -> float:
    wins, cube = float(chances[0]), stakes[CUBE] + 0
    won, lost = max(wins, 1e-9), max(1 - wins, 1e-9)
    win_gammons, win_backgammons = min(chances[1] / won, 1.0), min(chances[2] / won, 1.0)
    loss_gammons, loss_backgammons = min(chances[3] / lost, 1.0), min(chances[4] / lost, 1.0)
    counted = 0.0 if stakes[JACOBY] and stakes[OWNER] == CENTRED else 1.0
    win = _mean_worth(cube, counted * win_gammons, counted * win_backgammons, stakes)
    loss = _mean_worth(-cube, counted * loss_gammons, counted * loss_backgammons, stakes)
    dead = loss + wins * (win - loss)
    if cube >= stakes[LIMIT] or efficiency == 0:
        return dead

    # The chances of winning at which they would cash (`low`) and we would (`high`), from the
    # highest cube down: each take point depends on the taker's own cash point one level up.
    low, high = 0.0, 1.0
    for level in range(_RECUBES, -1, -1):
        now, twice = cube << level, cube << level + 1
        big_win = _mean_worth(twice, win_gammons, win_backgammons, stakes)
        big_loss = _mean_worth(-twice, loss_gammons, loss_backgammons, stakes)
        floor = _worth(-twice, stakes) if low > 0 else big_loss
        ceiling = _worth(twice, stakes) if high < 1 else big_win
        cash = low + (1 - low) * (_worth(now, stakes) - floor) / (big_win - floor)
        take = high * (_worth(-now, stakes) - big_loss) / (ceiling - big_loss)
        low = take if _alive(now, stakes[THEIR_AWAY], stakes[LIMIT]) else 0.0
        high = cash if _alive(now, stakes[AWAY], stakes[LIMIT]) else 1.0
    if stakes[OWNER] == OURS:
        low = 0.0
    if stakes[OWNER] == THEIRS:
        high = 1.0

    floor = _worth(-cube, stakes) if low > 0 else loss
    ceiling = _worth(cube, stakes) if high < 1 else win
    if wins < low:
        live = loss + (floor - loss) * wins / low
    elif wins > high:
        live = ceiling + (win - ceiling) * (wins - high) / (1 - high)
    else:
        live = floor + (ceiling - floor) * (wins - low) / max(high - low, 1e-9)
    return dead + efficiency * (live - dead)


@kernel
def _rolling_values(worker: int, workers: int, boards: Array, chances: Array, stakes: Array, values: Array) -> None:
    for i in range(worker, len(boards), workers):
        efficiency = 0.0 if stakes[i, 0, CUBE] >= stakes[i, 0, LIMIT] else _efficiency(boards[i])
        for k in range(stakes.shape[1]):
            values[i, k] = _rolling_value(chances[i], stakes[i, k], efficiency)


@kernel
def _worths(worker: int, workers: int, stakes: Array, points: Array, values: Array) -> None:
    for i in range(worker, len(stakes), workers):
        values[i] = _worth(points[i], stakes[i])
