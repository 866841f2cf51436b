"""The time that a run is charged for."""

import time

SLACK_SECONDS, SLOWEST = 1.0, 4.0


class AwakeClock:
    """Seconds on the wall, less those in which the process was suspended.

    Ctrl-Z, a paused virtual machine and a sleeping laptop all stop the processor time. So from
    one reading to the next, the clock goes no further than that time could explain on a busy machine.
    """

    def __init__(self) -> None:
        self._seconds, self._wall, self._processor = 0.0, time.monotonic(), time.process_time()

    def __call__(self) -> float:
        wall, processor = time.monotonic(), time.process_time()
        self._seconds += min(wall - self._wall, SLACK_SECONDS + SLOWEST * (processor - self._processor))
        self._wall, self._processor = wall, processor
        return self._seconds
