"""A controller that drives in circles. It starts much sooner than `upwind drive`."""

import sys
import time

from upwind import load_config
from upwind.controller.samples import Command
from upwind.driving.devices import serial_robot

with serial_robot(load_config(sys.argv[2]), time.monotonic()) as robot:
    while True:
        robot.poll(t := robot.now())
        robot.send(t, Command(0.2, 1.0))
        time.sleep(0.1)
