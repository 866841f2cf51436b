"""TD-Gammon's own rule (Tesauro, 1992): online TD(λ), with a trace for every weight and output.

After each move from s to s', for each outcome k:

    trace[k] = λ * trace[k] + ∇V[k](s)
    w += η * Σ (V[k](s') - V[k](s)) * trace[k]

There is no discount, and the only reward is the exact V(s') of a finished game. With exploration
this is Watkins's Q(λ) over afterstates: s' in the update is still the best afterstate, but
sometimes another is played, and then the traces are cut.
"""

import math
from typing import NamedTuple

import numpy as np

from gammon.rules.board import START, points_lost
from gammon.rules.dice import draw, roll_of
from gammon.rules.games import TURN_CAP
from gammon.rules.generator import MOST_PLAYS, generate, make_play, survey
from gammon.rules.kernels import Array, kernel, routine
from selfplay.network.features import BYTES, INPUTS, RULED_OUT, SCALE, encode_one
from selfplay.network.network import OUTCOMES, POINTS

_INPUTS, _FIRST_RULED_OUT = INPUTS["tesauro"], RULED_OUT.start
_POINTS = np.array(POINTS, np.float32)


class Weights(NamedTuple):
    """One sigmoid layer. Traces have the same two arrays, with the outcome as a first axis."""

    hidden: Array  # (inputs, units)
    output: Array  # (outcomes, units)


class Pass(NamedTuple):
    """One forward pass, kept for its gradient."""

    words: Array  # int32: the features...
    features: Array  # ...and the same memory as bytes
    units: Array
    outcomes: Array  # for the side on roll

    @classmethod
    def empty(cls, units: int) -> Pass:
        words = np.zeros(BYTES // 4, np.int32)
        return cls(words, words.view(np.uint8), np.zeros(units, np.float32), np.zeros(OUTCOMES, np.float32))


def zero_traces(weights: Weights) -> Weights:
    return Weights(*(np.zeros((OUTCOMES, *matrix.shape), np.float32) for matrix in weights))


def play_games(weights: Weights, seed: int, numbers: Array, rate: float, lambda_: float, exploration: float) -> Array:
    """Learn from the games `numbers`, in place. Returns (finished, cut off, squared error, moves)."""
    totals, units = np.zeros(4), weights.hidden.shape[1]
    scratch = (
        np.empty(MOST_PLAYS, np.int64),
        np.empty((2, 2, 25), np.int8),
        np.empty((2, max(units, OUTCOMES)), np.float32),
    )
    _play_games(
        numbers, seed, rate, lambda_, exploration,
        weights, zero_traces(weights), Pass.empty(units), Pass.empty(units), *scratch, totals,
    )  # fmt: skip
    return totals


@routine
def _sigmoid(x: np.float32) -> np.float32:
    """By exp(t) = exp(t / 256) ** 256 with a short series, which vectorises where math.exp does not."""
    t = min(max(x, np.float32(-20)), np.float32(20)) * np.float32(-1 / 256)
    grown = t + t * t * (np.float32(1 / 2) + t * (np.float32(1 / 6) + t * np.float32(1 / 24)))  # exp(t) - 1
    for _ in range(8):
        grown *= grown + np.float32(2)
    return np.float32(1) / (np.float32(2) + grown)


@routine
def forward(board: Array, weights: Weights, into: Pass) -> float:
    """V(board). Returns the equity of the side on roll."""
    units, outcomes = into.units, into.outcomes
    encode_one(board, False, into.words)
    for j in range(len(units)):
        units[j] = 0
    for i in range(_INPUTS):
        if into.features[i]:
            x = np.float32(into.features[i]) * SCALE[i]
            for j in range(len(units)):
                units[j] += x * weights.hidden[i, j]
    for j in range(len(units)):
        units[j] = _sigmoid(units[j])
    total = equity = 0.0
    for k in range(OUTCOMES):
        logit = np.float32(0)
        for j in range(len(units)):
            logit += weights.output[k, j] * units[j]
        outcomes[k] = 0 if into.features[_FIRST_RULED_OUT + k] else math.exp(min(max(float(logit), -60), 60))
        total += outcomes[k]
    for k in range(OUTCOMES):
        outcomes[k] /= total
        equity += outcomes[k] * _POINTS[k]
    return equity


@routine
def add_gradients(state: Pass, side: int, lambda_: float, weights: Weights, traces: Weights, slope: Array) -> None:
    """trace = λ * trace + ∇V(state). Traces keep the first player's view, and `side` is on roll."""
    units, outcomes, decay = state.units, state.outcomes, np.float32(lambda_)
    for k in range(OUTCOMES):
        trace = (k + 3 * side) % OUTCOMES
        for j in range(len(units)):
            slope[j] = 0
        for m in range(OUTCOMES):
            by_logit = outcomes[k] * (np.float32(m == k) - outcomes[m])  # the softmax's derivative
            for j in range(len(units)):
                traces.output[trace, m, j] = decay * traces.output[trace, m, j] + by_logit * units[j]
                slope[j] += by_logit * weights.output[m, j] * units[j] * (np.float32(1) - units[j])
        for i in range(_INPUTS):
            x = np.float32(state.features[i]) * SCALE[i]
            for j in range(len(units)):
                # The tiny constant keeps old traces from becoming denormal numbers, which are slow.
                traces.hidden[trace, i, j] = decay * traces.hidden[trace, i, j] + (x * slope[j] + np.float32(1e-20))


@routine
def _add_scaled(matrix: Array, steps: Array, traces: Array) -> None:
    for k in range(OUTCOMES):
        step = steps[k]
        for i in range(matrix.shape[0] if step else 0):
            for j in range(matrix.shape[1]):
                matrix[i, j] += step * traces[k, i, j]


@routine
def follow_traces(
    state: Pass, after: Pass, side: int, rate: float, traces: Weights, weights: Weights, steps: Array
) -> None:
    """w += η * Σ δ[k] * trace[k], where `after` is seen by the other side."""
    for k in range(OUTCOMES):
        steps[(k + 3 * side) % OUTCOMES] = rate * (after.outcomes[(k + 3) % OUTCOMES] - state.outcomes[k])
    _add_scaled(weights.hidden, steps, traces.hidden)
    _add_scaled(weights.output, steps, traces.output)


@kernel
def _play_games(
    _worker: int, _workers: int, numbers: Array, seed: int, rate: float, lambda_: float, exploration: float,
    weights: Weights, traces: Weights, state: Pass, after: Pass,
    plays: Array, boards: Array, rows: Array, totals: Array,
) -> None:  # fmt: skip
    for number in numbers:
        make_play(START, 0, boards[0])
        fresh, turn = True, 0  # fresh: the traces are to be forgotten
        while turn < TURN_CAP and not points_lost(boards[turn % 2]):
            side, board, next_board = turn % 2, boards[turn % 2], boards[1 - turn % 2]
            high, low = roll_of(seed, number, turn, False)
            count, best, lowest = generate(survey(board), high, low, plays), 0, 4.0
            for k in range(count if count > 1 else 0):
                make_play(board, plays[k], next_board)
                theirs = forward(next_board, weights, after)
                if theirs < lowest:
                    best, lowest = k, theirs
            make_play(board, plays[best], next_board)
            error = forward(next_board, weights, after) + forward(board, weights, state)

            add_gradients(state, side, 0.0 if fresh else lambda_, weights, traces, rows[0])
            follow_traces(state, after, side, rate, traces, weights, rows[1])

            explores = draw(seed, number, ~(2 * turn), 2**20) < exploration * 2**20
            played = draw(seed, number, ~(2 * turn + 1), count) if explores else best
            make_play(board, plays[played], next_board)
            fresh, turn = played != best, turn + 1
            totals[2] += error * error
        totals[0 if points_lost(boards[turn % 2]) else 1] += 1
        totals[3] += turn
