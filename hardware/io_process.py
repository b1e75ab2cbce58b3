"""The process that owns the ports, and stops the base whatever becomes of the controller.

Standard input brings a `Plan` and then `Order`s; its end, however caused, ends the process.
"""

import signal
import threading
import time
from contextlib import suppress
from queue import Empty, Queue
from typing import BinaryIO

from upwind.hardware.messages import Finding, Order, Plan, Started, decode
from upwind.hardware.outbox import Outbox
from upwind.hardware.processes import ENDING_SIGNALS, private_pipes
from upwind.hardware.rig import Rig
from upwind.hardware.throttle import STOP_REPEATS, STOP_SPACING_S
from upwind.hardware.transport import PortNews, Transport

TICK_S = 0.005
STATS_PERIOD_S = 0.2  # they also tell the controller that this process is alive
CLOSE_TIMEOUT_S = 2.0  # long enough to see that a ROS node has hung, and kill it
MAX_INBOX = 1000


class IoProcess:
    def __init__(self, plan: Plan, outbox: Outbox) -> None:
        self._plan = plan
        self._outbox = outbox
        self._inbox: Queue[object] = Queue(MAX_INBOX)
        self._rig = Rig(plan, lambda url, data: self._transports[url].write(data), outbox.put)
        self._transports: dict[str, Transport] = {
            url: Transport(url, port.baud, self._inbox) for url, port in self._rig.ports.items()
        }
        self._untried = set(self._transports)
        self._ending = False

    def run(self, orders: BinaryIO) -> None:
        for number in ENDING_SIGNALS:
            signal.signal(number, self._end)
        threading.Thread(target=self._read_orders, args=(orders,), daemon=True).start()
        for transport in self._transports.values():
            transport.thread.start()
        try:
            self._serve()
        finally:
            self._shut_down()

    def _end(self, *_: object) -> None:
        self._ending = True

    def _read_orders(self, orders: BinaryIO) -> None:
        try:
            for line in orders:
                self._inbox.put(decode(line))
        finally:
            self._end()

    def _now(self) -> float:
        return time.monotonic() - self._plan.epoch

    def _serve(self) -> None:
        stats_due, limits, started = self._now(), None, False
        while not self._ending:
            with suppress(Empty):
                self._handle(self._inbox.get(timeout=TICK_S))
            t = self._now()
            self._rig.tick(t)
            if limits != (limits := self._rig.limits()):
                self._outbox.put(limits)
            if not started and not self._untried:
                started, stats_due = True, t
                problems = [port.problem for port in self._rig.ports.values() if port.problem]
                self._outbox.put(Started("\n".join(problems) if self._plan.require_ports else ""))
            if t >= stats_due:
                stats_due = t + STATS_PERIOD_S
                for stats in self._rig.stats():
                    self._outbox.put(stats)
            self._outbox.flush()

    def _handle(self, news: object) -> None:
        t = self._now()
        if isinstance(news, Order):
            self._rig.order(news, t)
        elif isinstance(news, Finding):
            self._rig.announce(news)
        elif isinstance(news, PortNews):
            self._untried.discard(news.port)
            if news.kind == "received":
                self._rig.received(news.port, news.data, t)
            elif news.kind == "opened":
                self._rig.opened(news.port, t)
            else:
                self._rig.lost(news.port, t, news.reason)

    def _shut_down(self) -> None:
        try:
            for _ in range(STOP_REPEATS if self._rig.base else 0):
                self._rig.stop()
                time.sleep(STOP_SPACING_S)
            for _ in range(self._inbox.qsize()):
                if isinstance(news := self._inbox.get(), Finding):  # the last one is the result
                    self._rig.announce(news)
            self._rig.close()
        finally:
            for transport in self._transports.values():
                transport.close()
            deadline = time.monotonic() + CLOSE_TIMEOUT_S
            for transport in self._transports.values():
                transport.thread.join(max(0.0, deadline - time.monotonic()))


def main() -> None:
    orders, news = private_pipes()
    if plan := orders.readline():
        IoProcess(Plan.model_validate_json(plan), Outbox(news)).run(orders)


if __name__ == "__main__":
    main()
