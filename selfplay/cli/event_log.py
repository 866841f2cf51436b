"""A copy of a run's metrics for TensorBoard."""

from contextlib import suppress
from pathlib import Path

from torch.utils.tensorboard.writer import SummaryWriter

from selfplay.arena.metrics import Line


class EventLog:
    """The metrics are in the run directory too, so events that cannot be written are no reason to stop."""

    def __init__(self, games: int) -> None:
        self._games = games  # at the last line. Any later events are from before a rewind, and are purged
        self._writer: SummaryWriter | None = None

    def add(self, run: Path, line: Line) -> None:
        folder = run / "tensorboard"
        scalars = {name: line[name] for name in ("loss", "games_per_second") if line[name] is not None}
        scalars |= {f"ppg/{result['opponent']}": result["ppg"] for result in line["results"]}
        with suppress(OSError):
            if not (self._writer and self._writer.log_dir == str(folder) and folder.is_dir()):  # moved, or cleared
                self.close()
                self._writer = SummaryWriter(str(folder), purge_step=self._games + 1)
            for name, value in scalars.items():
                self._writer.add_scalar(name, value, line["games"])
            self._writer.flush()
            self._games = line["games"]

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            with suppress(OSError):
                writer.close()
