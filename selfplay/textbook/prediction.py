"""Learning the value of states from episodes: TD(λ) online and in batch, and maximum likelihood."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gammon.rules.kernels import Array

END = -1  # the state after the last, whose value is 0


class Episode(NamedTuple):
    states: Sequence[int]
    rewards: Sequence[float]  # on leaving each state


def online_td(
    weights: Array, inputs: Array, episode: Episode, lambda_: float, gamma: float, eta: float
) -> Iterator[Array]:
    """TD(λ) with a linear unit V(s) = weights · inputs[s], changing `weights` in place.

    Yields the trace after each step, once it has decayed. It decays by λ alone, not by γλ.
    """
    trace = np.zeros_like(weights)
    for state, reward, following in zip(*episode, [*episode.states[1:], END], strict=True):
        onward = 0 if following == END else weights @ inputs[following]
        trace = trace + inputs[state]
        weights += eta * (reward + gamma * onward - weights @ inputs[state]) * trace
        trace = lambda_ * trace
        yield trace


def batch_td(episodes: Sequence[Episode], states: int, lambda_: float) -> Array:
    """Undiscounted tabular TD(λ), repeating the batch until nothing changes.

    Each pass moves a state's value to the mean of its λ-returns. States never seen stay at 0.
    """
    visited, rewards = _padded(episodes)
    visits = np.bincount(visited[visited != END], minlength=states).clip(1)
    values = np.zeros(states + 1)  # the last is END's
    while True:
        returns, onward = np.zeros_like(rewards), np.zeros(len(episodes))
        for t in reversed(range(len(visited))):
            returns[t] = rewards[t] + onward
            onward = (1 - lambda_) * values[visited[t]] + lambda_ * returns[t]
        means = np.bincount(visited[visited != END], returns[visited != END], minlength=states) / visits
        if np.allclose(means, values[:-1], rtol=0, atol=1e-12):
            return means
        values[:-1] = means


def maximum_likelihood(episodes: Sequence[Episode], states: int) -> Array:
    """The exact values of the Markov chain that the episodes' counts describe: V = r + P V."""
    visited, rewards = _padded(episodes)
    live, following = visited != END, np.roll(visited, -1, axis=0)
    counts = np.zeros((states, states + 1))
    np.add.at(counts, (visited[live], following[live]), 1)
    visits = counts.sum(1).clip(1)
    paid = np.bincount(visited[live], rewards[live], minlength=states) / visits
    return np.linalg.solve(np.eye(states) - counts[:, :-1] / visits[:, None], paid)


def _padded(episodes: Sequence[Episode]) -> tuple[Array, Array]:
    """States and rewards as (time, episode), each episode followed by END."""
    shape = max(len(episode.states) for episode in episodes) + 1, len(episodes)
    visited, rewards = np.full(shape, END), np.zeros(shape)
    for column, episode in enumerate(episodes):
        visited[: len(episode.states), column], rewards[: len(episode.states), column] = episode
    return visited, rewards
