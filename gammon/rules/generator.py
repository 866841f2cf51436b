"""The move generator: every distinct legal play of one roll, for the side on roll.

A play is an int64 of up to four 16-bit steps, `source << 8 | target`, the rearmost step lowest.
0 is the play that moves nothing. Sets of points are bit masks, with bit `p` for point `p`.
"""

from gammon.rules.board import BAR, HOME, OFF
from gammon.rules.kernels import Array, routine, top_bit

MOST_PLAYS = 3060  # four steps drawn from 15 checkers, with repeats

type Stacks = tuple[int, int, int, int]
"""The mover's points with at least 1, 2, 3 and 4 checkers: a turn can uncover no more."""

type Survey = tuple[Stacks, int, int]
"""All that the rules ask of a board: the stacks, the points open to the mover, the blots on them."""


def steps_of(play: int) -> list[tuple[int, int]]:
    """The (source, target) pairs of a play, in an order that can be played."""
    return [divmod(step, 256) for shift in (0, 16, 32, 48) if (step := play >> shift & 0xFFFF)]


@routine
def survey(board: Array) -> Survey:
    one = two = three = four = open_points = blots = 0
    for column in range(BAR):
        count, bit = board[0, column], 2 << column
        one |= bit * (count >= 1)
        two |= bit * (count >= 2)
        three |= bit * (count >= 3)
        four |= bit * (count >= 4)
    for column in range(24):
        count, bit = board[1, column], 1 << 24 >> column
        open_points |= bit * (count < 2)
        blots |= bit * (count == 1)
    return (one, two, three, four), open_points, blots


@routine
def movable(occupied: int, open_points: int, die: int) -> int:
    """The points from which `die` may be played."""
    sources = occupied & (open_points << die)
    if occupied >> BAR:
        return sources & (1 << BAR)
    if occupied < 2 << HOME:  # all home: bear off exactly, or from the rear with a larger die
        sources |= occupied & (1 << min(die, top_bit(occupied)))
    return sources


@routine
def _moved(stacks: Stacks, source: int, die: int) -> Stacks:
    """The stacks after one step. Source 0 moves nothing."""
    one, two, three, four = stacks
    left, reached = 1 << source, (1 << source >> die) & ~1
    return (
        one & ~(left & ~two) | reached,
        two & ~(left & ~three) | one & reached,
        three & ~(left & ~four) | two & reached,
        four & ~left | three & reached,
    )


@routine
def _step(source: int, die: int) -> int:
    return source << 8 | max(source - die, OFF)


@routine
def _next_sources(stacks: Stacks, open_points: int, die: int, last: int) -> int:
    """Where a double goes on after a step from `last`; bit 0 alone if the turn is over.

    Going from the rear forwards reaches each result exactly once.
    """
    sources = movable(stacks[0], open_points, die)
    return sources & ((2 << last) - 1) if sources else 1


@routine
def _double_plays(stacks: Stacks, open_points: int, die: int, plays: Array) -> int:
    count = 0
    firsts = _next_sources(stacks, open_points, die, BAR)
    while firsts:
        a = top_bit(firsts)
        firsts ^= 1 << a
        after_a = _moved(stacks, a, die)
        seconds = _next_sources(after_a, open_points, die, a)
        while seconds:
            b = top_bit(seconds)
            seconds ^= 1 << b
            after_b = _moved(after_a, b, die)
            thirds = _next_sources(after_b, open_points, die, b)
            while thirds:
                c = top_bit(thirds)
                thirds ^= 1 << c
                so_far = _step(a, die) | _step(b, die) << 16 | _step(c, die) << 32
                fourths = _next_sources(_moved(after_b, c, die), open_points, die, c)
                while fourths:
                    d = top_bit(fourths)
                    fourths ^= 1 << d
                    plays[count] = so_far | _step(d, die) << 48
                    count += 1
    return count


@routine
def _add_pair(one: int, other: int, blots: int, plays: Array, count: int) -> int:
    """Add the play of two steps, unless another order of the dice has given its result."""
    rear, front = max(one, other), min(one, other)
    middle = rear & 0xFF
    one_checker = middle == front >> 8 and not blots >> middle & 1
    play = rear & 0xFF00 | front & 0xFF if one_checker else rear | front << 16
    if one_checker or front & 0xFF == OFF:  # nothing else can be reached in two ways
        for earlier in range(count):
            if plays[earlier] == play:
                return count
    plays[count] = play
    return count + 1


@routine
def _mixed_plays(stacks: Stacks, open_points: int, blots: int, high: int, low: int, plays: Array) -> int:
    count = 0
    high_first = movable(stacks[0], open_points, high)
    low_first = movable(stacks[0], open_points, low)
    for die, other, firsts, tried in ((high, low, high_first, 0), (low, high, low_first, high_first)):
        while firsts:
            a = top_bit(firsts)
            firsts ^= 1 << a
            seconds = movable(_moved(stacks, a, die)[0], open_points, other) & ~tried
            while seconds:
                b = top_bit(seconds)
                seconds ^= 1 << b
                count = _add_pair(_step(a, die), _step(b, other), blots, plays, count)
    if count:
        return count
    # Only one die can be played: the larger if possible. Failing both, nothing moves.
    die, sources = (high, high_first) if high_first else (low, low_first if low_first else 1)
    while sources:
        a = top_bit(sources)
        sources ^= 1 << a
        plays[count] = _step(a, die)
        count += 1
    return count


@routine
def generate(surveyed: Survey, first_die: int, second_die: int, plays: Array) -> int:
    """Write the legal plays to `plays` and return their number, which is at least 1."""
    stacks, open_points, blots = surveyed
    high, low = max(first_die, second_die) + 0, min(first_die, second_die) + 0  # widened to int64
    if high == low:
        return _double_plays(stacks, open_points, high, plays)
    return _mixed_plays(stacks, open_points, blots, high, low, plays)


@routine
def make_play(board: Array, play: int, after: Array) -> None:
    """Write to `after` the board that `play` leaves, with the opponent on roll."""
    for column in range(BAR):
        after[0, column] = board[1, column]
    for column in range(BAR):
        after[1, column] = board[0, column]
    while play:
        source, target = play >> 8 & 0xFF, play & 0xFF
        after[1, source - 1] -= 1
        if target != OFF:
            after[1, target - 1] += 1
            after[0, BAR - 1] += after[0, 24 - target]  # a blot, or nothing
            after[0, 24 - target] = 0
        play >>= 16
