"""Perceptual aliasing, in a reconstruction of McCallum's 1995 maze.

The agent sees only its walls (west 1, south 2, east 4, north 8). Places that look alike call for
opposite moves, so no policy without memory is best from every corner.
"""

from collections import defaultdict
from random import Random
from statistics import pvariance
from typing import Any

from selfplay.textbook.control import QLambda, Step, greedy
from selfplay.textbook.findings import Findings, Table
from selfplay.textbook.suffix_memory import BEGINNING, Suffix, SuffixMemory

LAYOUT = """
    9 10 10  8 10 10 12
    5  #  #  5  #  #  5
    5  #  #  G  #  #  5
    5  #  #  5  #  #  5
    3 10 10  2 10 10  6
""".split()  # noqa: SIM905
MOVES = {"W": -1, "S": 7, "E": 1, "N": -7}  # in the order of the walls' bits
CORNERS = {"north-west": 0, "north-east": 6, "south-west": 28, "south-east": 34}
GAMMA, LONGEST_EPISODE = 0.9, 60
GOAL, BUMP, STEP = 5.0, -1.0, -0.1


class Maze:
    actions = len(MOVES)

    def percept(self, place: int) -> int:
        return int(LAYOUT[place])

    def step(self, place: int, action: int) -> tuple[int | None, float]:
        if self.percept(place) >> action & 1:
            return place, BUMP
        reached = place + list(MOVES.values())[action]
        return (None, GOAL) if LAYOUT[reached] == "G" else (reached, STEP)


def memoryless(random: Random) -> tuple[QLambda, list[Step]]:
    learner = QLambda(Maze(), lambda_=0.8, gamma=GAMMA, eta=0.02, epsilon=0.3, random=random)
    starts = random.choices(list(CORNERS.values()), k=2000)
    return learner, [step for start in starts for step in learner.episode(start, LONGEST_EPISODE)]


def outcome_variances(learner: QLambda, steps: list[Step]) -> dict[int, float]:
    """For each percept, the largest variance of r + γ V(next) among its actions.

    The maze is deterministic, so there is none unless one percept stands for several places.
    """
    outcomes: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for step in steps:
        outcomes[step.percept][step.action].append(step.reward + GAMMA * learner.value(step.following))
    return {percept: max(map(pvariance, outcomes[percept].values())) for percept in sorted(outcomes)}


def with_memory(random: Random) -> SuffixMemory:
    memory = SuffixMemory(Maze(), GAMMA, random)
    for epsilon in (1.0, 0.5, 0.3, 0.2, 0.2, 0.1, 0.1, 0.1, 0.1, 0.1):
        starts = list(CORNERS.values()) * 12
        memory.learn([step for start in starts for step in memory.episode(start, epsilon, LONGEST_EPISODE)])
    return memory


def run(seed: int) -> Findings:
    (learner, steps), memory = memoryless(Random(seed)), with_memory(Random(seed))
    variances = outcome_variances(learner, steps)
    learner.eta = learner.epsilon = 0
    routes = [
        {
            "corner": name,
            "memoryless": _route(list(learner.episode(start, LONGEST_EPISODE))),
            "suffix_memory": _route(memory.episode(start, 0, LONGEST_EPISODE)),
        }
        for name, start in CORNERS.items()
    ]
    aliasing = [
        {"percept": percept, "variance": value, "aliased": value > 1e-9} for percept, value in variances.items()
    ]
    tree = [
        {"history": _history(leaf), "action": list(MOVES)[greedy(values)], "value": max(values)}
        for leaf, values in sorted(memory.q.items(), key=lambda item: [n for pair in item[0] for n in pair[::-1]])
    ]
    return Findings({
        "routes": Table("Greedy routes; the best have 5 steps", routes),
        "percepts": Table("The variance of each percept's outcomes", aliasing),
        "tree": Table("The leaves of the suffix tree: the percept now, then the moves and percepts before it", tree),
    })  # fmt: skip


def _route(steps: list[Any]) -> str:
    return "".join(list(MOVES)[step.action] for step in steps) if steps[-1].following is None else "never arrives"


def _history(leaf: Suffix) -> str:
    words = [word for action, percept in leaf for word in (str(percept), list(MOVES)[action] if action >= 0 else "")]
    return " < ".join(filter(None, words)).replace(str(BEGINNING), "start")
