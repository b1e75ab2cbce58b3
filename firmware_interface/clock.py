"""Device time to host time."""

from upwind.firmware_interface.counters import signed


class ClockMapper:
    """Dates samples on the host's clock, without the jitter that buffers add to arrival times.

    A sample was taken no later than it arrived, and no later than the previous sample plus the device's
    elapsed time stretched by `max_drift`. The earlier bound is the answer, so each promptly delivered
    frame corrects the drift. The link's least delay cannot be seen from one side and stays in the result.

    The default `max_drift` is twice the 0.5 % typical of a ceramic resonator.
    """

    def __init__(self, max_drift: float = 0.01) -> None:
        if not 0 <= max_drift < 1:
            raise ValueError(f"max_drift must be at least 0 and below 1, got {max_drift}")
        self._seconds_per_ms = (1 + max_drift) / 1000
        self._last: tuple[int, float] | None = None

    def reset(self) -> None:
        """Forget the device's clock, as after a reboot."""
        self._last = None

    def to_host(self, time_ms: int, arrival: float) -> float:
        """Host time (s) of a sample, never later than `arrival`. A step back in `time_ms` starts afresh."""
        t = arrival
        if self._last is not None:
            last_ms, last_t = self._last
            elapsed_ms = signed(time_ms - last_ms, 32)
            if elapsed_ms >= 0:
                t = min(arrival, last_t + elapsed_ms * self._seconds_per_ms)
        self._last = time_ms, t
        return t
