"""A short move shows which way the wheels turn, and how the anemometer is mounted."""

import cmath
import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from upwind.checking.finding import Finding
from upwind.checking.listening import standing_faults
from upwind.checking.recording import only, record
from upwind.config import Config, SensorConfig
from upwind.controller.perception.frames import rotate, wrap
from upwind.controller.samples import STOP, Command, Event, Pose, Sample, Wind
from upwind.hardware.driver import BASE
from upwind.hardware.robot import SerialRobot

SPEED = 0.25  # m/s
TURN_RATE = 0.6  # rad/s
LEG_S = 2.0
REST_S = 0.5
SETTLE_S = 0.6  # for the wheels and the anemometer to catch up
ROUNDS = 3
LEAST_SHARE, MOST_SHARE = 0.5, 1.5  # of the commanded motion that the wheels must report
MOUNT_TOLERANCE = math.radians(20)
MOST_DOUBT = math.radians(40)


class Leg(NamedTuple):
    command: Command
    began_t: float
    samples: list[Sample]  # those of the rest after it too


def vanes_of(config: Config) -> dict[str, SensorConfig]:
    """The anemometers that feel the robot's motion, which one that gives the world's wind does not."""
    frames = {name: driver.options.get("frame") for name, driver in config.drivers().items()}
    return {name: config.sensors[name] for name in config.measuring("wind") if frames.get(name) != "world"}


def move(robot: SerialRobot, config: Config, waiting: list[Sample]) -> list[Finding]:
    """Forth and back along half a metre, then left and right on the spot. It ends at the first fault.

    `waiting` holds the samples since the robot was entered.
    """
    for source, detail in standing_faults(only(Event, waiting)).items():
        return [Finding("move", BASE, False, f"it cannot move: {source}: {detail}")]
    ahead = Command(min(SPEED, config.robot.max_speed), 0.0)
    left = Command(0.0, min(TURN_RATE, config.robot.max_turn_rate))
    vanes = vanes_of(config)
    legs: list[Leg] = []
    for command in [*[ahead, Command(-ahead.v, 0.0)] * (ROUNDS if vanes else 1), left, Command(0.0, -left.w)]:
        began_t, samples = robot.now(), record(robot, LEG_S, command, until=lambda seen: bool(_trouble(seen)))
        legs.append(Leg(command, began_t, samples + record(robot, REST_S, STOP)))
        if trouble := _trouble(legs[-1].samples):
            return [Finding("move", BASE, False, f"the move was cut short: {trouble}")]
        if robot.has_odometry and (wrong := judge_leg(legs[-1])):
            return [Finding("move", BASE, False, wrong)]
    seen = "its encoders agree with the commands" if robot.has_odometry else "it has no encoders to tell by"
    findings = [
        Finding("move", BASE, True, f"{seen}. You should have seen it go forward first, and turn left first")
    ]
    return findings + [judge_mount(name, vane.mount[2], legs[:-2]) for name, vane in vanes.items()]


def _trouble(samples: list[Sample]) -> str | None:
    for event in only(Event, samples):
        if event.name in ("bump", "fault"):
            return ": ".join(filter(None, (event.source, event.detail or event.name)))
    return None


def judge_leg(leg: Leg) -> str | None:
    """What is wrong with the odometry of one leg, if anything."""
    poses = only(Pose, leg.samples)
    if not poses:
        return "no wheel counts came during the move"
    first, last = poses[0], poses[-1]
    turn = sum(wrap(b.yaw - a.yaw) for a, b in pairwise(poses))
    distance, _ = rotate(last.x - first.x, last.y - first.y, -first.yaw)
    if leg.command.v:
        asked, share = f"drive {leg.command.v * LEG_S:.2f} m", distance / (leg.command.v * LEG_S)
    else:
        asked, share = f"turn {math.degrees(leg.command.w * LEG_S):.0f} deg", turn / (leg.command.w * LEG_S)
    if leg.command.v and abs(turn) > math.radians(45):
        side = "left" if turn * leg.command.v > 0 else "right"
        cause = f"the {side} motor or its encoder is reversed or dead"
    elif share < -LEAST_SHARE:
        cause = "both motors or both encoders are reversed" if leg.command.v else "left and right are swapped"
    elif not LEAST_SHARE < share < MOST_SHARE:
        cause = "check motor power, the encoders and the base's settings"
    else:
        return None
    return f"asked to {asked}, it counted {distance:.2f} m and {math.degrees(turn):.0f} deg: {cause}"


def judge_mount(name: str, mount_yaw: float, legs: list[Leg]) -> Finding:
    """Going forth and back, the room's wind cancels. What is left blows from the robot's front."""
    felt = []
    for leg in legs:
        winds = [w for w in only(Wind, leg.samples, name) if SETTLE_S <= w.t - leg.began_t <= LEG_S]
        if not winds:
            return Finding("move", name, False, "it gave too few readings to judge; raise its output rate")
        felt.append(complex(np.mean([complex(wind.u, wind.v) for wind in winds])))
    # Every pair of neighbouring legs gives the robot's forward direction in the sensor's frame.
    forwards = np.diff(felt) * np.resize([1, -1], len(felt) - 1)
    forward = complex(forwards.mean())
    doubt = math.atan2(2 * float(forwards.std(ddof=1)) / math.sqrt(len(legs)), abs(forward))
    yaw = -cmath.phase(forward)
    figures = {"mount_yaw": yaw, "doubt": doubt}
    if abs(forward) < 0.5 * legs[0].command.v or doubt > MOST_DOUBT:
        words = "the robot's own headwind did not stand out; try again in stiller air, with the wheels down"
        return Finding("move", name, False, words, figures)
    words = f"its mark points {math.degrees(yaw):.0f} +- {math.degrees(doubt):.0f} deg left of forward"
    agrees = abs(wrap(yaw - mount_yaw)) <= MOUNT_TOLERANCE + doubt
    if not agrees:
        words += f". If the robot went forward first, set the yaw of sensors.{name}.mount to {yaw:.2f}"
    return Finding("move", name, agrees, words, figures)
