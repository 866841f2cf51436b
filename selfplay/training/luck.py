"""Taking the dice's luck out of the targets, at the price of a few more rolls.

Nearly all the noise in a TD target is the luck of one roll. The 21 rolls are split into fixed
groups. Given that the roll fell in a group, each member was as likely as its odds say, so

    luck = value(the roll) - the odds-weighted mean of value over its group

has mean zero whatever the values are, and subtracting it leaves the targets unbiased. What remains
is the luck of the group. The groups below mix large with small rolls and cover all six faces
evenly, so little does: they minimise it under the covariance of our own network's values.
"""

import numpy as np

from gammon.players.evaluator import flipped
from gammon.rules.dice import ROLL_CHANCES, ROLLS, roll_index
from gammon.rules.kernels import Array, beside
from selfplay.network.network import Network

_NAMES = [f"{high}{low}" for high, low in ROLLS]
GROUPS = {
    3: ["41 52 63", "21 43 66", "33 42 51", "31 55 62", "32 44 65", "22 54 61", "11 53 64"],  # leaves 14%
    7: ["22 31 32 44 54 61 65", "11 41 42 52 53 63 66", "21 33 43 51 55 62 64"],  # leaves 3% of the variance
    21: [" ".join(_NAMES)],
}


class LuckGauge:
    """Measures luck within groups of `rolls`, on the device of `like`."""

    def __init__(self, rolls: int, like: Array) -> None:
        group_of = {name: group.split() for group in GROUPS[rolls] for name in group.split()}
        others = np.array([[_NAMES.index(other) for other in group_of[name] if other != name] for name in _NAMES])
        shares = ROLL_CHANCES[others] / (ROLL_CHANCES[others].sum(1) + ROLL_CHANCES)[:, None]
        self._other_dice, self._shares = beside(like, ROLLS[others]), beside(like, shares[:, :, None])

    def __call__(self, network: Network, boards: Array, dice: Array, first_choice: Array) -> Array:
        """(n, 5): the mover's luck in rolling `dice`.

        A roll's value is the network's verdict on the pruner's first choice. `first_choice` is that
        verdict for `dice`, as the opponent's chances.
        """
        index = roll_index(dice)
        others = network.shortlist(boards, self._other_dice[index].reshape(-1, 2), 1, 0)
        excess = first_choice[:, None] - network.chances(others.boards).reshape(len(boards), -1, 5)
        theirs = (excess * self._shares[index]).sum(1)
        luck = flipped(theirs)
        luck[:, 0] -= 1  # a difference of chances flips without the constant
        return luck
