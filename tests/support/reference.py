"""The rules again, slow and obvious, to check the kernels against."""

import numpy as np
from hypothesis import strategies as st


def _steps(ours, theirs, die):
    sources = [25] if ours[24] else [point for point in range(1, 25) if ours[point - 1]]
    for source in sources:
        target = source - die
        if target >= 1 and theirs[24 - target] > 1:
            continue
        if target < 1 and (any(ours[6:]) or (target < 0 and any(ours[source:]))):
            continue
        us, them = list(ours), list(theirs)
        us[source - 1] -= 1
        if target >= 1:
            us[target - 1] += 1
            them[24] += them[24 - target]
            them[24 - target] = 0
        yield tuple(us), tuple(them)


def results(board, dice):
    """Every legal afterstate, as (opponent, mover) tuples; the unchanged board if nothing moves."""
    high, low = max(dice), min(dice)
    found = {}  # by (dice played, first die): the largest key is the only legal one
    for order in [[high] * 4] if high == low else [[high, low], [low, high]]:
        states = {tuple(map(tuple, board.tolist()))}
        found.setdefault((0, 0), states)
        for played, die in enumerate(order, 1):
            states = {after for state in states for after in _steps(*state, die)}
            if states:
                found.setdefault((played, die if played == 1 else 0), set()).update(states)
    return {(theirs, ours) for ours, theirs in found[max(found)]}


def as_set(boards):
    return {tuple(map(tuple, board)) for board in boards.tolist()}


dice = st.tuples(st.integers(1, 6), st.integers(1, 6))


@st.composite
def boards(draw):
    """Any board of a game in progress, with bear-offs, primes and full bars all common."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    board = np.zeros((2, 25), np.int8)
    for side in range(2):
        reach = draw(st.sampled_from([3, 6, 8, 24, 25]))
        free = [column for column in range(reach) if column == 24 or not board[1 - side, 23 - column]] or [24]
        points = random.choice(free, draw(st.integers(1, 15)))
        np.add.at(board[side], random.choice(points, draw(st.sampled_from([1, 2, 5, 14, 15, 15]))), 1)
    return board
