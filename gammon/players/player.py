"""The Player interface: decisions for a batch of games."""

from typing import Protocol, runtime_checkable

import numpy as np

from gammon.rules.games import Games
from gammon.rules.kernels import Array
from gammon.rules.situation import Situation


class Player(Protocol):
    """Boards and stakes are always seen by the side on roll, which in `takes` is the doubler."""

    def plays(self, games: Games, dice: Array, stakes: Array) -> Array:
        """The afterstate chosen in each game. Any random choice follows from the game and turn."""

    def doubles(self, boards: Array, stakes: Array) -> Array:
        """Whether to double; asked only where doubling is allowed."""

    def takes(self, boards: Array, stakes: Array) -> Array:
        """Whether to take the double. `stakes` are those before it."""


@runtime_checkable
class Referee(Player, Protocol):
    def equities(self, after: Array) -> Array:
        """The cubeless equity of afterstates, for the side that has just moved."""


def one_play(player: Player, situation: Situation, seed: int = 0, turn: int = 0) -> Array:
    """The afterstate that `player` chooses in a single situation with dice."""
    game = Games(seed, np.zeros(1, np.int64), np.array([turn]), np.array([situation.board]))
    return player.plays(game, np.array([situation.dice], np.int8), situation.stakes[None])[0]


def one_cube_action(player: Player, situation: Situation) -> bool:
    """Whether `player` takes the pending double, or else whether it doubles."""
    if not situation.doubled and not situation.may_double:
        return False
    decide = player.takes if situation.doubled else player.doubles
    return bool(decide(np.array([situation.board]), situation.stakes[None])[0])
