"""The simulator as an rclpy node. Like many ROS bases, it keeps the last velocity for ever."""

import math

import rclpy
import yaml
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped, Twist, TwistStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Float32, String

from tests.hil.live import Live
from tests.hil.robots import config_of
from upwind.controller.perception.frames import compose
from upwind.controller.settings import SensorSettings
from upwind.emulation.chassis import Chassis, Heard
from upwind.sim.sensors import Anemometer, GasSensor, PoseSensor
from upwind.sim.settings import SensorModel

HALF_TRACK = 0.1  # m
ODOMETRY_FRAME = (-7.0, 30.0, 1.0)  # the arena, as the base's odometry sees it


class RosRobot(Live):
    """Publishes /gas, /wind, /odom and /map_pose. Serial devices in the config are served beside them."""

    def __init__(self, folder, sensors, stamped=False, **changes):
        config = config_of(folder, {"name": "ros2"}, sensors, **changes)
        serial = {name: each for name, each in config.sensors.items() if each.driver.name != "ros2"}
        super().__init__(config.model_copy(update={"sensors": serial, "base": None}), folder)
        served = config.on_ports(self.links | {"ros2://upwind": "ros2://upwind"})
        self.config.write_text(yaml.safe_dump(served.model_dump(mode="json", exclude_unset=True)))

        def simulated(kind, name, rate_hz):
            settings = config.sensors.get(name, SensorSettings(measures="pose"))
            return kind(name, settings, SensorModel(rate_hz=rate_hz), self.bench.world)

        self._nose, self._vane = simulated(GasSensor, "nose", 10), simulated(Anemometer, "vane", 10)
        self._tracker = simulated(PoseSensor, "tracker", 20)
        self.chassis = Chassis(
            self.bench.world, simulated(PoseSensor, "wheels", 1), None, config.robot.radius
        )
        self.bench.chassis, self.chassis.wheel_base = self.chassis, 2 * HALF_TRACK
        self.muted = set()
        self.estimates, self.statuses = [], []

        rclpy.init(
            args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=SignalHandlerOptions.NO
        )
        self.node = node = rclpy.create_node("robot")
        kinds = {"gas": Float32, "wind": Vector3Stamped, "odom": Odometry, "map_pose": PoseStamped}
        self._topics = {
            name: node.create_publisher(kind, name, qos_profile_sensor_data) for name, kind in kinds.items()
        }
        node.create_subscription(TwistStamped if stamped else Twist, "cmd_vel", self._drive, 10)
        node.create_subscription(PoseWithCovarianceStamped, "upwind/estimate", self.estimates.append, 10)
        node.create_subscription(
            String, "upwind/status", lambda status: self.statuses.append(status.data), 10
        )
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)

    def close(self):
        super().close()
        self.node.destroy_node()
        rclpy.shutdown()

    def step(self):
        self._executor.spin_once(timeout_sec=0.005)
        super().step()
        t = self.bench.world.t
        for gas in self._nose.poll(t):
            self._publish("gas", Float32(data=float(gas.value)))
        for wind in self._vane.poll(t):
            message = Vector3Stamped()
            message.vector.x, message.vector.y = -wind.u, -wind.v
            self._publish("wind", message)
        for pose in self._tracker.poll(t):
            odometry, mapped = Odometry(), PoseStamped()
            _place(odometry.pose.pose, *compose(ODOMETRY_FRAME, pose[1:4]))
            _place(mapped.pose, *pose[1:4])
            mapped.header.frame_id = "map"
            self._publish("odom", odometry)
            self._publish("map_pose", mapped)

    def _publish(self, topic, message):
        if topic not in self.muted:
            self._topics[topic].publish(message)

    def _drive(self, message):
        twist = getattr(message, "twist", message)
        rims = [twist.linear.x + side * twist.angular.z * HALF_TRACK for side in (-1, 1)]
        self.chassis.note(Heard(self.now, *rims))
        self.chassis.run(*rims)


def _place(pose, x, y, yaw):
    pose.position.x, pose.position.y = float(x), float(y)
    pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
