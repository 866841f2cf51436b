"""The run directory. Whenever the process dies, what is on disk can be resumed."""

import json
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gammon.errors import InputError, RunError
from gammon.files import UNFINISHED, append, exclusively, read_text, write_whole, writing
from selfplay.arena.entrants import as_argument
from selfplay.arena.metrics import METRICS, Line, best_line, read_metrics
from selfplay.network.container import DamagedFile
from selfplay.network.weights import BEST, HISTORY, SUFFIX, history
from selfplay.training.checkpoint import Checkpoint
from selfplay.training.recipe import LARGEST_RECIPE, Recipe, Settings, read_settings
from selfplay.training.recipe_text import rewritten

RECIPE, SET_ASIDE, LOCK = "recipe.toml", "set-aside", ".lock"
CHECKPOINTS = f"checkpoint{SUFFIX}", f"checkpoint-previous{SUFFIX}"
VERSION, STAMP = 1, "# gammon run directory, format"
NEWEST_KEPT, SPACING = 3, 1.15  # older weights thin out to this ratio of games between neighbours

log = logging.getLogger("gammon")


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.metrics: list[Line] = []
        self._lock: int | None = None  # its file descriptor, while a trainer holds it

    def settings(self) -> Settings | None:
        """What the run was given, or None if there is no run here yet. Refuses anything else."""
        stamp = re.search(f"{STAMP} ([0-9]{{1,9}})", self._recipe_text())
        if stamp and int(stamp[1]) > VERSION:
            raise InputError(f"{self.path} was made by a newer gammon")
        recipe, checkpoint = self.path / RECIPE, self.path / CHECKPOINTS[0]
        if not recipe.exists() and checkpoint.is_file():
            return Checkpoint.unpack(checkpoint.read_bytes(), checkpoint).settings
        if stamp or checkpoint.is_file():
            return read_settings(recipe)
        ours = {LOCK, RECIPE + UNFINISHED}
        if self.path.exists() and (not self.path.is_dir() or {entry.name for entry in self.path.iterdir()} - ours):
            raise InputError(f"{self.path} exists and is not a run directory: name a new or an empty folder")
        return None

    @contextmanager
    def locked(self) -> Iterator[None]:
        lock = self.path / LOCK
        with exclusively(lock, f"another trainer is running in {self.path}"), lock.open("rb") as held:
            self._lock = held.fileno()
            yield
        self._lock = None

    def write_recipe(self, settings: Settings, recipe: Recipe) -> None:
        text = re.sub(f"(?m)^{STAMP} [0-9]+\n", "", self._recipe_text().replace("\r\n", "\n"))
        write_whole(self.path / RECIPE, f"{STAMP} {VERSION}\n{rewritten(text, settings, recipe)}".encode())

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
        # One weights file alone is what a kill during the first save leaves.
        if faults or read_metrics(self.path) or (self.path / BEST).exists() or len(history(self.path)) > 1:
            cause = "; ".join(faults) or f"{self.path} has lost its checkpoint"
            raise InputError(
                f"{cause}. To go on from its weights: gammon train NEW_RUN --init {as_argument(self.path)}"
            )
        return None

    def rewind(self, games: int) -> None:
        """Go back to the checkpoint at `games`. Later metrics are dropped, and later weights set aside."""
        self.metrics = [line for line in read_metrics(self.path) if line["games"] <= games]
        self._rewrite_metrics()
        for path in (path for path in history(self.path) if int(path.stem) > games):
            (self.path / SET_ASIDE).mkdir(exist_ok=True)
            kept = path.replace(self.path / SET_ASIDE / path.name)
            log.info(f"The run goes on from {games:,} games. Its later weights are kept as {kept}.")
        for path in [*self.path.glob(f"*{UNFINISHED}"), *self.path.glob(f"{HISTORY}/*{UNFINISHED}")]:
            path.unlink()

    def weights_path(self, games: int) -> Path:
        return self.path / HISTORY / f"{games:012d}{SUFFIX}"

    def evaluated(self, games: int) -> bool:
        """Whether the weights at `games`, the run's newest, have their results."""
        return bool(self.metrics and self.metrics[-1]["games"] == games and self.metrics[-1]["results"])

    def save(self, checkpoint: Checkpoint, weights: bytes) -> None:
        """Weights are known by their games. If none has ended since some were evaluated, those stay."""
        self._following(lambda: self._save(checkpoint, weights))

    def _save(self, checkpoint: Checkpoint, weights: bytes) -> None:
        games = checkpoint.totals.games
        if not self.evaluated(games):
            with writing(self.path / HISTORY):
                (self.path / HISTORY).mkdir(exist_ok=True)  # the user may have cleared it
            write_whole(self.weights_path(games), weights)
        self.save_checkpoint(checkpoint)

    def save_checkpoint(self, checkpoint: Checkpoint) -> None:
        newest, previous = (self.path / name for name in CHECKPOINTS)
        write_whole(newest, checkpoint.pack(), keep_as=previous)

    def record(self, line: Line) -> None:
        """Add a checkpoint's metrics, then update the best weights and thin out the rest."""
        self._following(lambda: self._record(line))

    def _record(self, line: Line) -> None:
        if self.metrics and self.metrics[-1]["games"] == line["games"]:
            self.metrics[-1] = line | {key: self.metrics[-1].get(key) for key in line if line[key] is None}
            self._rewrite_metrics()
        else:
            self.metrics.append(line)
            append(self.path / METRICS, _encoded(line))
        best = self.weights_path((best_line(self.metrics) or line)["games"])
        if best.exists():  # or else the user has cleared the folder, and the copy is all that is left
            write_whole(self.path / BEST, best.read_bytes())
        floor = 0.0
        for path in history(self.path)[:-NEWEST_KEPT]:
            if int(path.stem) >= floor:
                floor = int(path.stem) * SPACING
            elif path != best:
                path.unlink()

    def _following(self, write: Callable[[], None]) -> None:
        """`write` to the locked folder, and do it again if that was renamed meanwhile."""
        self._follow()
        try:
            write()
        except OSError:
            if not self._follow():
                raise
        else:
            if not self._follow():
                return
        self._following(write)

    def _follow(self) -> bool:
        """Stay with the locked folder, and say whether it has moved. Another run may have its old name."""
        if self._lock is None or _is_open_as(self.path / LOCK, self._lock):
            return False
        folder = Path(f"/proc/self/fd/{self._lock}").resolve().parent  # only Linux says where an open file has gone
        if not _is_open_as(folder / LOCK, self._lock):
            raise RunError(f"{self.path} or its {LOCK} has been moved or deleted, so this run stops without saving")
        log.info(f"{self.path} has moved to {folder}, and the run goes on there.")
        self.path = folder
        return True

    def _recipe_text(self) -> str:
        return read_text(self.path / RECIPE, LARGEST_RECIPE) if (self.path / RECIPE).is_file() else ""

    def _rewrite_metrics(self) -> None:
        write_whole(self.path / METRICS, b"".join(map(_encoded, self.metrics)))


def _is_open_as(path: Path, descriptor: int) -> bool:
    return path.exists() and os.path.samestat(path.stat(), os.fstat(descriptor))


def _encoded(line: Line) -> bytes:
    return json.dumps(line).encode() + b"\n"
