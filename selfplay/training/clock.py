"""The time that a run is charged for."""

import time
from typing import Any

from numba.core import event

SLACK_SECONDS, SLOWEST = 1.0, 4.0


class _Compiling(event.Listener):  # type: ignore[misc]
    """Counts the seconds in which any thread compiles a kernel, for a CPU or a card, or loads one from the cache."""

    seconds, _since, _holders = 0.0, 0.0, 0

    def on_start(self, _event: Any) -> None:
        self._holders += 1
        if self._holders == 1:
            self._since = time.monotonic()

    def on_end(self, _event: Any) -> None:
        self._holders -= 1
        if not self._holders:
            self.seconds += time.monotonic() - self._since


_compiling = _Compiling()
event.register("numba:compiler_lock", _compiling)


class AwakeClock:
    """Seconds on the wall, less those in which the process was compiling or suspended.

    Ctrl-Z, a paused virtual machine and a sleeping laptop all stop the processor time. So from
    one reading to the next, the clock goes no further than that time could explain on a busy machine.
    """

    def __init__(self) -> None:
        self._seconds, self._wall, self._processor = 0.0, time.monotonic() - _compiling.seconds, time.process_time()

    def __call__(self) -> float:
        wall, processor = time.monotonic() - _compiling.seconds, time.process_time()
        self._seconds += min(wall - self._wall, SLACK_SECONDS + SLOWEST * (processor - self._processor))
        self._wall, self._processor = wall, processor
        return self._seconds
