"""Publishing the mission's status and estimate."""

import math
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rclpy.node import Node

OWN_FRAME = "arena"  # where no topic says what ROS calls the arena's frame
SIGMAS_IN_RADIUS95 = math.sqrt(-2 * math.log(0.05))  # of a round Gaussian
ACKNOWLEDGEMENT_S = 0.2


class Findings:
    """Both topics are latched, so that a late subscriber gets the latest."""

    def __init__(self, node: "Node") -> None:
        from geometry_msgs.msg import PoseWithCovarianceStamped
        from rclpy.qos import DurabilityPolicy, QoSProfile
        from std_msgs.msg import String

        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._clock = node.get_clock()
        self._estimate = node.create_publisher(PoseWithCovarianceStamped, "~/estimate", latched)
        self._status = node.create_publisher(String, "~/status", latched)

    def publish(self, frame: str | None, status: str, estimate: list[float] | None) -> None:
        if estimate:
            x, y, radius95 = estimate
            message = self._estimate.msg_type()
            message.header.stamp, message.header.frame_id = self._clock.now().to_msg(), frame or OWN_FRAME
            message.pose.pose.position.x, message.pose.pose.position.y = float(x), float(y)
            message.pose.covariance[[0, 7]] = (radius95 / SIGMAS_IN_RADIUS95) ** 2
            self._estimate.publish(message)
        self._status.publish(self._status.msg_type(data=status))

    def flush(self) -> None:
        from rclpy.duration import Duration

        for publisher in (self._estimate, self._status):
            publisher.wait_for_all_acked(Duration(seconds=ACKNOWLEDGEMENT_S))
