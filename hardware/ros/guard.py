"""A second node, which stands by to stop the base: one started after a failure takes seconds to find it.

Standard input brings a name and the base's settings. Each later byte publishes one zero, and its end, however
caused, stops the base and ends the process.
"""

import json
import select
import signal
import sys
import time

from upwind.controller.samples import STOP
from upwind.hardware.processes import ENDING_SIGNALS
from upwind.hardware.ros.base import Base
from upwind.hardware.ros.node import DISCOVERY_S, SURVEY_PERIOD_S, start_node


def main() -> None:
    orders = open(0, "rb", buffering=0)  # noqa: SIM115
    name, settings = json.loads(orders.readline())
    node = start_node(f"{name}_guard")
    base = Base(node, lambda *_: True, settings | {"odometry": None}, dry_run=False)
    discovered_at = time.monotonic() + DISCOVERY_S
    for number in ENDING_SIGNALS:
        signal.signal(number, lambda *_: sys.exit())
    try:
        while True:
            base.survey()
            if select.select([orders], [], [], SURVEY_PERIOD_S)[0]:
                if not orders.read(1):
                    break
                base.publish(STOP)
    finally:
        for _ in base.stopping(discovered_at):
            pass
        node.destroy_node()
        node.context.shutdown()


if __name__ == "__main__":
    main()
