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
from selfplay.network.weights import load_network
from selfplay.training.polish import one_ply

GAMES, SEARCHED_GAMES, TURNS = 5000, 25, 200


def rule_differences(device: torch.device) -> int:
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
    return differences


def search_error(device: torch.device) -> float:
    """The mean difference in the chances that polishing learns from. They rest on the pruner and the bear-off table."""
    network, games, seen = load_network(), Games.start(1, np.arange(SEARCHED_GAMES)), []
    for _ in range(TURNS):
        options = network.shortlist(games.boards, games.dice(), 1, 0)
        games.restart(games.advance(options.boards)[1], START, SEARCHED_GAMES)
        seen.append(options.boards)
    boards = np.concatenate(seen)
    on_card = one_ply(network.to(device), torch.as_tensor(boards, device=device))
    error = float(np.abs(one_ply(network, boards) - on_card.cpu().numpy()).mean())
    print(f"{len(boards):,} positions searched one ply: chances differ by {error:.1e} on average")
    return error


def main() -> None:
    device = choose_device("cuda")
    sys.exit(rule_differences(device) > 0 or not search_error(device) < 1e-5)


if __name__ == "__main__":
    main()
