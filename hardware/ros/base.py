"""Velocities for a base that may keep the last one for ever."""

import math
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from upwind.controller.samples import STOP, Command
from upwind.hardware import ros_messages
from upwind.hardware.driver import BASE, Rejected
from upwind.hardware.drivers.ros2 import BaseSettings
from upwind.hardware.readings import Fix, Heartbeat, Reckoning
from upwind.hardware.ros.topics import Say, Topic, likely_meant, message_class
from upwind.hardware.throttle import GRACE_S, REPEAT_S, STOP_REPEATS, STOP_SPACING_S

if TYPE_CHECKING:
    from rclpy.node import Node

TWISTS = {False: "geometry_msgs/msg/Twist", True: "geometry_msgs/msg/TwistStamped"}
ACKNOWLEDGEMENT_S = 0.5


class Base:
    """In a dry run it only looks, and makes no publisher."""

    name = BASE

    def __init__(self, node: "Node", say: Say, settings: dict[str, Any], dry_run: bool) -> None:
        chosen = BaseSettings(**settings)
        self._node = node
        self._say = say
        self._dry_run = dry_run
        self._topic = node.resolve_topic_name(chosen.topic)
        self._stamped = chosen.stamped
        self._odometry = chosen.odometry and Topic(node, say, BASE, chosen.odometry, "pose", _reckoning)
        self._publisher: Any = None
        self._wanted = STOP
        self._expires = self._due = -math.inf

    def order(self, command: Command, t: float) -> None:
        self._wanted, self._expires, self._due = command, t + GRACE_S, t

    def tick(self, t: float) -> None:
        if t > self._expires and self._wanted != STOP:
            self._wanted, self._due = STOP, t
        if t >= self._due:
            self._due = t + GRACE_S if t < self._expires else t + REPEAT_S
            self.publish(self._wanted)

    def survey(self) -> str:
        """Why the base cannot be driven, if it cannot."""
        deaf = self._connect()
        if self._odometry:
            blind = self._odometry.survey()
            return deaf or (blind and f"odometry: {blind}")
        self._say(BASE, Heartbeat.__name__)
        return deaf

    def stopping(self, patient_until: float) -> Iterator[None]:
        """Stop the base, yielding every few milliseconds. A node that has just begun must first find it."""
        from rclpy.duration import Duration

        if self._dry_run:
            return
        # To the end of that time, since the first subscriber to be found may only be a recorder.
        sent = 0
        while sent < STOP_REPEATS or (self._expires == -math.inf and time.monotonic() < patient_until):
            self.publish(STOP)
            self._connect()
            sent += 1
            time.sleep(STOP_SPACING_S)
            yield
        if self._publisher:
            self._publisher.wait_for_all_acked(Duration(seconds=ACKNOWLEDGEMENT_S))

    def _connect(self) -> str:
        taken = {info.topic_type for info in self._node.get_subscriptions_info_by_topic(self._topic)}
        if not taken:
            hint = likely_meant(self._node, self._topic, tuple(TWISTS.values()))
            return f"nothing subscribes to {self._topic}; {hint}"
        if self._stamped is None:
            fitting = [stamped for stamped, kind in TWISTS.items() if kind in taken]
            if len(fitting) != 1:
                advice = "set base.stamped" if fitting else "it must take Twist or TwistStamped"
                return f"{self._topic} is read as {' and '.join(sorted(taken))}; {advice}"
            self._stamped = fitting[0]
        if (kind := TWISTS[self._stamped]) not in taken:
            return f"{self._topic} is read as {' and '.join(sorted(taken))}, not {kind}; see base.stamped"
        if self._dry_run:
            return ""
        # Reliable, so that a stop arrives; one deep, so that an old velocity does not.
        self._publisher = self._publisher or self._node.create_publisher(message_class(kind), self._topic, 1)
        return "" if self._publisher.get_subscription_count() else f"no subscriber to {self._topic} connects"

    def publish(self, command: Command) -> None:
        if self._publisher is None:
            return
        message = twist = self._publisher.msg_type()
        if self._stamped:
            message.header.stamp, message.header.frame_id = self._node.get_clock().now().to_msg(), "base_link"
            twist = message.twist
        twist.linear.x, twist.angular.z = float(command.v), float(command.w)
        self._publisher.publish(message)


def _reckoning(message: Any) -> Reckoning:
    fix = ros_messages.position(message, 0.0, BASE)
    if not isinstance(fix, Fix) or fix.yaw is None:
        raise Rejected("the odometry holds no heading")
    return Reckoning(fix.t, fix.x, fix.y, fix.yaw)
