"""A play made with the mouse, one checker at a time. A step is allowed only if a legal play begins with it."""

from collections.abc import Iterator
from typing import NamedTuple

from gammon.formats.notation import AmbiguousPlay, IllegalPlay, Step, as_written, point_name, read_steps
from gammon.rules.afterstates import legal_plays, sources
from gammon.rules.board import BAR, OFF
from gammon.rules.kernels import Array


class PartPlay(NamedTuple):
    results: Array  # the afterstates of the turn's legal plays
    board: Array  # as it stands now, with the mover still in row 0
    dice: tuple[int, ...]  # those that are left, the larger first
    text: str = ""

    @classmethod
    def spelled(cls, board: Array, dice: tuple[int, int], text: str) -> PartPlay:
        """The turn as far as `text` takes it."""
        start = cls(legal_plays(board, dice)[1], board, (max(dice), min(dice)) * (1 + (dice[0] == dice[1])))
        return _plainest(list(start._in_any_order(read_steps(text))), f"no legal play begins with {text.strip()!r}")

    @property
    def is_whole(self) -> bool:
        return not any(self._steps())

    def moved(self, source: int, target: int | None = None) -> PartPlay:
        """With a checker taken to `target`, or else by the first die that fits."""
        routes = list(self._routes(source))
        if not routes:
            why = "checkers on the bar must enter first" if self.board[0, BAR - 1] else "no legal play moves it now"
            raise IllegalPlay(
                f"{point_name(source)}: {why if self.board[0, source - 1] else 'you have no checker there'}"
            )
        if target is None:
            return routes[0][1]
        ends = ", ".join(map(point_name, sorted({end for end, _ in routes}, reverse=True)))
        return _plainest(
            [part for end, part in routes if end == target], f"from {point_name(source)} you can reach {ends}"
        )

    def _steps(self) -> Iterator[tuple[Step, PartPlay]]:
        """All that one die can do."""
        for die in dict.fromkeys(self.dice):
            left = self.dice[1:] if die == self.dice[0] else self.dice[:1]
            for source in sources(self.board, die):
                target = max(source - die, OFF)
                step = f"{point_name(source)}/{point_name(target)} "
                yield (
                    (source, target),
                    PartPlay(self.results, as_written(self.board, step)[::-1], left, self.text + step),
                )

    def _can_finish(self) -> bool:
        if self.is_whole:
            return bool((self.results == self.board[::-1]).all((1, 2)).any())
        return any(part._can_finish() for _, part in self._steps())

    def _routes(self, source: int) -> Iterator[tuple[int, PartPlay]]:
        """Where one checker can go, by one die or more."""
        for (start, end), part in self._steps():
            if start == source and part._can_finish():
                yield end, part
                yield from part._routes(end)

    def _in_any_order(self, steps: list[Step]) -> Iterator[PartPlay]:
        if not steps:
            yield self
        for source, target in dict.fromkeys(steps):
            rest = steps.copy()
            rest.remove((source, target))
            for end, part in self._routes(source):
                if end == target:
                    yield from part._in_any_order(rest)


def _plainest(ways: list[PartPlay], refusal: str) -> PartPlay:
    """The way that spends the fewest dice and then, as in a typed play, hits the least."""
    if not ways:
        raise IllegalPlay(refusal)
    costs = [(-len(way.dice), int(way.board[1, BAR - 1])) for way in ways]
    first, *others = (way for way, cost in zip(ways, costs, strict=True) if cost == min(costs))
    if any((way.board != first.board).any() for way in others):
        raise AmbiguousPlay("that checker can hit on its way in more than one place: move it one die at a time")
    return first
