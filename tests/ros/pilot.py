"""A controller that drives in circles. It starts much sooner than `upwind drive`."""

import sys
import time

from upwind import load_config
from upwind.controller.samples import Command, Event
from upwind.driving.devices import serial_robot

with serial_robot(load_config(sys.argv[2]), time.monotonic()) as robot:
    while True:
        for sample in robot.poll(t := robot.now()):
            if isinstance(sample, Event):
                print(sample, file=sys.stderr)
        robot.send(t, Command(0.2, 1.0))
        time.sleep(0.1)
