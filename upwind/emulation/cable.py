"""One serial link: how long bytes take, and what faults do to them."""

from collections import deque
from random import Random

from upwind.emulation.settings import Fault

BITS_PER_BYTE = 10  # 8N1
MAX_BACKLOG_S = 1.0  # a device that says more than its baud can carry loses the rest


class _Direction:
    def __init__(self, baud: int) -> None:
        self._byte_s = BITS_PER_BYTE / baud
        self._free_t = 0.0
        self._under_way: deque[tuple[float, bytes]] = deque()

    def put(self, data: bytes, t: float, delay_s: float) -> None:
        if data and self._free_t - t < MAX_BACKLOG_S:
            self._free_t = max(self._free_t, t) + len(data) * self._byte_s
            self._under_way.append((self._free_t + delay_s, data))

    def take(self, t: float) -> bytes:
        arrived = b""
        while self._under_way and self._under_way[0][0] <= t:
            arrived += self._under_way.popleft()[1]
        return arrived


class Cable:
    def __init__(self, baud: int, rng: Random) -> None:
        self.faults: dict[str, Fault] = {}  # those in force, by kind
        self.delivered_t = 0.0  # when bytes last reached the host
        self._rng = rng
        self._up, self._down = _Direction(baud), _Direction(baud)

    @property
    def plugged(self) -> bool:
        return "unplug" not in self.faults

    def from_host(self, data: bytes, t: float) -> None:
        self._down.put(data, t, self._delay_s())

    def to_device(self, t: float) -> bytes:
        data = self._down.take(t)
        return data if self.plugged else b""

    def from_device(self, data: bytes, t: float) -> None:
        if fault := self.faults.get("corruption"):
            rng = self._rng
            data = bytes(
                byte ^ rng.randrange(1, 256) if rng.random() < fault.share else byte for byte in data
            )
        self._up.put(data, t, self._delay_s())

    def to_host(self, t: float) -> bytes:
        data = self._up.take(t)
        if not data or not self.plugged or "silence" in self.faults:
            return b""
        self.delivered_t = t
        return data

    def _delay_s(self) -> float:
        return self.faults["latency"].delay_s if "latency" in self.faults else 0.0
