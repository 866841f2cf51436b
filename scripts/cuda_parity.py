"""Check that the kernels give the same results on a GPU as on the CPU, for a million positions."""

import sys

import numpy as np
import torch

from gammon.players.baselines import RandomPlayer
from gammon.rules.afterstates import afterstates
from gammon.rules.board import START
from gammon.rules.dice import roll
from gammon.rules.games import Games, results
from selfplay.network.devices import choose_device
from selfplay.network.features import encode

GAMES, TURNS = 5000, 200


def main() -> None:
    device = choose_device("cuda")
    games, player = Games.start(1, np.arange(GAMES)), RandomPlayer()
    found = differences = 0
    for _ in range(TURNS):
        dice = games.dice()
        options = afterstates(games.boards, dice)
        boards, numbers, turns = (
            torch.as_tensor(array, device=device) for array in (games.boards, games.numbers, games.turns)
        )
        card_dice = roll(games.seed, numbers, turns)
        card = afterstates(boards, card_dice)
        pairs = [
            (dice, card_dice),
            *zip(options, card, strict=True),
            (results(options.boards), results(card.boards)),
            (encode(options.boards), encode(card.boards)),
        ]
        differences += sum(not np.array_equal(ours, theirs.cpu().numpy()) for ours, theirs in pairs)
        found += len(options.boards)
        games.restart(games.advance(player.plays(games, dice, dice))[1], START, GAMES)
    print(f"{GAMES * TURNS:,} positions and {found:,} afterstates: {differences} differences")
    sys.exit(differences > 0)


if __name__ == "__main__":
    main()
