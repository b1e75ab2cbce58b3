"""The node's main loop. The end of standard input, however caused, stops the base and ends the process."""

import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, BinaryIO

from upwind.controller.samples import Command
from upwind.hardware.processes import ENDING_SIGNALS, private_pipes
from upwind.hardware.ros.base import Base
from upwind.hardware.ros.findings import Findings
from upwind.hardware.ros.topics import Sensor
from upwind.hardware.ros.wire import line
from upwind.hardware.ros_messages import TYPES

if TYPE_CHECKING:
    from rclpy.node import Node

TICK_S = 0.05
SURVEY_PERIOD_S = 0.1  # of the graph
DISCOVERY_S = 3.0  # until then, a node that has not been seen may well be there
MAX_WORDS = 300


class Bridge:
    def __init__(self, node: "Node", news: int) -> None:
        self._node = node
        self._news = news
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        self._sensors: list[Sensor] = []
        self._base: Base | None = None
        self._findings = Findings(node)
        self._troubles: dict[str, str] = {}  # as last told
        self._discovered_at = time.monotonic() + DISCOVERY_S
        self._ending = False

    def end(self, *_: object) -> None:
        self._ending = True

    def read_orders(self, orders: BinaryIO) -> None:
        for order in orders:
            self._inbox.put(order)
        self.end()

    def serve(self, spinner: threading.Thread) -> None:
        survey_due = 0.0
        try:
            while spinner.is_alive() and not (self._ending and self._inbox.empty()):
                for order in self._orders():
                    self._obey(*json.loads(order))
                t = time.monotonic()
                if self._base and not self._ending:
                    self._base.tick(t)
                if t >= survey_due:
                    survey_due = t + SURVEY_PERIOD_S
                    self._survey(t)
        finally:
            if self._base:
                for _ in self._base.stopping(self._discovered_at):
                    self._write(b"\n")
        self._findings.flush()

    def _orders(self) -> Iterator[bytes]:
        """All that are waiting, so that only the latest velocity is published."""
        with suppress(Empty):
            yield self._inbox.get(timeout=TICK_S)
            while True:
                yield self._inbox.get_nowait()

    def _obey(self, kind: str, *fields: Any) -> None:
        if kind == "sensor":
            self._sensors.append(Sensor(self._node, self._say, *fields))
        elif kind == "base":
            self._base = self._base or Base(self._node, self._say, *fields)
        elif kind == "drive" and self._base:
            self._base.order(Command(*fields), time.monotonic())
        elif kind == "finding":
            frame = next((sensor.frame for sensor in self._sensors if sensor.frame), None)
            self._findings.publish(frame, *fields)

    def _survey(self, t: float) -> None:
        self._write(b"\n")
        devices: list[Sensor | Base] = [*self._sensors, *filter(None, [self._base])]
        for device in devices:
            trouble = device.survey()
            is_sure = not trouble or device.name in self._troubles or t > self._discovered_at
            is_new = trouble != self._troubles.get(device.name)
            if is_sure and is_new and self._say(device.name, "trouble", trouble):
                self._troubles[device.name] = trouble

    def _say(self, name: str, kind: str, *fields: object) -> bool:
        if kind in ("trouble", "rejected"):
            fields = (str(fields[0])[:MAX_WORDS],)
        # A base is not heard from before it is known whether it can be driven.
        return (kind == "trouble" or name in self._troubles) and self._write(line(name, kind, *fields))

    def _write(self, data: bytes) -> bool:
        """A short write to a pipe is whole or nothing, from any thread."""
        with suppress(BlockingIOError, BrokenPipeError):
            return bool(os.write(self._news, data))
        return False


def start_node(name: str) -> "Node":
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    for package in {kind.partition("/")[0] for kinds in TYPES.values() for kind in kinds}:
        with suppress(ImportError):  # now, since on a small computer it would later pass for a hang
            import_module(f"{package}.msg")
    # rclpy's own handlers would shut the publisher down ahead of the stop.
    rclpy.init(
        args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO
    )
    namespace, _, name = name.rpartition("/")
    return rclpy.create_node(name, namespace=f"/{namespace}", start_parameter_services=False)


def main() -> None:
    orders, news = private_pipes()
    os.set_blocking(news, False)
    try:
        from rclpy.executors import SingleThreadedExecutor

        node = start_node(*json.loads(orders.readline()))
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        bridge = Bridge(node, news)
    except Exception as error:  # a wrong Python, middleware or domain: each raises its own kind
        os.write(news, f"ROS 2 did not start: {' '.join(str(error).split())[:MAX_WORDS]}\n".encode())
        return
    for number in ENDING_SIGNALS:
        signal.signal(number, bridge.end)
    spinner = threading.Thread(target=executor.spin, daemon=True)
    spinner.start()
    threading.Thread(target=bridge.read_orders, args=(orders,), daemon=True).start()
    with suppress(BrokenPipeError):
        os.write(news, b"\n")
    bridge.serve(spinner)
    executor.shutdown()
    spinner.join()
    os.close(news)
    node.destroy_node()
    node.context.shutdown()


if __name__ == "__main__":
    main()
