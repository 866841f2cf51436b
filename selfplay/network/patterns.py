"""Forty small counts for one side: what a player sees at a glance and a network is slow to learn.

They are geometry and dice arithmetic, with no judgement of what is good. Sets of points are bit
masks, as in the move generator. Any change here changes what stored weights mean, and so needs a
new feature set.
"""

import math

import numpy as np

from gammon.rules.board import BAR, CHECKERS, HOME
from gammon.rules.kernels import Array, routine, top_bit

DIVISORS = np.array([
    (64, 32, 32, 12),  # pips: in all, outside home, to break contact, in the outfield
    (1, 1, 1, 6),  # 1, 5 and 10 checkers off; checkers home
    (32, 32, 6, 1),  # lead in the race, lag in saving the gammon, rolls to bear off, an odd checker
    (12, 12, 12, 4),  # rearmost checker, rearmost anchor, foremost anchor, checkers back
    # The rest are zero without contact.
    (12, 32, 6, 2),  # rolls that hit, the pips that they cost, rolls that reach two blots; own blots
    (1, 18, 18, 3),  # on the bar, rolls that fail to enter: now and if hit; home points
    (18, 18, 3, 3),  # rolls blocked at the rear and behind the wall, longest prime, points just ahead
    (12, 6, 12, 2),  # rolls that make a point, that make it on a blot, that cover one; blots at home
    (3, 3, 3, 2),  # dice that can be played outside home, that are safe; points to clear, gaps
    (18, 64, 32, 1),  # rolls that leap the wall, hits and their cost times our board, an odd rear point
]).ravel()  # fmt: skip

type Side = tuple[int, int, int, int]
"""The points with at least 1, 2 and 3 checkers, and the packed sums of `SUM_TERMS`."""

_CHECKERS, _BACK, _AT_HOME, _PIPS, _OUTSIDE, _OUTFIELD = range(0, 60, 10)
SUM_TERMS = np.array(
    [
        1 << _CHECKERS | (p > 18) << _BACK | (p <= HOME) << _AT_HOME | p << _PIPS
        | max(p - HOME, 0) << _OUTSIDE | (HOME < p <= 18) * (p - HOME) << _OUTFIELD
        for p in range(1, BAR + 1)
    ],
    np.int64,
)  # fmt: skip
"""What a checker in each column adds to six sums of 10 bits, so that one product updates all."""

_POINTS = (1 << BAR) - 2
_HOME_POINTS = (2 << HOME) - 2
_KEY_POINTS = 0b11111100  # the points worth making: 2 to 7


@routine
def word(a: int, b: int, c: int, d: int) -> int:
    return a | b << 8 | c << 16 | d << 24


@routine
def _sum(side: Side, which: int) -> int:
    return side[3] >> which & 1023


@routine
def checkers(side: Side) -> int:
    return _sum(side, _CHECKERS)


@routine
def in_contact(one: Side, other: Side) -> bool:
    return top_bit(one[0]) + top_bit(other[0]) > BAR


@routine
def _count_bits(mask: int) -> int:
    mask -= mask >> 1 & 0x55555555
    mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333)
    return (mask + (mask >> 4) & 0x0F0F0F0F) * 0x01010101 >> 24 & 0xFF


@routine
def _mirrored(mask: int) -> int:
    """The same points in the other side's numbering."""
    mask = mask >> 1 & 0x55555555 | (mask & 0x55555555) << 1
    mask = mask >> 2 & 0x33333333 | (mask & 0x33333333) << 2
    mask = mask >> 4 & 0x0F0F0F0F | (mask & 0x0F0F0F0F) << 4
    mask = mask >> 8 & 0x00FF00FF | (mask & 0x00FF00FF) << 8
    return (mask >> 16 | (mask & 0xFFFF) << 16) >> 6 & _POINTS


@routine
def _rolls_with(faces: int) -> int:
    """Of 36 rolls, those that show at least one of so many faces."""
    return faces * (12 - faces)


@routine
def _longest_run(mask: int) -> int:
    length = 0
    for _ in range(6):
        length += mask != 0
        mask &= mask >> 1
    return length


@routine
def _shots(occupied: int, on_bar: int, open_points: int, blots: int) -> tuple[int, int, int]:
    """Of 36 rolls: how many hit, the pips that they cost in all, and how many reach two blots."""
    hits = cost = twice = 0
    if not blots:
        return hits, cost, twice
    first = 1 << BAR if on_bar else occupied
    for high in range(1, 7):
        by_high = first >> high & open_points
        for low in range(1, high):
            by_low = first >> low & open_points
            onward = ((occupied | by_high) >> low) * (by_high != 0) | ((occupied | by_low) >> high) * (by_low != 0)
            hit = (by_high | by_low | onward * (on_bar < 2)) & blots
            hits += 2 * (hit != 0)
            cost += 2 * top_bit(hit)
            twice += 2 * (hit & hit - 1 != 0)
        reached = by_high
        for step in range(1, 4):
            reached |= (reached | occupied) >> high & open_points * ((by_high != 0) & (step >= on_bar))
        hit = reached & blots
        hits += hit != 0
        cost += top_bit(hit)
        twice += hit & hit - 1 != 0
    return hits, cost, twice


@routine
def _blocked_rolls(point: int, blocked: int) -> int:
    """Of 36 rolls, those whose two dice a checker on `point` cannot both play."""
    ahead = ~(blocked << 12 >> point)  # bit 12 - d is set if the point d pips on is open
    rolls = 0
    for die in range(1, 7):
        # Bit 6 - e stands for the other die, e. Either die may go first.
        route = -(ahead >> 12 - die & 1) | ahead >> 6
        rolls |= (ahead >> 6 - die & route & 0x3F) << 6 * (die - 1)
    return 36 - _count_bits(rolls & 0x3FFFF) - _count_bits(rolls >> 18)


@routine
def _point_making(made: int, spares: int, wanted: int, targets: int) -> tuple[int, int]:
    """Of 36 rolls: how many bring two checkers to a `wanted` point, and to one of `targets`."""
    builders = spares | made & (1 << 8 | 1 << 13)
    making = pointing = 0
    for high in range(1, 7):
        for low in range(1, high + 1):
            reached = (made >> high if low == high else builders >> high & builders >> low) & wanted
            making += (reached != 0) << (low < high)
            pointing += (reached & targets != 0) << (low < high)
    return making, pointing


@routine
def _margin(ahead: int, behind: int, scale: int, centre: int, most: int) -> int:
    """A difference of pips in units of its spread, as a byte."""
    spreads = scale * (behind - ahead) / math.sqrt(ahead + behind + 8.0) * (1 + 1e-9)  # whole numbers stay whole
    return min(max(int(spreads) + centre, 0), most)


@routine
def describe(counts: Array, on_roll: bool, us: Side, them: Side, words: Array) -> None:
    """Write the ten words of the side with `counts`. Each Side is in its own numbering."""
    occupied, made, stacked, _ = us
    rear, on_board, home = top_bit(occupied), checkers(us), _sum(us, _AT_HOME)
    pips, outside, off = _sum(us, _PIPS), _sum(us, _OUTSIDE), CHECKERS - on_board
    frontier = BAR - top_bit(them[0])  # the opponent's rearmost checker, in our numbering
    to_break = pips - frontier * on_board
    for column in range(frontier):
        to_break += counts[column] * (frontier - column - 1)
    lead = _margin(pips - (4 if on_roll else -4), _sum(them, _PIPS), 16, 0, 80)
    their_finish = max(_sum(them, _PIPS) + 8, 4 * checkers(them))
    lag = _margin(their_finish, outside + 2 * (on_board - home) + 4, 12, 48, 96)
    anchors = made >> 18 << 18
    words[0] = word(min(pips, 255), min(outside, 255), min(to_break, 255), _sum(us, _OUTFIELD))
    words[1] = word(off >= 1, off >= 5, off >= 10, home)
    words[2] = word(lead, lag * (off == 0), (on_board + 1) // 2, on_board & 1)
    words[3] = word(rear, top_bit(anchors), top_bit(anchors & -anchors), _sum(us, _BACK))
    if rear <= frontier:
        for index in range(4, 10):
            words[index] = 0
        return

    on_bar, blocked = counts[BAR - 1], _mirrored(them[1])
    open_points, behind, beyond = _POINTS & ~blocked, (1 << rear) - 1, -(1 << frontier)
    blots, targets = occupied & ~made & _POINTS, _mirrored(them[0]) & open_points
    hits, cost, twice = _shots(occupied, on_bar, open_points, targets & behind)
    words[4] = word(hits, cost >> 2, twice, _count_bits(blots & beyond))

    closed, ours_closed = _count_bits(blocked >> BAR - HOME), _count_bits(made & _HOME_POINTS)
    stuck = closed * closed if on_bar < 2 else _rolls_with(closed)
    words[5] = word(on_bar > 0, stuck * (on_bar > 0), closed * closed, ours_closed)

    wall = blocked & behind
    words[6] = word(
        _blocked_rolls(rear, blocked),
        _blocked_rolls(min(top_bit(wall & wall >> 1) + 2, 24), blocked),
        _longest_run(wall),
        _count_bits(wall >> max(rear - 6, 0)),
    )

    spares, wanted = blots | stacked, _KEY_POINTS & open_points & ~made
    near_wall = wall & -(1 << max(rear - 8, 0))
    playable = safe = covering = leaping = 0
    for die in range(1, 7):
        playable += (occupied & ~_HOME_POINTS) >> die & open_points != 0
        safe += (spares & ~_HOME_POINTS) >> die & (made | _HOME_POINTS & open_points) != 0
        covering += spares >> die & wanted & blots != 0
        leaping += 1 << rear >> die & open_points & (near_wall & -near_wall) - 1 != 0
    making, pointing = _point_making(made, spares, wanted, targets)
    words[7] = word(making, pointing, _rolls_with(covering), _count_bits(blots & _HOME_POINTS))

    to_clear = made & beyond & (1 << 18) - 1
    gaps = ~made & (1 << min(top_bit(to_clear), 12)) - 1 & beyond << 1
    words[8] = word(playable, safe, _count_bits(to_clear), _count_bits(gaps))

    board = ours_closed * ours_closed
    odd_rear = counts[max(top_bit(to_clear), 1) - 1] & 1
    words[9] = word(_rolls_with(leaping), min(hits * board >> 2, 255), min(cost * board >> 6, 255), odd_rear)
