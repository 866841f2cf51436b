"""What a run needs in order to go on exactly where it stopped."""

from dataclasses import asdict, dataclass, field, replace

import torch
from torch import Tensor

from gammon.errors import InputError, RunError
from selfplay.network.container import Contents, Format
from selfplay.network.network import random_weights
from selfplay.training.recipe import Recipe, Settings

CHECKPOINT = Format("gammon checkpoint", 1)


@dataclass
class Totals:
    games: int = 0
    capped: int = 0  # games cut off at the turn cap; they are not among `games`
    rounds: int = 0
    seconds: float = 0.0
    inherited: int = 0  # games behind the weights that the run started from

    def progress(self, recipe: Recipe) -> float:
        """The share of the budget that is spent."""
        return self.games / recipe.games if recipe.games else self.seconds / (60 * recipe.minutes)

    def maturity(self, recipe: Recipe) -> float:
        """How far the learning rate has fallen.

        Inherited games count as budget already spent, so that a short run cannot undo a long one.
        """
        progress = self.progress(recipe)
        if not self.inherited or recipe.refines:
            return progress
        planned = recipe.games or (self.games and self.games / progress)
        return (self.inherited + self.games) / (self.inherited + planned)


@dataclass
class Checkpoint:
    matrices: list[Tensor] = field(default_factory=list)  # as exported; none before the first round
    trainer: dict[str, Tensor] = field(default_factory=dict)  # whatever else the trainer keeps
    totals: Totals = field(default_factory=Totals)
    settings: Settings = field(default_factory=dict)  # those that the user had given
    teacher: list[Tensor] = field(default_factory=list)  # the matrices that a polishing run searches with

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(len(matrix) for matrix in self.matrices[:-3])

    @property
    def pruner(self) -> int:
        return len(self.matrices[-2]) if self.matrices else 0

    def pack(self) -> bytes:
        tensors = _numbered("matrix", self.matrices) | _numbered("parent", self.teacher) | self.trainer
        return CHECKPOINT.pack(Contents(tensors, {"totals": asdict(self.totals), "settings": self.settings}))

    @classmethod
    def unpack(cls, data: bytes, source: object) -> Checkpoint:
        tensors, facts = CHECKPOINT.unpack(data, source)
        matrices, teacher = _taken("matrix", tensors), _taken("parent", tensors)
        return cls(matrices, tensors, Totals(**facts["totals"]), facts["settings"], teacher)

    def require_finite(self) -> None:
        if not all(tensor.isfinite().all() for tensor in [*self.matrices, *self.trainer.values()]):
            raise RunError(
                "training diverged: its numbers are no longer finite. The last checkpoint is untouched;"
                " go on from it with a lower rate, such as --set learning_rate=0.001"
            )

    def fitted(self, recipe: Recipe) -> Checkpoint:
        """With the recipe's layers. New units start with no say, so the network plays as before."""
        if (self.hidden, self.pruner) == (recipe.hidden, recipe.pruner):
            return self
        matrices = random_weights(recipe.features, recipe.hidden, recipe.pruner, recipe.seed)
        if self.matrices:
            if len(self.hidden) != len(recipe.hidden) or any(map(int.__gt__, self.hidden, recipe.hidden, strict=True)):
                raise InputError(
                    f"hidden layers can only be widened: {list(self.hidden)} cannot become {list(recipe.hidden)}."
                    f" To keep them: --set hidden={'-'.join(map(str, self.hidden))}"
                )
            if self.pruner > recipe.pruner:
                raise InputError(
                    f"the pruner can only be widened: {self.pruner} units cannot become {recipe.pruner}."
                    f" To keep them: --set pruner={self.pruner}"
                )
            for new, old in zip(matrices, self.matrices, strict=True):
                new[: len(old)] = torch.nn.functional.pad(old, (0, new.shape[1] - old.shape[1]))
        return replace(self, matrices=matrices, trainer={})


def _numbered(group: str, matrices: list[Tensor]) -> dict[str, Tensor]:
    return {f"{group}.{index}": matrix for index, matrix in enumerate(matrices)}


def _taken(group: str, tensors: dict[str, Tensor]) -> list[Tensor]:
    """Removes what `_numbered` put in."""
    return [tensors.pop(f"{group}.{index}") for index in range(sum(name.startswith(f"{group}.") for name in tensors))]
