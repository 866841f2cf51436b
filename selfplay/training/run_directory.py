"""The run directory. Whenever the process dies, what is on disk can be resumed."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomli_w
from filelock import FileLock, Timeout

from gammon.errors import InputError
from gammon.files import UNFINISHED, append, write_whole, writing
from selfplay.arena.metrics import METRICS, Line, best_line, read_metrics
from selfplay.network.container import DamagedFile
from selfplay.network.weights import HISTORY, SUFFIX, history
from selfplay.training.checkpoint import Checkpoint
from selfplay.training.recipe import Recipe, Settings, read_settings

RECIPE, BEST, LOCK = "recipe.toml", f"best{SUFFIX}", ".lock"
CHECKPOINTS = f"checkpoint{SUFFIX}", f"checkpoint-previous{SUFFIX}"
STAMP = "# gammon run directory, format 1"
NEWEST_KEPT, SPACING = 3, 1.15  # older weights thin out to this ratio of games between neighbours

log = logging.getLogger("gammon")


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.metrics: list[Line] = []

    def settings(self) -> Settings | None:
        """What the run was given, or None if there is no run here yet. Refuses anything else."""
        recipe = self.path / RECIPE
        if recipe.is_file() and b"# gammon run directory" in recipe.read_bytes()[:64]:
            if STAMP.encode() not in recipe.read_bytes()[:64]:
                raise InputError(f"{self.path} was made by a newer gammon")
            return read_settings(recipe)
        ours = {LOCK, RECIPE + UNFINISHED}
        if self.path.exists() and (not self.path.is_dir() or {entry.name for entry in self.path.iterdir()} - ours):
            raise InputError(f"{self.path} exists and is not a run directory: name a new or an empty folder")
        return None

    @contextmanager
    def locked(self) -> Iterator[None]:
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                held = FileLock(self.path / LOCK).acquire(timeout=1)
            except Timeout:
                raise InputError(f"another trainer is running in {self.path}") from None
        with held:
            yield

    def write_recipe(self, settings: Settings, recipe: Recipe) -> None:
        """The settings that were given, then as comments all the others that are in force."""
        others = {key: value for key, value in recipe.settings().items() if key not in settings}
        comments = "".join(f"# {key} = {json.dumps(value)}\n" for key, value in others.items())
        write_whole(self.path / RECIPE, f"{STAMP}\n{tomli_w.dumps(settings)}\n# Left to gammon:\n{comments}".encode())

    def load(self) -> Checkpoint | None:
        """The newest sound checkpoint, or None before the first."""
        faults = []
        for path in (self.path / name for name in CHECKPOINTS):
            try:
                checkpoint = Checkpoint.unpack(path.read_bytes(), path)
            except FileNotFoundError:
                continue
            except DamagedFile as fault:
                faults.append(str(fault))
                continue
            if faults:
                log.warning(f"{faults[0]}. Going on from the checkpoint before it.")
                (self.path / CHECKPOINTS[0]).unlink()
            return checkpoint
        if faults or read_metrics(self.path):
            cause = "; ".join(faults) or f"{self.path} has lost its checkpoint"
            raise InputError(f"{cause}. To go on from its weights: gammon train NEW_RUN --init {self.path}")
        return None

    def rewind(self, games: int) -> None:
        """Drop what was written after the checkpoint at `games`: it will be written again."""
        (self.path / HISTORY).mkdir(exist_ok=True)
        self.metrics = [line for line in read_metrics(self.path) if line["games"] <= games]
        self._rewrite_metrics()
        later = [path for path in history(self.path) if int(path.stem) > games]
        for path in [*later, *self.path.glob(f"*{UNFINISHED}"), *self.path.glob(f"{HISTORY}/*{UNFINISHED}")]:
            path.unlink()

    def weights_path(self, games: int) -> Path:
        return self.path / HISTORY / f"{games:012d}{SUFFIX}"

    def save(self, checkpoint: Checkpoint, weights: bytes) -> None:
        write_whole(self.weights_path(checkpoint.totals.games), weights)
        self.save_checkpoint(checkpoint)

    def save_checkpoint(self, checkpoint: Checkpoint) -> None:
        newest, previous = (self.path / name for name in CHECKPOINTS)
        write_whole(newest, checkpoint.pack(), keep_as=previous)

    def record(self, line: Line) -> None:
        """Add a checkpoint's metrics, then update the best weights and thin out the rest."""
        if self.metrics and self.metrics[-1]["games"] == line["games"]:
            self.metrics[-1] = line
            self._rewrite_metrics()
        else:
            self.metrics.append(line)
            append(self.path / METRICS, _encoded(line))
        kept = {int(path.stem) for path in history(self.path)}
        best = self.weights_path((best_line([old for old in self.metrics if old["games"] in kept]) or line)["games"])
        write_whole(self.path / BEST, best.read_bytes())
        floor = 0.0
        for path in history(self.path)[:-NEWEST_KEPT]:
            if int(path.stem) >= floor:
                floor = int(path.stem) * SPACING
            elif path != best:
                path.unlink()

    def _rewrite_metrics(self) -> None:
        write_whole(self.path / METRICS, b"".join(map(_encoded, self.metrics)))


def _encoded(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"
