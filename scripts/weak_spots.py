"""Where a player errs, as gnubg at 2-ply sees it: the opening rolls, and each kind of position."""

import numpy as np
import typer
from measuring import choices

from gammon.formats.notation import name_play
from gammon.players.gnubg import Gnubg
from gammon.players.player import Player
from gammon.players.search import Search
from gammon.rules.afterstates import afterstates
from gammon.rules.board import START, facing_backgammon, pip_counts
from gammon.rules.dice import OPENING_CHANCES, ROLLS
from gammon.rules.games import Games
from gammon.rules.kernels import Array
from selfplay.arena.entrants import CUBELESS_TERMS, entered
from selfplay.arena.statistics import Sample
from selfplay.network.features import CONTACT_COLUMN, encode
from selfplay.network.weights import load_network


def losses(referee: Gnubg, best: Array, chosen: Array) -> Array:
    lost, differ = np.zeros(len(best)), (best != chosen).any((1, 2))
    lost[differ] = (referee.equities(best[differ]) - referee.equities(chosen[differ])).clip(0)
    return lost


def unforced_decisions(player: Player, seed: int) -> tuple[Array, Array]:
    games, seen = Games.start(seed, np.arange(4000)), []
    while len(games):
        dice = games.dice()
        unforced = afterstates(games.boards, dice).counts > 1
        seen.append((games.boards[unforced], dice[unforced]))
        games = games.only(~games.advance(choices(player, games.boards, dice))[1])
    boards, dice = map(np.concatenate, zip(*seen, strict=True))
    return boards, dice


def kinds(boards: Array) -> dict[str, Array]:
    contact, home = encode(boards)[:, CONTACT_COLUMN] > 0, ~boards[:, 0, 6:].any(1)
    pips = pip_counts(boards)
    back_game = ((boards[:, :, 18:24] > 1).sum(2) >= 2) & (pips - pips[:, ::-1] >= 60)  # two anchors, far behind
    return {
        "all": np.ones(len(boards), bool),
        "playing a back game": back_game[:, 0],
        "facing a back game": back_game[:, 1],
        "bearing off with contact": home & contact,
        "bearing off without": home & ~contact,
        "other races": ~home & ~contact,
        "risking a backgammon": facing_backgammon(boards)[:, 0],
    }


def main(player: str = "default", decisions: int = 400, seed: int = 1) -> None:
    referee, random = Gnubg(2, CUBELESS_TERMS), np.random.default_rng(seed)
    with entered(player) as entrant, entered("gnubg@0") as plain:
        boards, dice = np.array([START] * 15), ROLLS[OPENING_CHANCES > 0]
        chosen = choices(entrant.player, boards, dice)
        for roll, after, lost in zip(
            dice.tolist(), chosen, losses(referee, choices(referee, boards, dice), chosen), strict=True
        ):
            print(f"{roll[0]}{roll[1]}: {name_play(START, tuple(roll), after):<14}{lost:.3f}")
        boards, dice = unforced_decisions(Search(load_network("expert")), seed)
        print(f"Thousandths lost a decision: {player}, then gnubg@0")
        for name, wanted in kinds(boards).items():
            rows = random.permutation(wanted.nonzero()[0])[:decisions]
            best = choices(referee, boards[rows], dice[rows])
            lost = [
                Sample().plus(1000 * losses(referee, best, choices(e.player, boards[rows], dice[rows])))
                for e in (entrant, plain)
            ]
            print(f"{name:<26}{len(rows):>5}" + "".join(f"{s.mean:8.1f} ± {s.ci95:.1f}" for s in lost), flush=True)


if __name__ == "__main__":
    typer.run(main)
